package charts

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"example.com/fission-bundle/internal/testkit"
)

func TestLimitsReachTheListenersThatKeepThem(t *testing.T) {
	flagsOf := func(values, role string) []string {
		args := decode[appsv1.Deployment](t, render(t, values)["Deployment"]["fission/"+role]).Spec.Template.Spec.Containers[0].Args
		return slices.DeleteFunc(args, func(arg string) bool {
			name, _, _ := strings.Cut(arg, "=")
			return !slices.Contains([]string{"--max-connections", "--client-timeout", "--max-request-size"}, name)
		})
	}
	const limits = "limits: {maxRequestSize: 10Mi, maxConnections: 1000000, clientTimeoutSeconds: 5}"
	testkit.Same(t, "the router's", flagsOf(limits, "router"), []string{"--max-connections=1000000", "--client-timeout=5s", "--max-request-size=10Mi"})
	testkit.Same(t, "the apiserver's", flagsOf(limits, "apiserver"), []string{"--max-connections=1000000", "--client-timeout=5s"})
	testkit.Same(t, "the router's by default", flagsOf("", "router"), []string{})
}
