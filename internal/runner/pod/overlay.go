package pod

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// overlay returns base with the fields that over sets. In a list of named things, an item changes
// the one of its name, or is added. Tolerations are added too; any other list is replaced.
func overlay[T any](base T, over *T) (result T) {
	if over == nil {
		return base
	}
	// Both came from JSON or are made of plain values, and a merger has the shape of its parts.
	merged, _ := json.Marshal(merge("", plain(base), plain(over)))
	_ = json.Unmarshal(merged, &result)
	return result
}

func plain(value any) (decoded any) {
	encoded, _ := json.Marshal(value)
	_ = json.Unmarshal(encoded, &decoded)
	return decoded
}

func merge(field string, base, over any) any {
	switch over := over.(type) {
	case nil:
		return base
	case map[string]any:
		merged, isMap := base.(map[string]any)
		if !isMap {
			return over
		}
		for name, value := range over {
			merged[name] = merge(name, merged[name], value)
		}
		return merged
	case []any:
		items, _ := base.([]any)
		return mergeLists(field, items, over)
	}
	return over
}

func mergeLists(field string, base, over []any) []any {
	key := "name"
	switch field {
	case "containers", "initContainers", "env", "volumes", "imagePullSecrets":
	case "volumeMounts":
		key = "mountPath"
	case "ports":
		key = "containerPort"
	case "tolerations", "envFrom":
		return append(base, over...)
	default:
		return over
	}
	for _, item := range over {
		i := slices.IndexFunc(base, func(old any) bool { return old.(map[string]any)[key] == item.(map[string]any)[key] })
		switch {
		case i < 0:
			base = append(base, item)
		case field == "containers" || field == "initContainers":
			base[i] = merge("", base[i], item)
		default: // A variable or a volume has one source, so its fields do not mix.
			base[i] = item
		}
	}
	return base
}

// renaming returns a podspec in which the container that was named from is named to.
func renaming(spec *corev1.PodSpec, from, to string) *corev1.PodSpec {
	if spec = spec.DeepCopy(); spec != nil {
		if c := containerNamed(spec, from); c != nil {
			c.Name = to
		}
	}
	return spec
}

// addResources lowers a request that an earlier setting has left above its new limit, and raises
// a limit that is left below its new request.
func addResources(c *corev1.Container, more corev1.ResourceRequirements) {
	requests, limits := stated(c.Resources.Requests), stated(c.Resources.Limits)
	for name, limit := range stated(more.Limits) {
		if limits[name] = limit; limit.Cmp(requests[name]) < 0 {
			requests[name] = limit
		}
	}
	for name, request := range stated(more.Requests) {
		requests[name] = request
		if limit, limited := limits[name]; limited && limit.Cmp(request) < 0 {
			limits[name] = request
		}
	}
	c.Resources.Requests, c.Resources.Limits = requests, limits
}

// stated returns a copy without the zeros, which Fission's files write for "not set".
func stated(list corev1.ResourceList) corev1.ResourceList {
	kept := corev1.ResourceList{}
	maps.Copy(kept, list)
	maps.DeleteFunc(kept, func(_ corev1.ResourceName, amount resource.Quantity) bool { return amount.IsZero() })
	return kept
}
