package origin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

// stub is a network in which every address leads to one local server. Nothing else is dialled.
type stub struct {
	mu      sync.Mutex
	dialled []string
}

func (s *stub) downloader(t *testing.T) Downloader {
	site := httptest.NewServer(http.HandlerFunc(serve))
	t.Cleanup(site.Close)
	return Downloader{
		MaxSize: 1 << 10,
		proxy:   func(*http.Request) (*url.URL, error) { return nil, nil },
		lookup: func(_ context.Context, _, host string) (addresses []netip.Addr, err error) {
			known := map[string]string{"site.test": "192.0.2.1", "proxy.test": "192.0.2.2", "sly.test": "192.0.2.1 ::ffff:169.254.0.9"}
			for text := range strings.FieldsSeq(known[host]) {
				addresses = append(addresses, netip.MustParseAddr(text))
			}
			if addresses == nil {
				err = errors.New("no such host")
			}
			return addresses, err
		},
		dial: func(_ context.Context, _, address string) (net.Conn, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.dialled = append(s.dialled, address)
			return net.Dial("tcp", site.Listener.Addr().String())
		},
	}
}

func serve(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/code":
		fmt.Fprint(w, "code", r.Referer())
	case "/private":
		user, password, _ := r.BasicAuth()
		fmt.Fprint(w, user, " ", password, " ", r.URL.RawQuery)
	case "/redirect":
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	case "/garbled":
		w.Header().Set("Location", "http://site.test/%zz?"+r.URL.RawQuery)
		w.WriteHeader(http.StatusFound)
	case "/loop":
		http.Redirect(w, r, r.URL.RequestURI(), http.StatusFound)
	case "/large":
		w.Header().Set("Content-Length", "1025")
	case "/endless":
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, strings.Repeat("x", 4<<10))
		}
	case "/cut":
		w.Header().Set("Content-Length", "9")
		fmt.Fprint(w, "co")
	case "/stalled":
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	case "/empty":
	default:
		http.NotFound(w, r)
	}
}

func TestADownloadSendsItsCredentialsAndFollowsRedirects(t *testing.T) {
	for address, want := range map[string]string{
		"http://me:hunter2@site.test/private?key=k": "me hunter2 key=k",
		"http://site.test/redirect?to=/code":        "code",
	} {
		var out strings.Builder
		sum, err := new(stub).downloader(t).Download(t.Context(), &out, address, "")
		testkit.Must(t, err)
		testkit.Same(t, address, out.String()+" "+sum, fmt.Sprintf("%s %x", want, sha256.Sum256([]byte(want))))
	}
}

func TestFailuresNameTheirCauseAndNoCredential(t *testing.T) {
	stated := strings.Repeat("0", 64)
	for path, want := range map[string]string{
		"/code":    fmt.Sprintf("has checksum %x, not the stated %s", sha256.Sum256([]byte("code")), stated),
		"/absent":  "404 Not Found",
		"/large":   "larger than the limit of 1 KiB",
		"/endless": "larger than the limit of 1 KiB",
		"/cut":     "unexpected EOF",
		"/empty":   "it is empty",
		"/loop":    "redirects more than 10 times",
		"/garbled": "redirects to a malformed URL",
		"/stalled": "longer than the limit of 50ms",
	} {
		d := new(stub).downloader(t)
		if path == "/stalled" {
			d.Timeout = 50 * time.Millisecond
		}
		_, err := d.Download(t.Context(), io.Discard, "http://hunter2:hunter2@site.test"+path+"?key=hunter2", stated)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || !strings.Contains(text, "http://site.test"+path) || strings.Contains(text, "hunter2") {
			t.Errorf("%s: got %q, want %q", path, text, want)
		}
	}
}

func TestLinkLocalAddressesAreNeverDialled(t *testing.T) {
	for address, dialled := range map[string][]string{
		"http://169.254.0.9/code":                              nil,
		"http://[fe80::9%25lo]/code":                           nil,
		"http://[::ffff:169.254.0.9]/code":                     nil,
		"http://sly.test/code":                                 nil,
		"http://site.test/redirect?to=http://169.254.0.9/code": {"192.0.2.1:80"},
		"http://site.test/redirect?to=https://sly.test/code":   {"192.0.2.1:80"},
	} {
		var network stub
		if _, err := network.downloader(t).Download(t.Context(), io.Discard, address, ""); !strings.Contains(fmt.Sprint(err), "link-local address") {
			t.Errorf("%s: %v", address, err)
		}
		testkit.Same(t, "what is dialled for "+address, network.dialled, dialled)
	}
}

func TestAProxyIsUsedButNotAskedForALinkLocalAddress(t *testing.T) {
	var network stub
	d := network.downloader(t)
	d.proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy.test:3128"})
	for address, want := range map[string]string{
		"http://known-to-the-proxy.test/code": "<nil>", "http://169.254.0.9/code": "link-local", "http://sly.test/code": "link-local",
	} {
		if _, err := d.Download(t.Context(), io.Discard, address, ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", address, err)
		}
	}
	testkit.Same(t, "what is dialled", network.dialled, []string{"192.0.2.2:3128"})
}
