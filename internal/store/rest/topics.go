package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"example.com/fission-bundle/internal/wire"
)

// Publish returns once a message is stored in a built-in topic.
func (c *Client) Publish(ctx context.Context, namespace, topic string, header http.Header, body []byte) (wire.Publication, error) {
	var receipt wire.Publication
	address := c.base + wire.TopicPath(topic) + "?" + url.Values{"namespace": {namespace}}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return receipt, err
	}
	request.Header = header.Clone()
	reply, err := c.send(request)
	if err != nil {
		return receipt, err
	}
	if reply.StatusCode != http.StatusOK {
		return receipt, failure(reply)
	}
	defer reply.Body.Close()
	if err := json.NewDecoder(reply.Body).Decode(&receipt); err != nil {
		return receipt, fmt.Errorf("%s does not answer as an apiserver does: %w", c.base, err)
	}
	return receipt, nil
}
