package configuration

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// ReadEnvFile returns the values in an env file. Of two with one key, the later counts.
func ReadEnvFile(path string) (map[string][]byte, error) {
	content, err := readAtMost(path, 4*corev1.MaxSecretSize)
	if err != nil {
		return nil, err
	}
	entries, err := parseEnvFile(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	values := map[string][]byte{}
	for _, entry := range entries {
		values[entry.key] = []byte(entry.value)
	}
	return values, nil
}
