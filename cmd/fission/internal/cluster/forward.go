package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// forwarded is a connection to a pod's port, through the cluster's API server. It opens no local
// port, which every user of this machine could connect to.
type forwarded struct {
	net.Conn
	// failure is why the far end was closed, unless the pod simply hung up.
	failure atomic.Pointer[error]
}

// forward returns at once, since client-go's dialers cannot be cancelled. A failure to connect is
// that of the first read or write.
func (c *Context) forward(pod *corev1.Pod, port int32) net.Conn {
	near, far := net.Pipe()
	conn := &forwarded{Conn: near}
	go func() {
		defer far.Close()
		if err := c.relay(far, pod, port); err != nil {
			conn.failure.Store(&err)
		}
	}()
	return conn
}

func (f *forwarded) Read(p []byte) (int, error) {
	n, err := f.Conn.Read(p)
	return n, f.cause(err)
}

func (f *forwarded) Write(p []byte) (int, error) {
	n, err := f.Conn.Write(p)
	return n, f.cause(err)
}

func (f *forwarded) cause(err error) error {
	if failure := f.failure.Load(); err != nil && failure != nil {
		return *failure
	}
	return err
}

// relay copies between a connection and a pod's port, until either hangs up.
func (c *Context) relay(conn net.Conn, pod *corev1.Pod, port int32) error {
	tunnel, err := c.openTunnel(pod)
	if err != nil {
		return err
	}
	hangUp := func() { _ = tunnel.Close() } // Nothing is left to send.
	defer hangUp()
	openStream := func(kind string) (httpstream.Stream, error) {
		header := http.Header{}
		header.Set(corev1.StreamType, kind)
		header.Set(corev1.PortHeader, fmt.Sprint(port))
		header.Set(corev1.PortForwardRequestIDHeader, "0")
		return tunnel.CreateStream(header)
	}
	complaints, err := openStream(corev1.StreamTypeError)
	if err != nil {
		return err
	}
	data, err := openStream(corev1.StreamTypeData)
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(data, conn) // However it ends, the other direction has to end too.
		hangUp()
	}()
	complaint := make(chan error, 1)
	go func() { complaint <- readComplaint(complaints) }()
	_, err = io.Copy(conn, data)
	_ = data.Reset() // The node ends the other stream only once this one has ended.
	return cmp.Or(<-complaint, err)
}

// readComplaint returns what the node has to say against a connection, once that has ended.
func readComplaint(stream io.Reader) error {
	text, err := io.ReadAll(stream)
	if len(text) > 0 {
		return errors.New(string(text))
	}
	return err
}

// openTunnel tries WebSocket, which passes proxies, and then SPDY, which older clusters need.
func (c *Context) openTunnel(pod *corev1.Pod) (httpstream.Connection, error) {
	core, err := c.cluster.Group(corev1.SchemeGroupVersion)
	if err != nil {
		return nil, err
	}
	address := core.Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	overWebSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, c.cluster.Config())
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(c.cluster.Config())
	if err != nil {
		return nil, err
	}
	overSPDY := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, address)
	tunnel, _, err := portforward.NewFallbackDialerForStreaming(overWebSocket, overSPDY, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}).Dial(portforward.PortForwardProtocolV1Name)
	return tunnel, err
}
