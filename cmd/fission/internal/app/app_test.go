package app

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/fission-bundle/cmd/fission/internal/command"
)

// run runs a command line where there is no server. Single quotes group words, as in a shell.
func run(t *testing.T, line string) (status int, stdout, stderr string) {
	args := regexp.MustCompile(`'[^']*'|\S+`).FindAllString(line, -1)
	for i := range args {
		args[i] = strings.Trim(args[i], "'")
	}
	var out, err strings.Builder
	status = Run(t.Context(), args, command.Host{Out: &out, Err: &err, Getenv: func(string) string { return "" }})
	return status, out.String(), err.String()
}

func TestEveryVerbHasHelpWithExamplesThatParse(t *testing.T) {
	t.Chdir(t.TempDir()) // Some write files.
	var visit func(path string, declared command.Command)
	visit = func(path string, declared command.Command) {
		if declared.Run != nil && len(declared.Examples) == 0 {
			t.Errorf("%s has no example", path)
		}
		status, help, _ := run(t, "help "+path)
		for _, example := range declared.Examples {
			if status != exitOK || !strings.Contains(help, example) {
				t.Errorf("help %s exits %d, and shows:\n%s", path, status, help)
			}
			line, _, _ := strings.Cut(strings.TrimPrefix(example, "fission "), " > ")
			if declared.Arguments != "" || path == "" { // These may name files, and write some.
				t.Chdir(t.TempDir())
			}
			status, _, stderr := run(t, line)
			parsed := func(complaint string) bool { return strings.Contains(stderr, complaint) }
			if status != exitOK && !parsed("to start a project there") && !parsed("no server found") && !parsed("--file: open fission.tar.gz") {
				t.Errorf("%s: %s", example, stderr)
			}
		}
		for _, verb := range declared.Verbs {
			visit(path+" "+strings.Fields(verb.Names)[0], verb)
		}
	}
	visit("", commands())
}

func TestMistakesAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		"funktion list --name a":                `no command "funktion"; did you mean function?`,
		"fn add":                                `'fission function' has no command "add"`,
		"completion nushell":                    `no command "nushell"`,
		"fn list --outptu json":                 "unknown flag --outptu; did you mean --output?",
		"fn list -o xml":                        "choose json, yaml or wide",
		"fn list hello":                         `unexpected argument "hello"`,
		"fn get hello":                          `unexpected argument "hello"`,
		"fn update --name a --onceonly false":   "--flag=false",
		"fn create --name a --deploy a.py b.py": "quote a glob",
		"fn create --name a --code a --code b":  "duplicate",
		"env create":                            "missing --name and --image",
		"env delete --name ''":                  "--name cannot be empty",
		"fn list --kube-context ''":             "--kube-context cannot be empty",
		"restore -f a --kube-context b":         "calls no server",
		"restore -f a --verify --data-dir b":    "leave out --data-dir",
		"fn test --name a --timeout soon":       "invalid duration",
	} {
		if status, stdout, stderr := run(t, line); status != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: exits %d, prints %q and %q", line, status, stdout, stderr)
		}
	}
}

func TestWhatIsMissingSaysSoAndStaysOutOfHelp(t *testing.T) {
	for _, line := range []string{
		"workflow list --all", "fn run-local --name a", "check --pre",
		"fn log --name a --alias prod", "fn log --version=2",
	} {
		if status, _, stderr := run(t, line); status != exitFailed || !strings.Contains(stderr, "not supported by this version") {
			t.Errorf("%s: exits %d with %q", line, status, stderr)
		}
	}
	for line, hidden := range map[string]string{"": "workflow", "fn": "run-local", "fn help log": "--alias"} {
		if _, help, _ := run(t, line); !strings.Contains(help, "USAGE") || strings.Contains(help, hidden) {
			t.Errorf("%q prints:\n%s", line, help)
		}
	}
}

func TestCompletionOffersVerbsAndFlags(t *testing.T) {
	for line, want := range map[string]string{"": "fn", "route": "create", "fn create --dep": "--deploy", "fn list --": "--namespace"} {
		_, offers, _ := run(t, line+" --generate-shell-completion")
		if !slices.ContainsFunc(strings.Split(offers, "\n"), func(offer string) bool { return strings.HasPrefix(offer, want+":") }) {
			t.Errorf("after %q, %s is not among:\n%s", line, want, offers)
		}
	}
	if _, offers, stderr := run(t, "fn create --code --generate-shell-completion"); offers+stderr != "" {
		t.Errorf("the shell should complete a file name, but is told %q", offers+stderr)
	}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		if _, script, _ := run(t, "completion "+shell); !strings.Contains(script, "--generate-shell-completion") {
			t.Errorf("the script for %s is %q", shell, script)
		}
	}
}
