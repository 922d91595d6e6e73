package source

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/types"
)

// named returns the kinds that have the best claim to a name.
func named(all []kube.Kind, spelling string) (best []kube.Kind) {
	name, group, grouped := strings.Cut(strings.ToLower(spelling), ".")
	group = strings.TrimSuffix(group, ".")
	for _, kind := range all {
		names := append([]string{strings.ToLower(kind.Kind), kind.Plural, kind.Singular}, kind.ShortNames...)
		switch {
		case !slices.Contains(names, name), grouped && kind.Group != group:
		case len(best) == 0 || rank(kind) < rank(best[0]):
			best = []kube.Kind{kind}
		case rank(kind) == rank(best[0]):
			best = append(best, kind)
		}
	}
	return best
}

// rank keeps a definition that is installed later from taking a name, such as job or function,
// that triggers already use. The lowest wins.
func rank(kind kube.Kind) int {
	switch own, _ := schema.ParseGroupVersion(types.APIVersion); {
	case kind.Group == "":
		return 0
	case !strings.Contains(kind.Group, "."): // No custom resource can be in such a group.
		return 1
	case kind.Group == own.Group:
		return 2
	case strings.HasSuffix(kind.Group, ".k8s.io"):
		return 3
	}
	return 4
}

// resolve returns the one kind of a cluster that a name stands for, if it may be watched.
func resolve(all []kube.Kind, spelling string) (kube.Kind, error) {
	refuse := func(reason, format string, args ...any) (kube.Kind, error) {
		return kube.Kind{}, Obstaclef(reason, format, args...)
	}
	switch found := named(all, spelling); {
	case len(found) == 0:
		return refuse(types.ReasonKindNotFound,
			"the cluster has no kind %q; install its definition, or choose one from: kubectl api-resources --namespaced", spelling)
	case len(found) > 1:
		return refuse(types.ReasonKindAmbiguous, "%q names several kinds; set the type to one of: %s", spelling, listOf(found))
	case found[0].Group == "" && found[0].Kind == "Secret":
		return refuse(types.ReasonKindNotWatchable, "secrets cannot be watched, since the function would be sent their values; choose another kind")
	case !found[0].Namespaced:
		return refuse(types.ReasonKindNotWatchable,
			"%s belong to no namespace, and a trigger watches only its own; choose a kind from: kubectl api-resources --namespaced", found[0])
	case !found[0].Watchable:
		return refuse(types.ReasonKindNotWatchable,
			"the cluster cannot list and watch %s; choose a kind from: kubectl api-resources --namespaced --verbs list,watch", found[0])
	default:
		return found[0], nil
	}
}

func listOf(some []kube.Kind) string {
	names := make([]string, len(some))
	for i, kind := range some {
		names[i] = kind.String()
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}
