package fetcher

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"example.com/fission-bundle/internal/builderenv"
)

// maxBuilderReply bounds a reply that has a whole log in it.
const maxBuilderReply = 64 << 20

var errNoBuilder = errors.New("no reply by Fission's builder protocol")

// callBuilder runs a command on the source, and returns the name of its output.
func (s *server) callBuilder(ctx context.Context, command string, log func([]byte)) (artifact string, err error) {
	body, _ := json.Marshal(builderenv.Request{Source: sourceName, Command: command}) // Text always encodes.
	reply, err := s.askBuilder(ctx, http.MethodPost, "/", body)
	if err != nil {
		return "", fmt.Errorf("%w: %w", errNoBuilder, err)
	}
	defer reply.Body.Close()
	if reply.Header.Get("Content-Type") == builderenv.LiveType {
		return followLog(reply.Body, log)
	}
	var result builderenv.Reply
	if err := json.NewDecoder(io.LimitReader(reply.Body, maxBuilderReply)).Decode(&result); err != nil {
		return "", fmt.Errorf("%w: %s, with a body that is not its JSON, or is over %d MiB: %w", errNoBuilder, reply.Status, maxBuilderReply>>20, err)
	}
	switch log([]byte(result.Logs)); reply.StatusCode {
	case http.StatusOK:
		return result.Artifact, nil
	case http.StatusInternalServerError:
		return "", errors.New("the build command failed; its log says why")
	}
	return "", fmt.Errorf("the builder refused the build with %s; the log says why", reply.Status)
}

func followLog(body io.Reader, log func([]byte)) (artifact string, err error) {
	for lines := json.NewDecoder(body); ; {
		var line builderenv.Line
		if err := lines.Decode(&line); err != nil {
			return "", fmt.Errorf("%w: %w", errNoBuilder, err)
		}
		if log(line.Log); line.Error != "" {
			return "", errors.New(line.Error)
		} else if line.Artifact != "" {
			return line.Artifact, nil
		}
	}
}

// askToClean leaves it to the caller to see whether that has worked.
func (s *server) askToClean(ctx context.Context, name string) {
	if reply, err := s.askBuilder(ctx, http.MethodDelete, builderenv.CleanPath+"?name="+url.QueryEscape(name), nil); err == nil {
		reply.Body.Close()
	}
}

func (s *server) askBuilder(ctx context.Context, method, target string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://localhost"+target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {builderenv.LiveType}}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return s.dialRuntime(ctx) }
	return (&http.Transport{DialContext: dial, DisableKeepAlives: true}).RoundTrip(request)
}
