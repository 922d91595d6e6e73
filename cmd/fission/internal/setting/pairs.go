package setting

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// MergePairs sets each KEY=VALUE in a map, and removes each KEY-.
func MergePairs(into *map[string]string, pairs []string) error {
	return eachPair(pairs, func(key, value string) {
		if *into == nil {
			*into = map[string]string{}
		}
		(*into)[key] = value
	}, func(key string) { delete(*into, key) })
}

// MergeVariables sets each KEY=VALUE in a list of variables, and removes each KEY-.
func MergeVariables(into *[]corev1.EnvVar, pairs []string) error {
	return eachPair(pairs, func(key, value string) {
		PutVariable(into, corev1.EnvVar{Name: key, Value: value})
	}, func(key string) {
		*into = slices.DeleteFunc(*into, func(v corev1.EnvVar) bool { return v.Name == key })
	})
}

// PutVariable adds a variable to a list, in the place of any that has its name.
func PutVariable(into *[]corev1.EnvVar, variable corev1.EnvVar) {
	if i := slices.IndexFunc(*into, func(v corev1.EnvVar) bool { return v.Name == variable.Name }); i >= 0 {
		(*into)[i] = variable
	} else {
		*into = append(*into, variable)
	}
}

func eachPair(pairs []string, set func(key, value string), remove func(key string)) error {
	for _, pair := range pairs {
		if key, value, ok := strings.Cut(pair, "="); ok && key != "" {
			set(key, value)
		} else if key, dash := strings.CutSuffix(pair, "-"); dash && !ok && key != "" {
			remove(key)
		} else {
			return fmt.Errorf("%q is neither KEY=VALUE, nor KEY- to remove one", pair)
		}
	}
	return nil
}

// SplitCommas splits values that cannot hold a comma themselves, so that a,b is short for two flags.
func SplitCommas(values []string) []string {
	var items []string
	for item := range strings.SplitSeq(strings.Join(values, ","), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
