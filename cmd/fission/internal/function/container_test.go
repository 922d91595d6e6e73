package function

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func configuredContainer(t *testing.T, flagLines ...string) (*types.Function, error) {
	return configuredFrom(t, newContainerFunction(metav1.ObjectMeta{Name: "web"}), containerSettings(), flagLines...)
}

func TestContainerFlagsFillInThePod(t *testing.T) {
	const defaults = `{functionTimeout: 60, idletimeout: 120, InvokeStrategy: {StrategyType: execution,
        ExecutionStrategy: {ExecutorType: container, MinScale: 1, MaxScale: 1, SpecializationTimeout: 120}}}`
	for commands, fields := range map[string]string{
		"--image a": `podspec: {terminationGracePeriodSeconds: 360,
            containers: [{name: web, image: a, ports: [{name: http-env, containerPort: 8888}]}]}`,
		"--image a --port 80 --command /serve --args=-v --graceperiod 0 --imagepullsecret key | --image b": `podspec: {
            terminationGracePeriodSeconds: 0, imagePullSecrets: [{name: key}],
            containers: [{name: web, image: b, command: [/serve], args: [-v], ports: [{name: http-env, containerPort: 80}]}]}`,
		"--image a --command /serve --imagepullsecret key | --port 81 --command= --imagepullsecret= --minscale 3 -e A=1": `{
            env: [{name: A, value: "1"}], InvokeStrategy: {ExecutionStrategy: {MinScale: 3, MaxScale: 3}}, podspec: {
            terminationGracePeriodSeconds: 360, containers: [{name: web, image: a, ports: [{name: http-env, containerPort: 81}]}]}}`,
	} {
		var want types.FunctionSpec
		testkit.Must(t, yaml.UnmarshalStrict([]byte(defaults), &want))
		testkit.Must(t, yaml.UnmarshalStrict([]byte(fields), &want))
		fn, err := configuredContainer(t, strings.Split(commands, "|")...)
		testkit.Must(t, err)
		testkit.Same(t, commands, asYAML(t, fn.Spec), asYAML(t, want))
	}
}

func TestACommandIsWordsOrAJSONArray(t *testing.T) {
	for text, want := range map[string][]string{
		" python  -m http.server": {"python", "-m", "http.server"},
		`[ "sh", "-c", "a b" ]`:   {"sh", "-c", "a b"},
		"[ -f ready ]":            {"[", "-f", "ready", "]"},
	} {
		got, err := words(text)
		testkit.Must(t, err)
		testkit.Same(t, text, got, want)
	}
}

func TestABadContainerValueNamesItsFlag(t *testing.T) {
	for line, flag := range map[string]string{"--image=": "--image", "--port 0": "--port", "--port 65536": "--port", `--args ["a",1]`: "--args"} {
		if _, err := configuredContainer(t, line); err == nil || !strings.HasPrefix(err.Error(), flag+": ") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}
