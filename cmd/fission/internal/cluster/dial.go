package cluster

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Dial connects to the first of the ready apiserver pods that answers.
func (i *Installation) Dial(ctx context.Context) (net.Conn, error) {
	pods, err := i.pods(ctx)
	if err != nil {
		return nil, err
	}
	remedy := fmt.Sprintf("See why with 'kubectl --context %s -n %s describe pods -l fission.io/apiserver'", i.context.Name, i.Namespace)
	var failures []error
	for _, pod := range pods {
		conn, err := i.dialPod(ctx, &pod)
		if err == nil {
			return conn, nil
		}
		if strings.Contains(err.Error(), "is forbidden") { // The SPDY dialer keeps only the status's text.
			return nil, fmt.Errorf("kube context %q may not forward a port: %w\nAsk for the right to create pods/portforward in namespace %q, "+
				"or name the apiserver with --server and FISSION_TOKEN", i.context.Name, err, i.Namespace)
		}
		failures = append(failures, fmt.Errorf("  %s: %w", pod.Name, err))
	}
	if len(failures) == 0 {
		failures = append(failures, errors.New("  there is none"))
	}
	return nil, fmt.Errorf("no apiserver pod in namespace %q is ready:\n%w\n%s", i.Namespace, errors.Join(failures...), remedy)
}

// pods lists afresh for all but the first connection, so that a long command outlives a roll of the pods.
func (i *Installation) pods(ctx context.Context) ([]corev1.Pod, error) {
	select {
	case pods := <-i.listed:
		return pods, nil
	default:
	}
	pods, err := i.context.apiservers(ctx, i.Namespace)
	if err != nil {
		return nil, i.context.explainListing(err)
	}
	return pods, nil
}

func (i *Installation) dialPod(ctx context.Context, pod *corev1.Pod) (net.Conn, error) {
	port, err := servingPort(pod)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, fmt.Errorf("it has not answered in %s", answerTimeout))
	defer cancel()
	forwarded := i.context.forward(pod, port)
	keep := context.AfterFunc(ctx, func() { forwarded.Close() })
	conn := securedFor(pod, forwarded)
	// Forwarding shows only on first use whether the pod listens, and a write cannot be tried twice.
	err = askIfReady(conn)
	if !keep() {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		forwarded.Close()
		return nil, err
	}
	return conn, nil
}

// securedFor takes care of TLS, if the pod's apiserver speaks it, so that callers always speak plain HTTP.
// The certificate is not checked: the cluster, whose own was, has already said which pod this is.
func securedFor(pod *corev1.Pod, conn net.Conn) net.Conn {
	for _, container := range pod.Spec.Containers {
		if slices.ContainsFunc(container.Args, func(arg string) bool { return strings.HasPrefix(arg, "--apiserver-cert-file") }) {
			return tls.Client(conn, &tls.Config{InsecureSkipVerify: true})
		}
	}
	return conn
}

// servingPort returns the apiserver's port, or why the pod is not worth trying.
func servingPort(pod *corev1.Pod) (int32, error) {
	if pod.DeletionTimestamp != nil {
		return 0, errors.New("it is terminating")
	}
	if !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	}) {
		return 0, fmt.Errorf("it is not ready (%s)", state(pod))
	}
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.Name == apiserverPort {
				return port.ContainerPort, nil
			}
		}
	}
	return 0, fmt.Errorf("it has no port named %q", apiserverPort)
}

// state is a word such as kubectl's STATUS column has.
func state(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil {
			return waiting.Reason
		}
	}
	return string(pod.Status.Phase)
}

// askIfReady calls the readiness probe, and leaves the connection fit for another request.
func askIfReady(conn net.Conn) error {
	if _, err := io.WriteString(conn, "GET /readyz HTTP/1.1\r\nHost: apiserver\r\n\r\n"); err != nil {
		return err
	}
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	switch {
	case reply.Close:
		return errors.New("it is stopping")
	case reply.StatusCode != http.StatusOK:
		return fmt.Errorf("%.500s", strings.TrimSpace(string(text)))
	}
	return err
}
