package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"example.com/fission-bundle/test/internal/harness"
)

const (
	usualClients = 32
	// totalsScript is for wrk. One that looked at each reply would slow it, and so hide the servers' difference.
	totalsScript = `function done(s)
  local e = s.errors
  print("totals", s.requests, s.bytes, s.duration, e.connect + e.read + e.write + e.status + e.timeout)
end`
)

// load is what wrk's clients ask, each on a connection that is kept alive, of a server that says hello.
type load struct {
	url     string
	clients int
	headers []string
}

// outcome is that of one round.
type outcome struct {
	requests int
	took     time.Duration
}

func (r outcome) rate() int { return int(float64(r.requests) / r.took.Seconds()) }

func usualLoad(url string) load { return load{url: url, clients: usualClients} }

// run fails unless every reply is a success, and together they have the size of so many right ones.
func (l load) run(seconds int) (outcome, error) {
	replySize, err := l.checkReply()
	if err != nil {
		return outcome{}, err
	}
	output, err := l.wrk(seconds)
	if err != nil {
		return outcome{}, err
	}
	var requests, size, microseconds, failures int
	_, totals, _ := strings.Cut(output, "totals")
	_, err = fmt.Sscan(totals, &requests, &size, &microseconds, &failures)
	unfinished := size - requests*replySize
	if err != nil || requests == 0 || failures > 0 || unfinished < 0 || unfinished > l.clients*replySize {
		return outcome{}, errors.Join(fmt.Errorf("not all replies were right:\n%s", output), err)
	}
	_, err = l.checkReply() // That also waits until the server has dealt with what wrk has left.
	return outcome{requests, time.Duration(microseconds) * time.Microsecond}, err
}

func (l load) wrk(seconds int) (output string, err error) {
	script, err := os.CreateTemp("", "fission-bench-*.lua")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.Remove(script.Name())) }()
	_, err = script.WriteString(totalsScript)
	if err := errors.Join(err, script.Close()); err != nil {
		return "", err
	}
	args := []string{"-t1", fmt.Sprint("-c", l.clients), fmt.Sprintf("-d%ds", seconds), "--script", script.Name()}
	for _, header := range l.headers {
		args = append(args, "--header", header)
	}
	return harness.Run("wrk", append(args, l.url)...)
}

// checkReply sends wrk's request, and returns the size of the reply with its head.
func (l load) checkReply() (int, error) {
	target, err := url.Parse(l.url)
	if err != nil {
		return 0, err
	}
	conn, err := net.Dial("tcp", target.Host)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	head := append([]string{"GET " + target.RequestURI() + " HTTP/1.1", "Host: " + target.Host}, l.headers...)
	_, err = io.WriteString(conn, strings.Join(head, "\r\n")+"\r\n\r\n")
	if err := errors.Join(err, conn.SetDeadline(time.Now().Add(time.Minute))); err != nil {
		return 0, err
	}
	var whole bytes.Buffer
	reply, err := http.ReadResponse(bufio.NewReader(io.TeeReader(conn, &whole)), nil)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if body, err := io.ReadAll(reply.Body); err != nil || string(body) != "hello\n" {
		return 0, errors.Join(err, fmt.Errorf("%s answered %q", l.url, &whole))
	}
	return whole.Len(), nil
}

// ratesInTurn returns each load's requests a second in so many rounds. One more comes first, in
// which servers start and compile their code.
func ratesInTurn(count, seconds int, loads ...load) ([][]int, error) {
	rates := make([][]int, len(loads))
	for n := range 1 + count {
		for i, l := range loads {
			done, err := l.run(seconds)
			if err != nil {
				return nil, err
			}
			if n > 0 {
				rates[i] = append(rates[i], done.rate())
			}
		}
	}
	return rates, nil
}
