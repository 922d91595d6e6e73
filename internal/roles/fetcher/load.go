package fetcher

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"

	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

// maxErrorLength bounds the runtime's error, which ends up in a status.
const maxErrorLength = 8 << 10

// load sends the load request. If the runtime refuses, the error is the runtime's own text.
func load(ctx context.Context, runtime net.Conn, what types.FunctionLoadRequest) error {
	request, err := loadRequest(what)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { runtime.Close() })()

	var reply *http.Response
	sendErr := request.Write(runtime)
	if sendErr == nil {
		reply, err = http.ReadResponse(bufio.NewReader(runtime), request)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case sendErr != nil, errors.Is(err, syscall.ECONNRESET): // A reset means that data lay unread.
		return runner.ErrAlreadyDead
	case err != nil:
		return runner.ErrNoAnswer
	}
	defer reply.Body.Close()
	if reply.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	text, _ := io.ReadAll(io.LimitReader(reply.Body, maxErrorLength)) // A part is better than none.
	if message := strings.TrimSpace(string(text)); message != "" {
		return errors.New(message)
	}
	return fmt.Errorf("the runtime answered %s", reply.Status)
}

func loadRequest(what types.FunctionLoadRequest) (*http.Request, error) {
	path, contentType, body := "/specialize", "text/plain", &bytes.Buffer{}
	if what.EnvVersion > 1 || len(what.Variables) > 0 { // Only our runtimes are sent variables, and they take either request.
		path, contentType = "/v2/specialize", "application/json"
		if err := json.NewEncoder(body).Encode(what); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequest(http.MethodPost, "http://runtime"+path, body)
	if err == nil {
		request.Header.Set("Content-Type", contentType)
	}
	return request, err
}
