package project

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// Snapshot is a project as it was at one time, ready to deploy.
type Snapshot struct {
	// Code is a zip.
	Code       []byte
	EntryPoint string
	// Build says that Code is source.
	Build bool
	// Dependencies is a zip of the files that list them, if they can be installed apart from the code.
	// Code then runs laid over what the builder makes of it.
	Dependencies []byte
}

// Read takes a snapshot.
func (p *Project) Read(ctx context.Context) (s Snapshot, err error) {
	found, err := p.readFiles(ctx)
	if err != nil {
		return s, err
	}
	var lists files
	switch {
	case p.BuildCommand != "", p.Runtime == "go":
		s.Build = true
	case p.Runtime == "binary":
		s.Build = p.isDir && found.has("build.sh")
	case p.Runtime == "python":
		lists, s.Build = pythonDependencies(found)
	case p.Runtime == "node":
		if lists, s.Build, err = nodeDependencies(found); err != nil {
			return s, err
		}
	}
	if s.EntryPoint, err = p.entryPoint(found); err != nil {
		return s, err
	}
	if lists != nil {
		if s.Dependencies, err = lists.zip(); err != nil {
			return s, err
		}
	}
	s.Code, err = found.zip()
	return s, err
}

// pythonDependencies returns the files that suffice to install them, or else says if that takes the whole source.
func pythonDependencies(found files) (lists files, build bool) {
	listed := regexp.MustCompile(`(?m)(^|\s)#.*$`).ReplaceAll(withoutMark(found["requirements.txt"].content), nil)
	local := regexp.MustCompile(`(?m)^\s*(-[ercf]|--(editable|requirement|constraint|find-links)|\.|[\w.-]*/|\S+\.(whl|zip|tar\.gz)\b)|file:|@\s*\.|\x00`)
	switch {
	case len(bytes.TrimSpace(listed)) == 0:
		return nil, false
	case local.Match(listed):
		return nil, true
	}
	return found.only("requirements.txt"), false
}

// nodeDependencies is the same for package.json.
func nodeDependencies(found files) (lists files, build bool, err error) {
	if !found.has("package.json") {
		return nil, false, nil
	}
	var manifest struct {
		Dependencies, OptionalDependencies, PeerDependencies, Scripts map[string]string
		Workspaces                                                    any
	}
	if err := json.Unmarshal(withoutMark(found["package.json"].content), &manifest); err != nil {
		return nil, false, fmt.Errorf("package.json is not valid: %w", err)
	}
	var versions []string
	for _, group := range []map[string]string{manifest.Dependencies, manifest.OptionalDependencies, manifest.PeerDependencies} {
		versions = slices.AppendSeq(versions, maps.Values(group))
	}
	onInstall := regexp.MustCompile(`^(pre|post)?(install|prepare)$`)
	local := regexp.MustCompile(`^(file:|link:|workspace:|\.|/|~/)|^[^:]*\.(tgz|tar|tar\.gz)$`)
	switch {
	case manifest.Workspaces != nil, found.has("binding.gyp"), slices.ContainsFunc(versions, local.MatchString),
		slices.ContainsFunc(slices.Collect(maps.Keys(manifest.Scripts)), onInstall.MatchString):
		return nil, true, nil
	case len(versions) == 0:
		return nil, false, nil
	}
	return found.only("package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", ".npmrc"), false, nil
}

func withoutMark(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\ufeff")) }
