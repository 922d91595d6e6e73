package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// machine is what every process sees of this machine, and what none does.
type machine struct {
	visible, hidden []string
	// personal paths have no links in them. Unlike hidden ones, they may hold something visible.
	personal []string
}

func survey(config Config) machine {
	m := machine{hidden: slices.Clone(config.Hidden), visible: []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys",
		"/nix/store", "/nix/var/nix/profiles", "/run/current-system", "/gnu/store", "/snap",
		// Names, certificates and fonts. The rest of /run and /var is other programs' data and sockets.
		"/etc/resolv.conf", "/etc/hosts", "/etc/localtime", "/run/systemd/resolve", "/run/resolvconf", "/var/run/nscd",
		"/var/lib/sss/mc", "/var/lib/sss/pipes/nss", "/var/lib/ca-certificates", "/var/cache/fontconfig",
	}}
	var home string
	var searchPath []string
	for _, variable := range config.Environ {
		switch name, value, _ := strings.Cut(variable, "="); name {
		case "HOME":
			home, _ = filepath.EvalSymlinks(value)
		case "PATH":
			searchPath = filepath.SplitList(value)
		}
	}
	// Some system users have a home such as / or /usr/sbin.
	if filepath.IsAbs(home) && !slices.Contains(slices.Concat(m.visible, []string{"/", "/usr/bin", "/usr/sbin"}), home) {
		m.personal = append(m.personal, home)
	}
	for _, dir := range searchPath {
		for _, path := range installationOf(dir) {
			resolved, err := filepath.EvalSymlinks(path)
			tooWide := func(private string) bool { return Holds(resolved, private) }
			if err == nil && !slices.ContainsFunc([]string{home, "/home", "/root", "/tmp", "/var/tmp", "/run"}, tooWide) {
				m.visible = append(m.visible, path)
			}
		}
	}
	if os.Geteuid() == 0 {
		m.personal = append(m.personal, unreadableByOthers("/etc")...)
	}
	return m
}

// installationOf returns what the programs in a directory of the search path need. That is seldom
// all of its parent, which may be ~/.local or ~/.cargo.
func installationOf(dir string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	prefix, name := filepath.Split(filepath.Clean(dir))
	if name == "shims" { // A version manager's.
		return []string{dir, prefix}
	}
	if name != "bin" && name != "sbin" {
		return []string{dir}
	}
	for _, sign := range []string{"conda-meta", "pyvenv.cfg", "Cellar"} {
		if _, err := os.Stat(prefix + sign); err == nil {
			return []string{dir, prefix}
		}
	}
	return []string{dir, prefix + "lib", prefix + "lib64", prefix + "libexec"}
}

// unreadableByOthers finds files such as /etc/shadow, which root owns, and so needs no capability to read.
func unreadableByOthers(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return nil // What root cannot read here, it cannot in the sandbox.
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o004 == 0 {
			if paths = append(paths, path); entry.IsDir() {
				return fs.SkipDir
			}
		}
		return nil
	})
	return paths
}
