//go:build cluster

package compose

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

type service struct {
	Entrypoint  []string
	Environment map[string]string
	Ports       []any
}

func services(t *testing.T, compose string) map[string]service {
	t.Helper()
	var project struct{ Services map[string]service }
	testkit.Must(t, json.Unmarshal([]byte(shell(t, compose+" config --format json")), &project))
	return project.Services
}

// The test's engine can pull no image, so this stops at what Compose would start.
func TestTheInfluxDBProfile(t *testing.T) {
	t.Chdir("../..")
	t.Setenv("COMPOSE_FILE", "compose.yaml")
	t.Setenv("COMPOSE_PROFILES", "")
	t.Setenv("FISSION_INFLUXDB_PASSWORD", "")

	plain := services(t, "docker compose")
	testkit.Same(t, "the services without it", slices.Collect(maps.Keys(plain)), []string{"fission"})
	testkit.Same(t, "the URL without it", plain["fission"].Environment["INFLUXDB_URL"], "")

	entrypoint := services(t, "docker compose --profile influxdb")["influxdb"].Entrypoint
	script := strings.ReplaceAll(entrypoint[2], "$$", "$") // Compose prints it as it must be written.
	if _, err := harness.Run("env", "INFLUXDB_ADMIN_PASSWORD=", "sh", "-c", script); err == nil || !strings.Contains(err.Error(), ": set FISSION_INFLUXDB_PASSWORD\n") {
		t.Errorf("without a password, the database's entry point gives: %v", err)
	}

	t.Setenv("FISSION_INFLUXDB_PASSWORD", "secret")
	both := services(t, "docker compose --profile influxdb")
	db := both["influxdb"]
	testkit.Same(t, "the platform's settings", both["fission"].Environment, map[string]string{
		"INFLUXDB_URL": "http://influxdb:8086/query", "INFLUXDB_USERNAME": db.Environment["INFLUXDB_ADMIN_USER"], "INFLUXDB_PASSWORD": "secret"})
	testkit.Same(t, "the database's password", db.Environment["INFLUXDB_ADMIN_PASSWORD"], "secret")
	testkit.Same(t, "the database's published ports", len(db.Ports), 0)
}
