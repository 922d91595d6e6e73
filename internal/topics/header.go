package topics

import (
	"encoding/base64"
	"net/http"
	"net/url"

	"github.com/nats-io/nats.go"
)

// packedHeader holds all of a message's headers, encoded, so that NATS takes none for its own.
const packedHeader = "Fission-Headers"

func pack(header http.Header) nats.Header {
	if len(header) == 0 {
		return nats.Header{}
	}
	return nats.Header{packedHeader: {base64.RawStdEncoding.EncodeToString([]byte(url.Values(header).Encode()))}}
}

// Unpack returns the headers that a stored message was published with.
func Unpack(stored nats.Header) http.Header {
	// Only a message that reached the stream by some other way can be malformed. Its body still counts.
	query, _ := base64.RawStdEncoding.DecodeString(stored.Get(packedHeader))
	values, _ := url.ParseQuery(string(query))
	return http.Header(values)
}
