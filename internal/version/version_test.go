package version

import (
	"runtime"
	"runtime/debug"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestBuildsAreDescribed(t *testing.T) {
	const commit, date = "0123456789abcdef0123456789abcdef01234567", "2026-01-31T09:00:00Z"
	checkout := debug.BuildInfo{
		Main:     debug.Module{Version: "v1.0.0+dirty"},
		Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: commit}, {Key: "vcs.time", Value: date}},
	}
	for name, c := range map[string]struct {
		stamp string
		info  debug.BuildInfo
		want  string
	}{
		"stamped":    {"v2.0.0,fedcba," + date, checkout, "v2.0.0 (commit fedcba, " + date + ", "},
		"a checkout": {"", checkout, "v1.0.0+dirty (commit 0123456789ab, " + date + ", "},
		"a module":   {"", debug.BuildInfo{Main: debug.Module{Version: "v1.0.0"}}, "v1.0.0 ("},
		"bare files": {"", debug.BuildInfo{Main: debug.Module{Version: "(devel)"}}, "devel ("},
	} {
		testkit.Same(t, name, describe(c.stamp, &c.info).String(), c.want+runtime.Version()+", "+runtime.GOOS+"/"+runtime.GOARCH+")")
	}
}
