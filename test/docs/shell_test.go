package docs

import (
	"regexp"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

var (
	shellToken = regexp.MustCompile(`\\\n|#.*|\$\(|[\n;&|()]|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$[^(\s]|[^\s;&|()'"\\$])+`)
	hereMarker = regexp.MustCompile(`^<<-?['"]?(\w+)`)
)

// simpleCommand is a command's words as they are written, with their quotes.
type simpleCommand struct {
	line  int
	words []string
}

// commands splits a block of shell into its simple commands. A transcript has them after its prompts.
func (b block) commands() []simpleCommand {
	switch b.language {
	case "sh", "bash":
		return splitScript(b.text, b.line)
	case "console":
		lines, continued := strings.Split(b.text, "\n"), false
		for i, line := range lines {
			typed, prompted := strings.CutPrefix(line, "$ ")
			if !prompted && !continued {
				typed = ""
			}
			lines[i], continued = typed, strings.HasSuffix(typed, `\`)
		}
		return splitScript(strings.Join(lines, "\n"), b.line)
	}
	return nil
}

func splitScript(script string, firstLine int) (commands []simpleCommand) {
	var hereEnd string
	for at, between := 0, true; ; {
		found := shellToken.FindStringIndex(script[at:])
		if found == nil {
			return commands
		}
		token := script[at+found[0] : at+found[1]]
		line := firstLine + strings.Count(script[:at+found[0]], "\n")
		at += found[1]
		switch {
		case token == "\\\n", token[0] == '#':
		case token == "\n" && hereEnd != "":
			_, rest, _ := strings.Cut(script[at-1:], "\n"+hereEnd+"\n")
			at, between, hereEnd = len(script)-len(rest), true, ""
		case token == "$(", strings.Contains("\n;&|()", token):
			between = true
		case hereMarker.MatchString(token):
			hereEnd = hereMarker.FindStringSubmatch(token)[1]
		case between:
			commands, between = append(commands, simpleCommand{line, []string{token}}), false
		default:
			last := &commands[len(commands)-1]
			last.words = append(last.words, token)
		}
	}
}

func TestBlocksAreSplitIntoCommands(t *testing.T) {
	p, _ := parsePage("a.md", "```sh\n"+
		"id=$(one --a 'b; c' \\\n  --d \"e \\\" | f\") # not 'this\n"+
		"cat <<'END' | two &\nnor ' this\nEND\nthree a#b $c\n"+
		"```\n```console\n$ four \\\n  --e\nits output\n```\n```js\nfive()\n```\n")
	var got []string
	var lines []int
	for _, b := range p.blocks {
		for _, c := range b.commands() {
			got, lines = append(got, strings.Join(c.words, ",")), append(lines, c.line)
		}
	}
	testkit.Same(t, "commands", got, []string{"id=", `one,--a,'b; c',--d,"e \" | f"`, "cat", "two", "three,a#b,$c", "four,--e"})
	testkit.Same(t, "lines", lines, []int{2, 2, 4, 4, 7, 10})
}
