package process

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/fission-bundle/internal/sandbox"
)

// newWorkSpec returns a process that may download dependencies. It has the operator's settings for
// registries and proxies, and can read the files that they name.
func (h *host) newWorkSpec(dir string) (*sandbox.Spec, error) {
	spec, err := h.newSpec(dir)
	if err != nil {
		return nil, err
	}
	pathInSetting := regexp.MustCompile(`(?:[\s=,|"']|file://)(/[^/\s][^\s,|"']*)`)
	exposePathsIn := func(settings string) {
		for _, match := range pathInSetting.FindAllStringSubmatch(settings, -1) {
			h.expose(spec, match[1])
		}
	}
	for _, variable := range h.Environ {
		if name, value, _ := strings.Cut(variable, "="); isRegistrySetting(name) {
			spec.Variables = append(spec.Variables, variable)
			exposePathsIn(variable)
			h.expose(spec, value) // It may have spaces.
		}
	}
	spec.Variables = append(spec.Variables, "PIP_USER=0", "PIP_REQUIRE_VIRTUALENV=0") // Neither goes with --target.
	for name, original := range h.settingsFiles() {
		settings, err := os.ReadFile(original)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			continue
		}
		copied := filepath.Join(dir, "tmp", name)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(copied), 0o700), os.WriteFile(copied, settings, 0o600)); err != nil {
			return nil, err
		}
		exposePathsIn(string(settings))
	}
	return spec, nil
}

// settingsFiles maps the files of settings in a build's home to the operator's.
func (h *host) settingsFiles() map[string]string {
	home, files := h.getenv("HOME"), map[string]string{}
	if home == "" {
		return nil
	}
	for _, name := range []string{".npmrc", ".netrc", ".pip/pip.conf"} {
		files[name] = filepath.Join(home, name)
	}
	const onMacOS = "Library/Application Support"
	for _, name := range []string{"pip/pip.conf", "go/env"} {
		files[filepath.Join(".config", name)] = filepath.Join(cmp.Or(h.getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), name)
		files[filepath.Join(onMacOS, name)] = filepath.Join(home, onMacOS, name)
	}
	return files
}

func isRegistrySetting(name string) bool {
	name = strings.ToUpper(name)
	if strings.HasPrefix(name, "PIP_") || strings.HasPrefix(name, "NPM_CONFIG_") {
		// These say where the operator's own files go.
		return !slices.ContainsFunc([]string{"_CACHE", "_PREFIX", "_TARGET", "_LOG"}, func(part string) bool { return strings.Contains(name, part) })
	}
	return slices.Contains([]string{
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NETRC", "NPM_REGISTRY", "NPM_TOKEN",
		"GOENV", "GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB", "GOINSECURE", "GOAUTH", "GOVCS", "GOTOOLCHAIN",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO",
	}, name)
}

// run runs a process to its end, or to that of ctx.
func (h *host) run(ctx context.Context, spec *sandbox.Spec) error {
	process, err := h.Sandbox.Start(*spec)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, process.Kill)()
	if err = process.Wait(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
