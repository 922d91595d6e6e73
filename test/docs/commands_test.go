package docs

import (
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

var (
	// beforeProgram matches the words that may stand before the name of a command's program.
	beforeProgram = regexp.MustCompile(`^(\w+=.*|sudo|env|exec|nohup|time|if|then|else|while|until|do|!|\{)$`)
	helpSection   = regexp.MustCompile(`(?m)^[A-Z ]+:$`)
	// helpEntry matches the first column of a line of help: names, and what stands for a flag's value.
	helpEntry = regexp.MustCompile(`(?m)^ +(\S+(?: \S+)*)`)
)

func TestEveryCommandAndFlagExists(t *testing.T) {
	known, checked := manual{}, 0
	for _, p := range allPages(t) {
		for _, b := range p.blocks {
			for _, c := range b.commands() {
				words := ourCommand(c.words)
				if words == nil {
					continue
				}
				checked++
				if err := known.check(t, words); err != nil {
					t.Errorf("%s:%d: %v", p.path, c.line, err)
				}
			}
		}
	}
	if checked < 100 {
		t.Errorf("found only %d commands", checked)
	}
}

func TestUnknownCommandsAndFlagsAreFound(t *testing.T) {
	known := manual{}
	for line, want := range map[string]string{
		"A=b bin/fission -n team fn dlq list --limit=0 -o wide": "<nil>",
		"fission fn test --name --async -b --text":              "<nil>",
		"fission init python hello":                             "<nil>",
		"fission help fn create":                                "<nil>",
		"fission-bundle --router $others --data-dir data":       "<nil>",
		"sudo fission funktion list":                            "fission has no command funktion",
		"fission fn dlq lost":                                   "fission fn dlq has no command lost",
		"fission fn test --async --nam a":                       "fission fn test has no flag --nam",
		"fission fn list --name=a":                              "fission fn list has no flag --name",
		"./fission-bundle --router --routerPort 1":              "fission-bundle has no flag --routerPort",
	} {
		testkit.Same(t, line, fmt.Sprint(known.check(t, ourCommand(strings.Fields(line)))), want)
	}
}

// ourCommand returns a command's words from the name of one of our programs on, or nil if it runs another.
func ourCommand(words []string) []string {
	at := slices.IndexFunc(words, func(word string) bool { return !beforeProgram.MatchString(word) })
	if at < 0 || !slices.Contains([]string{"fission", "fission-bundle"}, path.Base(words[at])) {
		return nil
	}
	return append([]string{path.Base(words[at])}, words[at+1:]...)
}

// manual holds what the programs' help says, by command. Only help is run, never a page's command.
type manual map[string]usage

type usage struct {
	verbs []string
	// takesValue has every flag, with its dashes.
	takesValue map[string]bool
}

func (m manual) check(t *testing.T, words []string) error {
	command := words[0]
	for i := 1; i < len(words); i++ {
		help := m.usage(t, command)
		flag, _, joined := strings.Cut(words[i], "=")
		switch takesValue, isFlag := help.takesValue[flag]; {
		case isFlag && takesValue && !joined:
			i++
		case isFlag, words[i] == "help", strings.ContainsAny(words[i][:1], "$<>"):
		case strings.HasPrefix(flag, "-") && flag != "-":
			return fmt.Errorf("%s has no flag %s", command, flag)
		case slices.Contains(help.verbs, words[i]):
			command += " " + words[i]
		case len(help.verbs) > 0:
			return fmt.Errorf("%s has no command %s", command, words[i])
		}
	}
	return nil
}

func (m manual) usage(t *testing.T, command string) usage {
	if known, read := m[command]; read {
		return known
	}
	words := strings.Fields(command)
	help, err := exec.Command(filepath.Join(bin, words[0]), append(words[1:], "--help")...).Output()
	testkit.Must(t, err)
	found, sections := usage{takesValue: map[string]bool{}}, helpSection.Split(string(help), -1)[1:]
	for i, title := range helpSection.FindAllString(string(help), -1) {
		for _, entry := range helpEntry.FindAllStringSubmatch(sections[i], -1) {
			names := strings.Fields(strings.ReplaceAll(entry[1], ",", " "))
			if title == "COMMANDS:" {
				found.verbs = append(found.verbs, names...)
			} else if strings.HasSuffix(title, "OPTIONS:") {
				flags := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name[0] != '-' })
				for _, flag := range flags {
					found.takesValue[flag] = len(flags) < len(names)
				}
			}
		}
	}
	m[command] = found
	return found
}
