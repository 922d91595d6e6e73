//go:build cluster

package cluster_test

import (
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestAChangedSecretRollsOutWithNoFailedRequest(t *testing.T) {
	p := useNode(t, "--graceperiod", "1")
	p.fission("secret", "create", "--name", "paint", "--from-literal", "COLOUR=red")
	url := p.deploy("painted", "--secret", "paint", "--env-from-secret", "paint", "--concurrency", "1", "--requestsperpod", "4") +
		"read=/secrets/default/paint/COLOUR"
	load := startLoad(t, url, 4)
	load.next(50)
	for _, colour := range []string{"green", "blue"} {
		p.fission("secret", "update", "--name", "paint", "--from-literal", "COLOUR="+colour)
		next := post(url).answer(t)
		testkit.Same(t, "the variable and the file", next.Colour+" "+next.File, colour+" "+colour)
		load.next(50)
	}
	p.kubectl("patch", "secret", "paint", "-p", `{"stringData": {"COLOUR": "white"}}`)
	for range 1000 {
		if load.next(10)[9].Colour == "white" {
			return
		}
	}
	t.Error("kubectl's change has not rolled out")
}
