package rest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// These tests cover replies that the contract test, in package client, cannot draw from an apiserver.

// answering returns a client of a server that has one reply to everything.
func answering(t *testing.T, status int, body string) *Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	c, err := New(server.URL, "secret")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"127.0.0.1:8880":            "http://127.0.0.1:8880",
		"https://127.0.0.1/prefix/": "https://127.0.0.1/prefix",
		"":                          "",
		"ftp://127.0.0.1":           "",
		"127.0.0.1:port":            "",
	} {
		got := ""
		if c, err := New(address, "secret"); err == nil {
			got = c.URL()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q (empty means refused)", address, got, want)
		}
	}
}

func TestAnotherServerIsNotTakenForAnAPIServer(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusFound, http.StatusNotFound} {
		_, err := answering(t, status, "<html>").Get(t.Context(), kinds.Of[*types.Function](), "default", "hello")
		if apierrors.IsNotFound(err) || !strings.Contains(fmt.Sprint(err), "as an apiserver does") {
			t.Errorf("status %d: got error %v", status, err)
		}
	}
}

func TestWatchPassesOnAnErrorEvent(t *testing.T) {
	c := answering(t, http.StatusOK, `{"type":"ERROR","object":{"status":"Failure","reason":"Expired","code":410}}`)
	w, err := c.Watch(t.Context(), kinds.Of[*types.Function](), "", metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if event := <-w.ResultChan(); !apierrors.IsResourceExpired(apierrors.FromObject(event.Object)) {
		t.Errorf("got event %v, want one that is IsResourceExpired", event)
	}
}

func TestTokenStaysOutOfTheCallersHeader(t *testing.T) {
	header := http.Header{}
	if _, err := answering(t, http.StatusOK, "").Do(t.Context(), Request{Method: http.MethodGet, Path: "/", Header: header}, nil); err != nil {
		t.Fatal(err)
	}
	if len(header) > 0 {
		t.Errorf("the header became %v", header)
	}
}
