// Package version says which build this is.
package version

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// stamp is VERSION,COMMIT,DATE as tools/stamp.sh prints it. The linker sets it for archives and images.
var stamp string

// build is what is known of a program's source. The commit and its date may be empty.
type build struct{ version, commit, date string }

// String is the version alone, or "devel" if it is not known.
func String() string { return current().version }

// Full is the version, followed by the commit, its date, the Go version and the platform.
func Full() string { return current().String() }

func current() build {
	info, _ := debug.ReadBuildInfo()
	return describe(stamp, cmp.Or(info, &debug.BuildInfo{}))
}

// describe prefers the stamp to what the Go toolchain has recorded.
func describe(stamp string, info *debug.BuildInfo) build {
	if parts := strings.Split(stamp, ","); len(parts) == 3 {
		return build{parts[0], parts[1], parts[2]}
	}
	b := build{version: info.Main.Version}
	if b.version == "" || b.version == "(devel)" {
		b.version = "devel"
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			b.commit = setting.Value
		case "vcs.time":
			b.date = setting.Value
		}
	}
	return b
}

func (b build) String() string {
	details := []string{"", b.date, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	if b.commit != "" {
		details[0] = fmt.Sprintf("commit %.12s", b.commit)
	}
	details = slices.DeleteFunc(details, func(detail string) bool { return detail == "" })
	return b.version + " (" + strings.Join(details, ", ") + ")"
}
