package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// On Kubernetes, kubectl stores what the apiserver would refuse. Here that is written straight to the store.
func TestAnInvalidFunctionHarmsNothingElse(t *testing.T) {
	t.Parallel()
	dataDir := newDataDir(t)
	testkit.Must(t, os.Mkdir(dataDir, 0o700))
	store, err := sqlite.Open(t.Context(), datadir.Dir(dataDir).Database())
	testkit.Must(t, err)
	var names []string
	for _, field := range []string{
		`"concurrency": N`, `"requestsPerPod": N`, `"retainPods": N`, `"idletimeout": N`, `"functionTimeout": N`,
		`"provisionedConcurrency": {"target": N}`, `"streaming": {"idleTimeoutSeconds": N}`, `"podspec": {"terminationGracePeriodSeconds": N}`,
		`"InvokeStrategy": {"ExecutionStrategy": {"MinScale": N}}`, `"InvokeStrategy": {"ExecutionStrategy": {"MaxScale": N}}`,
		`"InvokeStrategy": {"ExecutionStrategy": {"SpecializationTimeout": N}}`,
		`"InvokeStrategy": {"ExecutionStrategy": {"ExecutorType": "container", "MinScale": 1, "MaxScale": N}}`,
	} {
		for _, n := range []string{"-1", "-9223372036854775808", "9223372036854775807"} {
			fn := &types.Function{}
			fn.Name = fmt.Sprint("bad-", len(names))
			fn.Spec.Environment.Name, fn.Spec.Package.PackageRef.Name = "node", "probe"
			testkit.Must(t, json.Unmarshal([]byte("{"+strings.Replace(field, ": N", ": "+n, 1)+"}"), &fn.Spec))
			_, err := client.Over(store).Functions("").Create(t.Context(), fn)
			testkit.Must(t, err)
			names = append(names, fn.Name)
		}
	}
	testkit.Must(t, store.Close())

	testkit.Need(t, "node")
	p := startBundle(t, dataDir)
	p.createEnvironment()
	p.fission("pkg", "create", "--name", "probe", "--env", "node", "--code", "testdata/probe.js")
	for _, name := range names {
		request, _ := http.NewRequest(http.MethodGet, p.Internal+"/fission-function/"+name, nil)
		request.Header.Set("Authorization", "Bearer "+p.Token)
		readReply(newClient().Do(request)).wantFailure(t, http.StatusInternalServerError, "specialization_failed")
	}
	get(p.deploy("good")).pid(t)
}
