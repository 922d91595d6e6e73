package surface

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/internal/testkit"
)

func TestRecordingOnlyAdds(t *testing.T) {
	file := filepath.Join(t.TempDir(), "baseline.txt")
	for _, step := range []struct {
		facts                   string
		record                  bool
		broken, added, recorded string
	}{
		{facts: "b,a,a requires x", record: true, recorded: "a,a requires x,b,"},
		{facts: "a,b,c", added: "c", recorded: "a,a requires x,b,"},
		{facts: "a,c", record: true, broken: "gone: b", added: "c", recorded: "a,a requires x,b,"},
		{facts: "a,b,b requires y", record: true, broken: "new demand: b requires y", recorded: "a,a requires x,b,"},
		{facts: "a,b,c,c requires z", record: true, recorded: "a,a requires x,b,c,c requires z,"},
	} {
		broken, added, err := check(file, strings.Split(step.facts, ","), step.record)
		testkit.Must(t, err)
		text, err := os.ReadFile(file)
		testkit.Must(t, err)
		testkit.Same(t, "breaks, additions and the file after "+step.facts,
			[]string{strings.Join(broken, ","), strings.Join(added, ","), strings.ReplaceAll(string(text), "\n", ",")},
			[]string{step.broken, step.added, step.recorded})
	}
}

func TestBreaksOfCommandsAreNoticed(t *testing.T) {
	facts := func(change func(verb *cli.Command, tag *cli.StringSliceFlag)) []string {
		tag := &cli.StringSliceFlag{Name: "tag", Aliases: []string{"t"}, Sources: cli.EnvVars("TAG")}
		verb := &cli.Command{Name: "list", Aliases: []string{"ls"}, ArgsUsage: "FILE", Flags: []cli.Flag{tag}}
		change(verb, tag)
		return CommandFacts(&cli.Command{Name: "p", Commands: []*cli.Command{verb}})
	}
	recorded := facts(func(*cli.Command, *cli.StringSliceFlag) {})
	for want, change := range map[string]func(*cli.Command, *cli.StringSliceFlag){
		"gone: p list":                      func(verb *cli.Command, _ *cli.StringSliceFlag) { verb.Name = "show" },
		"gone: p ls means list":             func(verb *cli.Command, _ *cli.StringSliceFlag) { verb.Aliases = nil },
		"gone: p list takes arguments":      func(verb *cli.Command, _ *cli.StringSliceFlag) { verb.ArgsUsage = "" },
		"gone: p list --tag is []string":    func(verb *cli.Command, _ *cli.StringSliceFlag) { verb.Flags[0] = &cli.StringFlag{Name: "tag"} },
		"gone: p list -t means --tag":       func(_ *cli.Command, tag *cli.StringSliceFlag) { tag.Aliases = nil },
		"gone: p list --tag reads TAG":      func(_ *cli.Command, tag *cli.StringSliceFlag) { tag.Sources = cli.EnvVars("TAGS") },
		"new demand: p list requires --tag": func(_ *cli.Command, tag *cli.StringSliceFlag) { tag.Required = true },
	} {
		if broken, _ := Compare(recorded, facts(change)); !holds(sorted(broken), want) {
			t.Errorf("got the breaks %q, want %q among them", broken, want)
		}
	}
	broken, _ := Compare(recorded, facts(func(verb *cli.Command, tag *cli.StringSliceFlag) {
		tag.Hidden, tag.Usage, verb.Flags = true, "reworded", append(verb.Flags, &cli.BoolFlag{Name: "all"})
	}))
	testkit.Same(t, "breaks from harmless changes", broken, nil)
}
