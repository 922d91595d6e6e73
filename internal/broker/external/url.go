package external

import (
	"errors"
	"net/url"
	"strings"
)

// withoutCredentials returns each server of a list in a form that can be shown. It refuses any list
// in which a part of a password could pass for a host, and never quotes one.
func withoutCredentials(list string) (servers []string, err error) {
	for text := range strings.SplitSeq(list, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") && !strings.Contains(list, "@") {
			text = "nats://" + text
		}
		server, err := url.Parse(text)
		if err != nil || server.Scheme != "nats" && server.Scheme != "tls" || server.Hostname() == "" ||
			strings.Trim(server.Path, "/") != "" || strings.ContainsAny(text, "?#") {
			return nil, errors.New("must be nats://HOST:PORT or tls://HOST:PORT, or several with commas between them; in a password, percent-encode punctuation")
		}
		servers = append(servers, server.Scheme+"://"+server.Host)
	}
	return servers, nil
}
