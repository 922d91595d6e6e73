package function

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/urfave/cli/v3"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/types"
)

// configured returns the function that a create with the first flags, and updates with the others, would store.
func configured(t *testing.T, flagLines ...string) (*types.Function, error) {
	return configuredFrom(t, &types.Function{}, allSettings(), flagLines...)
}

func configuredFrom(t *testing.T, fn *types.Function, table settings, flagLines ...string) (*types.Function, error) {
	for _, line := range flagLines {
		parser := &cli.Command{Flags: table.Flags(), DisableSliceFlagSeparator: true, Action: func(_ context.Context, parsed *cli.Command) error {
			return configure(&command.Call{Host: command.Host{Err: io.Discard}, Flags: parsed}, table, fn)
		}}
		if err := parser.Run(t.Context(), strings.Fields("fn "+line)); err != nil {
			return nil, err
		}
		table = table.ForUpdate()
	}
	return fn, nil
}

func mustConfigure(t *testing.T, flagLines ...string) *types.Function {
	t.Helper()
	fn, err := configured(t, flagLines...)
	if err != nil {
		t.Fatal(err)
	}
	return fn
}

func TestScaleBoundsFollowTheExecutorUnlessGiven(t *testing.T) {
	for commands, want := range map[string][2]int{
		"":                                      {0, 0},
		"--minscale 2":                          {2, 0},
		"--maxscale 3":                          {0, 3},
		"--maxscale 3; --executortype poolmgr":  {0, 3},
		"--executortype newdeploy":              {1, 1},
		"--executortype newdeploy --minscale 0": {0, 1},
		"--executortype newdeploy --minscale 4": {4, 4},
		"--executortype newdeploy --maxscale 4": {1, 4},
		"--executortype newdeploy --minscale 4 --maxscale 2":   {4, 2}, // Left for validation to refuse.
		"--executortype newdeploy; --minscale 3":               {3, 3},
		"--executortype newdeploy --minscale 0; --fntimeout 5": {0, 1},
		"--executortype newdeploy; --executortype poolmgr":     {0, 0},
		"--maxscale 5; --executortype newdeploy":               {1, 5},
	} {
		scale := strategy(mustConfigure(t, strings.Split(commands, ";")...))
		if got := [2]int{scale.MinScale, scale.MaxScale}; got != want {
			t.Errorf("%q gives %v, want %v", commands, got, want)
		}
	}
}

func TestAnUpdateChangesOnlyWhatItNames(t *testing.T) {
	const first = "--ft 5 --yolo --rpp 3 --entry a.b --maxmemory 64 --secret s -e A=1 --labels a=b --streaming-idle-timeout 9"
	want := mustConfigure(t, first)
	want.Spec.Concurrency, want.Spec.OnceOnly = 7, false
	if diff := cmp.Diff(want, mustConfigure(t, first, "--con 7 --onceonly=false")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPairsMergeAndKeepTheirCommas(t *testing.T) {
	fn := mustConfigure(t, "-e A=1,2 -e B=2 -e C=3 --labels a=1,b=2 --annotation note=x,y=z", "-e B- -e C=x- -e D= --labels a-,c=3")
	want := []any{
		[]corev1.EnvVar{{Name: "A", Value: "1,2"}, {Name: "C", Value: "x-"}, {Name: "D"}},
		map[string]string{"b": "2", "c": "3"},
		map[string]string{"note": "x,y=z"},
	}
	if diff := cmp.Diff(want, []any{fn.Spec.Env, fn.Labels, fn.Annotations}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFlagsFillInTheirFields(t *testing.T) {
	for commands, fields := range map[string]string{
		"--mincpu 100 --maxmemory 64 --maxcpu 5 | --maxcpu 0":  `resources: {requests: {cpu: 100m}, limits: {memory: 64Mi}}`,
		"--secret a --configmap c | --secret b,d":              `{secrets: [{name: b}, {name: d}], configmaps: [{name: c}]}`,
		"--secret a --streaming | --secret= --streaming=false": `{}`,
		"--env-from-secret old --env-from-configmap c | --env-from-secret s/k:V": `{envFrom: [{configMapRef: {name: c}}],
            env: [{name: V, valueFrom: {secretKeyRef: {name: s, key: k}}}]}`,
		"--provisioned-schedule name=d;start=@daily;duration=1h;target=2": `provisionedConcurrency:
            {windows: [{name: d, start: "@daily", duration: 1h, target: 2}]}`,
		"--retain-versions 3 --versioning manual":    `versioning: {mode: manual, retain: 3}`,
		"--async-max-age 1h --async-on-failure mail": `invocation: {maxAge: 1h, onFailure: {function: {type: name, name: mail}}}`,
		"--state-ttl 1m --expose-as-mcp":             `{state: {defaultTTL: 1m}, tool: {}}`,
	} {
		want := mustConfigure(t, "").Spec
		if err := yaml.UnmarshalStrict([]byte(fields), &want); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(asYAML(t, want), asYAML(t, mustConfigure(t, strings.Split(commands, "|")...).Spec)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", commands, diff)
		}
	}
}

func asYAML(t *testing.T, spec types.FunctionSpec) string {
	text, err := yaml.Marshal(spec)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestABadValueNamesItsFlag(t *testing.T) {
	for _, line := range []string{
		"--fntimeout 10s", "--specializationtimeout 0", "--maxmemory -1", "--executortype lambda", "--executortype container",
		"--env-var A", "--labels =b", "--env-from-secret s/", "--versioning on", "--state-ttl 5", "--provisioned-schedule target=1",
	} {
		if _, err := configured(t, line); err == nil || !strings.HasPrefix(err.Error(), strings.Fields(line)[0]+": ") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}
