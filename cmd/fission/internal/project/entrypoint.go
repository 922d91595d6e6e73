package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

func (p *Project) entryPoint(found files) (string, error) {
	switch {
	case p.EntryPoint != "" && !p.isDir && (p.Runtime == "python" || p.Runtime == "node"):
		// As with 'fn create --code', only the last part counts.
		return stem(p.loneName()) + "." + p.EntryPoint[strings.LastIndex(p.EntryPoint, ".")+1:], nil
	case p.EntryPoint != "", p.Runtime == "go":
		return p.EntryPoint, nil
	case p.Runtime == "python":
		return p.pythonEntryPoint(found)
	case p.Runtime == "node":
		return nodeEntryPoint(found), nil
	case !p.isDir:
		return p.loneName(), nil
	case p.Runtime == "static":
		return ".", nil // It keeps a lone folder from being taken for a wrapper.
	}
	programs := found.atTop(func(name string) bool {
		return name != "build.sh" && (runtimeOfExtension(name) == "binary" || isProgram(found[name].content))
	})
	if i := slices.IndexFunc(programs, func(name string) bool { return stem(name) == "main" }); i >= 0 {
		return programs[i], nil
	}
	return p.theOnly(programs, "program", "FILE")
}

func (p *Project) theOnly(candidates []string, what, form string) (string, error) {
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	return "", fmt.Errorf("cannot tell which %s of %s to run (it has %s); name it with --entrypoint %s",
		what, p.Path, cmp.Or(strings.Join(candidates, ", "), "none at its top"), form)
}

// pythonEntryPoint prefers main, as a module and as a function, and else takes the only one that there is.
func (p *Project) pythonEntryPoint(found files) (module string, err error) {
	functionsOf := func(name string) []string {
		return captures(`(?m)^(?:async +)?def +([A-Za-z]\w*) *\( *\)`, found[name].content)
	}
	modules := found.atTop(func(name string) bool { return path.Ext(name) == ".py" })
	withMain := slices.DeleteFunc(slices.Clone(modules), func(name string) bool { return !slices.Contains(functionsOf(name), "main") })
	switch {
	case found.has("main.py"):
		module = "main.py"
	case len(withMain) == 1:
		module = withMain[0]
	default:
		if module, err = p.theOnly(modules, "module", "MODULE.FUNCTION"); err != nil {
			return "", err
		}
	}
	// A main that is imported or assigned has no def.
	if functions := functionsOf(module); len(functions) == 1 && !regexp.MustCompile(`(?m)^(main\b|(from|import|def|async) .*\bmain\b)`).Match(found[module].content) {
		return stem(module) + "." + functions[0], nil
	}
	return stem(module) + ".main", nil
}

// nodeEntryPoint leaves the choice to the runtime, but for a script whose only export has a name.
func nodeEntryPoint(found files) string {
	scripts := found.atTop(func(name string) bool { return runtimeOfExtension(name) == "node" })
	if len(scripts) != 1 {
		var manifest struct{ Main string }
		_ = json.Unmarshal(withoutMark(found["package.json"].content), &manifest) // Without one, main is empty.
		scripts = slices.DeleteFunc([]string{path.Clean(manifest.Main), "index.js", "index.mjs", "index.cjs", "main.js"}, func(name string) bool {
			return !found.has(name) || manifest.Main != "" && name != path.Clean(manifest.Main)
		})
	}
	if len(scripts) == 0 {
		return ""
	}
	code := found[scripts[0]].content
	named := captures(`(?m)^(?:export +(?:async +)?(?:function|const|let) +|(?:module\.)?exports\.)([\w$]+)`, code)
	if len(named) != 1 || regexp.MustCompile(`\b(export +default|as +default|exports\.default|module\.exports *=)`).Match(code) {
		return ""
	}
	return stem(scripts[0]) + "." + named[0]
}

func captures(pattern string, text []byte) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(withoutMark(text), -1) {
		found = append(found, string(match[1]))
	}
	return found
}
