package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// view is the files that a process sees.
type view struct {
	// Layers are in order: each covers what earlier ones have at its path.
	Layers []layer
	// Links are the machine's symbolic links on the way to what is seen at its own path.
	Links []link
}

// layer shows From, which has no links in it, at At. With no From, it hides what is there.
type layer Mount

func (l layer) hides() bool   { return l.From == "" }
func (l layer) inPlace() bool { return l.From == l.At }

type link struct{ Path, Target string }

// viewWith adds a process's mounts to what all see of the machine.
func (m machine) viewWith(mounts []Mount) (v view) {
	var hidden []string
	for _, path := range m.hidden {
		if resolved, _, err := resolve(path); err == nil {
			hidden = append(hidden, resolved)
		}
	}
	show := func(mount Mount, despiteHidden bool) {
		from, links, err := resolve(mount.From)
		if err != nil || from == "/" || !despiteHidden && slices.ContainsFunc(hidden, func(h string) bool { return Holds(h, from) }) {
			return
		}
		at := filepath.Clean(mount.At)
		if mount.At == "" || mount.At == mount.From {
			at, v.Links = from, append(v.Links, links...)
		}
		v.Layers = append(v.Layers, layer{From: from, At: at, Writable: mount.Writable})
		for _, path := range slices.Concat(hidden, m.personal) {
			if path != from && Holds(from, path) {
				v.Layers = append(v.Layers, layer{At: rebase(path, from, at)})
			}
		}
	}
	for _, path := range m.visible {
		show(Mount{From: path}, false)
	}
	for _, mount := range mounts {
		show(mount, true)
	}
	slices.SortFunc(v.Links, func(a, b link) int { return cmp.Compare(a.Path, b.Path) })
	return view{Layers: stack(v.Layers), Links: slices.Compact(v.Links)}
}

// stack puts layers in order, and drops those that would change nothing.
func stack(layers []layer) (needed []layer) {
	rank := func(l layer) int {
		switch {
		case l.hides():
			return 0
		case l.inPlace():
			return 1
		}
		return 2
	}
	slices.SortStableFunc(layers, func(a, b layer) int { return cmp.Or(cmp.Compare(a.At, b.At), rank(a)-rank(b)) })
	for _, l := range layers {
		var below layer
		for _, earlier := range needed {
			if Holds(earlier.At, l.At) {
				below = earlier
			}
		}
		same := l.hides() && below.hides() || l.inPlace() && below.inPlace() && !below.hides() && l.Writable == below.Writable
		if !same {
			needed = append(needed, l)
		}
	}
	return needed
}

// resolve is filepath.EvalSymlinks that also returns the links that it followed.
func resolve(path string) (resolved string, links []link, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return "", nil, err
	}
	if resolved, err = filepath.EvalSymlinks(path); err != nil || resolved == path {
		return resolved, nil, err
	}
	const mostLinks = 40 // The kernel's limit. Only a loop that was made just now can reach it.
	for dir, rest := "/", path; rest != "" && len(links) < mostLinks; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(dir, name)
		target, err := os.Readlink(next)
		if err != nil {
			dir = next
			continue
		}
		links, rest = append(links, link{next, target}), target+"/"+rest
		if filepath.IsAbs(target) {
			dir = "/"
		}
	}
	return resolved, links, nil
}

// Holds reports whether path is dir, or lies below it.
func Holds(dir, path string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || rest[0] == '/' || dir == "/")
}

// rebase moves a path that from holds to the same place below to.
func rebase(path, from, to string) string { return filepath.Join(to, strings.TrimPrefix(path, from)) }
