package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
)

const (
	maxCallForm  = 2 << 20
	maxReplyBody = 256 << 10
	// streamPatience is how long a reply may go on after its head.
	streamPatience = 10 * time.Second
)

// callForm is a request for a function. It and the reply travel as JSON, so the function sees nothing
// of the browser's, such as the session or cookies, and the browser acts on nothing of the function's.
type callForm struct {
	Method string `json:"method"`
	// Target is the path and query.
	Target  string      `json:"target"`
	Headers [][2]string `json:"headers"`
	Body    string      `json:"body"`
}

// callResult is the function's reply, or the platform's in its place.
type callResult struct {
	wire.Reply
	StatusText string      `json:"statusText"`
	Headers    http.Header `json:"headers"`
	Seconds    float64     `json:"seconds"`
	// Cut is why the body is not whole: size, time or broken.
	Cut string `json:"cut,omitempty"`
}

func (d *Dashboard) call(r *http.Request) (any, error) {
	var form callForm
	// Only a body that was read to its end lets net/http notice that the browser has left.
	data, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxCallForm))
	if err == nil {
		err = json.Unmarshal(data, &form)
	}
	if err != nil {
		return nil, store.BadRequestf("a call must be JSON of at most %d MiB, a fixed limit that fission fn test does not have: %v", maxCallForm>>20, err)
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	request, err := form.request(ctx, r)
	if err != nil {
		return nil, err
	}

	began := time.Now()
	reply := record(d.Invoke, request, d.Log)
	defer reply.body.Close()
	errSlow := errors.New("the reply goes on")
	defer time.AfterFunc(streamPatience, func() { reply.interrupt(errSlow) }).Stop()
	body, err := io.ReadAll(io.LimitReader(reply.body, maxReplyBody+1))
	result := callResult{
		Reply:      wire.Reply{Status: reply.status, Content: wire.NewContent(reply.header.Get("Content-Type"), body, maxReplyBody)},
		StatusText: http.StatusText(reply.status), Headers: reply.header, Seconds: time.Since(began).Seconds(),
	}
	switch {
	case result.Truncated:
		result.Cut = "size"
	case errors.Is(err, errSlow):
		result.Cut = "time"
	case err != nil:
		result.Cut = "broken"
	}
	return result, nil
}

// request is the form as a router's internal handler takes it.
func (f callForm) request(ctx context.Context, from *http.Request) (*http.Request, error) {
	name := httpapi.PathParam(from, "name")
	if len(validation.IsDNS1123Label(name)) > 0 {
		return nil, store.BadRequestf("%.80q is not the name of a function", name)
	}
	methods := []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
	if !slices.Contains(methods, f.Method) {
		return nil, store.BadRequestf("the method must be one of %s", strings.Join(methods, ", "))
	}
	target := escapeTarget(strings.TrimPrefix(f.Target, "/"))
	request, err := http.NewRequestWithContext(ctx, f.Method, wire.InvokePath+"/"+namespaceOf(from)+"/"+name+"/"+target, strings.NewReader(f.Body))
	if invalid, ok := errors.AsType[*url.Error](err); ok {
		return nil, store.BadRequestf("%.200q is not a path and query: %v", f.Target, invalid.Err)
	} else if err != nil {
		return nil, err
	}
	request.RequestURI, request.Host, request.RemoteAddr = request.URL.RequestURI(), from.Host, from.RemoteAddr
	for _, pair := range f.Headers {
		name, value := http.CanonicalHeaderKey(pair[0]), pair[1]
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || name == "Host" && !httpguts.ValidHostHeader(value) {
			return nil, store.BadRequestf("%.200q is not a header; write NAME: VALUE, with no space in the name", name+": "+value)
		}
		switch name {
		case "Host":
			request.Host = value
		case "Authorization":
			request.Header.Add(wire.HeaderCallerAuthorization, value)
		case "Upgrade":
			return nil, store.BadRequestf("the dashboard cannot upgrade a connection; leave out the header Upgrade")
		default:
			request.Header.Add(name, value)
		}
	}
	return request, nil
}

// escapeTarget encodes what a URL cannot hold, as an address bar does. Runtimes refuse such bytes in a query.
func escapeTarget(target string) string {
	var escaped []byte
	for _, b := range []byte(target) {
		if b <= ' ' || b > '~' || strings.IndexByte("\"#<>\\^`{|}", b) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}
