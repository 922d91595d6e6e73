package environments_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// The program is a copy of env: a native executable, here without its executable bit.
func TestBinaryVariables(t *testing.T) {
	t.Parallel()
	program, err := os.ReadFile(testkit.Need(t, "env"))
	testkit.Must(t, err)
	in := start(t, binary, files{"code/env": string(program)}, "HTTP_TOKEN=ours")
	in.mustLoad(t, "env")

	got := in.send(t, call{line: "PUT /a?b=c", body: "four", headers: headers{
		"X-User": "ann", "X_User": "forged", "Proxy": "forged", "Token": "forged",
	}})
	expectContains(t, got.body, "REQUEST_METHOD=PUT\n", "REQUEST_URI=/a?b=c\n", "CONTENT_LENGTH=4\n",
		"HTTP_X-USER=ann\n", "HTTP_X_USER=ann\n", "HTTP_TOKEN=ours\n", "PATH="+os.Getenv("PATH")+"\n")
	if strings.Contains(got.body, "forged") || strings.Contains(got.body, "\nHOME=") {
		t.Errorf("the program got variables that it must not:\n%s", got.body)
	}
}

func TestBinaryStreamsLargeOutput(t *testing.T) {
	t.Parallel()
	body := strings.Repeat("0123456789", largeBodyBytes/10)
	serve(t, binary, "cat").expect(t, call{line: "POST /", body: body}, ok(body))
}

func TestBinaryKillsDescendantsWhenTheCallerLeaves(t *testing.T) {
	t.Parallel()
	// The pipe ends only when the grandchild that holds it has died.
	in := serve(t, binary, "(echo alive; exec sleep 600) >pipe & wait")
	testkit.Must(t, syscall.Mkfifo(filepath.Join(in.dir, "pipe"), 0o600))
	w := in.dial(t, head("GET /"))
	pipe, err := os.Open(filepath.Join(in.dir, "pipe"))
	testkit.Must(t, err)
	defer func() { _ = pipe.Close() }()
	expectNext(t, pipe, "alive\n")

	testkit.Must(t, w.conn.CloseWrite())
	if reply := w.rest(t); reply != "" {
		t.Errorf("got %q", reply)
	}
	_, err = io.ReadAll(pipe)
	testkit.Must(t, err)
}

func TestBinaryFindsAShebangAfterAByteOrderMark(t *testing.T) {
	t.Parallel()
	serve(t, binary, "\ufeff#!/bin/sh -u\ncase $- in *u*) printf right; esac").expect(t, get("/"), ok("right"))
}
