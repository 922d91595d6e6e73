package route

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/types"
)

type settings = setting.Table[*types.HTTPTrigger]

// MatchFlags are the flags that say which requests a new route takes.
func MatchFlags() []cli.Flag { return matchSettings().Flags() }

func matchSettings() settings {
	return settings{
		setting.Parsed("url", "route this `PATH`, which may hold {name} and {name:regexp}", func(r *types.HTTPTrigger, path string) (err error) {
			r.Spec.Prefix = "" // It would win over the URL.
			r.Spec.RelativeURL, err = rooted(path)
			return err
		}),
		setting.Parsed("prefix", "route this `PATH` and all below it", func(r *types.HTTPTrigger, path string) (err error) {
			r.Spec.RelativeURL = ""
			r.Spec.Prefix, err = rooted(path)
			return err
		}),
		setting.Switch("keepprefix", "show the function the whole path, prefix included", func(r *types.HTTPTrigger, on bool) { r.Spec.KeepPrefix = on }),
		setting.Repeated("method", "route this HTTP `METHOD`", setMethods).Default("GET"),
	}
}

func allSettings() settings {
	qualifiers := versions.QualifierSettings(func(r *types.HTTPTrigger) *types.FunctionReference { return &r.Spec.FunctionReference })
	return slices.Concat(qualifiers, matchSettings(), settings{
		setting.Text("host", "take only requests whose Host header is `HOST`", func(r *types.HTTPTrigger, host string) { r.Spec.Host = host }),
		setting.Text("invocation-mode", "the `MODE` of calls: sync, or async to queue each and answer 202", func(r *types.HTTPTrigger, mode string) { r.Spec.InvocationMode = mode }),
	}, exposureSettings(), setting.Metadata[*types.HTTPTrigger]())
}

func configure(call *command.Call, table settings, route *types.HTTPTrigger) error {
	before := path(route)
	if err := table.Apply(call, route); err != nil {
		return err
	}
	if rule := &route.Spec.IngressConfig; rule.Path != "" && rule.Path == before && !call.Flags.IsSet("ingressrule") {
		rule.Path = path(route) // An Ingress that led to the old path would lead nowhere.
	}
	if route.Spec.CreateIngress && (call.Flags.IsSet("createingress") || call.Flags.IsSet("ingressrule")) {
		completeIngressRule(route)
	}
	if call.Flags.IsSet("url") && call.Flags.IsSet("prefix") {
		call.Warnf("--url has no effect, since --prefix wins over it")
	}
	if call.Flags.Bool("keepprefix") && route.Spec.Prefix == "" {
		call.Warnf("--keepprefix has no effect on a route with no prefix")
	}
	return nil
}

func givesPath(call *command.Call) bool { return call.Flags.IsSet("url") || call.Flags.IsSet("prefix") }

func rooted(path string) (string, error) {
	switch {
	case path == "":
		return "", errors.New("the path is empty; the root is /")
	case strings.HasPrefix(path, "http://"), strings.HasPrefix(path, "https://"):
		return "", fmt.Errorf("%q is a whole URL; give only its path, such as /hello", path)
	}
	return "/" + strings.TrimPrefix(path, "/"), nil
}

func setMethods(route *types.HTTPTrigger, values []string) error {
	route.Spec.Method, route.Spec.Methods = "", nil
	for _, method := range setting.SplitCommas(values) {
		if method = strings.ToUpper(method); !slices.Contains(route.Spec.Methods, method) {
			route.Spec.Methods = append(route.Spec.Methods, method)
		}
	}
	if len(route.Spec.Methods) == 0 {
		return errors.New("a route with no method would take no request")
	}
	return nil
}

func targetFlags() []cli.Flag {
	return []cli.Flag{
		command.Repeated("function", "the `FUNCTION` to call; several split the requests by --weight"),
		command.Repeated("weight", "the `SHARE` of requests for each --function, in the same order"),
	}
}

func parseTarget(functions, weights []string) (types.FunctionReference, error) {
	functions, weights = setting.SplitCommas(functions), setting.SplitCommas(weights)
	if len(functions) == 1 && len(weights) == 0 {
		return types.FunctionReference{Type: types.ReferenceByName, Name: functions[0]}, nil
	}
	target := types.FunctionReference{Type: types.ReferenceByWeights, FunctionWeights: map[string]int{}}
	if len(functions) == 0 || len(functions) != len(weights) {
		return target, command.Usagef("give one --function, or a --weight for each, as in: --function old --weight 90 --function new --weight 10")
	}
	for i, function := range functions {
		weight, err := strconv.Atoi(weights[i])
		if err != nil || weight < 0 {
			return target, command.Usagef("--weight: %q is not a whole number of 0 or more", weights[i])
		}
		if slices.Contains(functions[:i], function) {
			return target, command.Usagef("--function: %q is given twice", function)
		}
		target.FunctionWeights[function] = weight
	}
	return target, nil
}
