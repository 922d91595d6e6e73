package harness

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
)

// Publisher returns a function that publishes text to a built-in topic, on a connection of its own.
// The text is its own idempotency key, so it can be published again after an error.
func (c *Client) Publisher(topic string) func(text string) error {
	client := &http.Client{Transport: &http.Transport{IdleConnTimeout: time.Second}, Timeout: patience}
	address, token := c.APIServer+wire.TopicPath(topic), c.Token
	return func(text string) error {
		request, err := http.NewRequest(http.MethodPost, address, strings.NewReader(text))
		if err != nil {
			return err
		}
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"text/plain"}, wire.HeaderIdempotencyKey: {text}}
		reply, err := client.Do(request)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		if reply.StatusCode != http.StatusOK {
			return fmt.Errorf("publishing gave %s: %s", reply.Status, body)
		}
		return err
	}
}

// Depth is how many of a built-in topic's messages its triggers have yet to finish.
func (c *Client) Depth(topic string) (uint64, error) {
	var all []wire.Topic
	if err := c.Get(wire.TopicsPath, nil, &all); err != nil {
		return 0, err
	}
	for _, found := range all {
		if found.Name == topic && len(found.Backlog) > 0 {
			return found.Depth(), nil
		}
	}
	return 0, fmt.Errorf("topic %q has no trigger", topic)
}

// Get decodes an answer of the apiserver's.
func (c *Client) Get(path string, query url.Values, result any) error {
	apiserver, err := rest.New(c.APIServer, c.Token)
	if err != nil {
		return err
	}
	defer apiserver.Close()
	_, err = apiserver.Do(context.Background(), rest.Request{Method: http.MethodGet, Path: path, Query: query}, result)
	return err
}
