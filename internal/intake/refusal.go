package intake

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/fission-bundle/types"
)

// refusal is a connection's last reply, and the error of its reads and writes from then on.
type refusal struct {
	status          int
	reason, message string
}

func (r *refusal) Error() string { return r.message }

func (c *Config) headTooLarge() *refusal {
	return &refusal{http.StatusRequestHeaderFieldsTooLarge, "request_too_large", fmt.Sprintf(
		"the URL and headers are larger than %d KiB, a fixed limit; send fewer cookies, or move the data to the body", maxHead>>10)}
}

func (c *Config) bodyTooLarge() *refusal {
	return &refusal{http.StatusRequestEntityTooLarge, "request_too_large", fmt.Sprintf(
		"the body is larger than %s, the limit of --max-request-size; send less at a time, or raise that",
		resource.NewQuantity(c.MaxBody, resource.BinarySI))}
}

func (c *Config) headTooSlow() *refusal {
	return &refusal{http.StatusRequestTimeout, "request_timeout", fmt.Sprintf(
		"the headers did not arrive within %v, the limit of --client-timeout; end them with an empty line", c.ClientTimeout)}
}

func (c *Config) bodyTooSlow() *refusal {
	remedy := "send it again, or raise that"
	if c.ForFunctions {
		remedy += "; if it is a stream, give the function --streaming"
	}
	return &refusal{http.StatusRequestTimeout, "request_timeout", fmt.Sprintf(
		"the body paused, or fell behind %d bytes a second, for %v, the limit of --client-timeout; %s", leastRate, c.ClientTimeout, remedy)}
}

func (c *Config) tooManyConnections() *refusal {
	return &refusal{http.StatusServiceUnavailable, "too_many_connections", fmt.Sprintf(
		"%d connections are already open, the limit of --max-connections; try again, or raise that", c.MaxConnections)}
}

func (c *Config) notTLS() *refusal {
	return &refusal{http.StatusBadRequest, "invalid_request", "this port speaks TLS; begin the URL with https://"}
}

// reply is a refusal as it is sent.
func (c *Config) reply(r *refusal) []byte {
	header, body := http.Header{"Content-Type": {"text/plain; charset=utf-8"}}, []byte(r.message)
	if c.ForFunctions {
		failure := types.InvocationError{Component: "router", Reason: r.reason, Message: r.message, RequestID: uuid.NewString()}
		body, _ = json.Marshal(failure) // Strings always encode.
		header = http.Header{
			"Content-Type": {"application/json; charset=utf-8"}, types.HeaderComponent: {failure.Component}, types.HeaderRequestID: {failure.RequestID},
		}
	}
	if r.status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	body = append(body, '\n')
	var out bytes.Buffer
	reply := http.Response{
		ProtoMajor: 1, ProtoMinor: 1, StatusCode: r.status, Header: header, Close: true,
		ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body)),
	}
	_ = reply.Write(&out) // Both ends are in memory.
	return out.Bytes()
}
