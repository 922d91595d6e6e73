package rest

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
)

// Relay streams a request to the listener, with the client's token, and the reply back. If it
// returns an error, it has written nothing.
func (c *Client) Relay(w http.ResponseWriter, r *http.Request) error {
	target, err := url.Parse(c.base)
	if err != nil {
		return err
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Set("Authorization", "Bearer "+c.token.Current())
		},
		Transport:    c.http.Transport,
		ErrorLog:     log.New(io.Discard, "", 0), // The caller sees a reply that is cut off.
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, cause error) { err = cause },
	}
	proxy.ServeHTTP(w, r)
	return err
}
