package surface

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
)

// CommandFacts are what scripts rely on in a program: commands, flags, their other names, types and
// variables. Hidden flags count, but not the commands and flags that exist only to refuse.
func CommandFacts(root *cli.Command) []string { return commandFacts(root.Name, root) }

func commandFacts(path string, command *cli.Command) []string {
	facts := []string{path}
	if command.ArgsUsage != "" {
		facts = append(facts, path+" takes arguments")
	}
	for _, flag := range command.Flags {
		if _, refuses := flag.(*cli.GenericFlag); !refuses && !isHelp(flag) {
			facts = append(facts, flagFacts(path, flag)...)
		}
	}
	for _, verb := range command.VisibleCommands() {
		facts = append(facts, commandFacts(path+" "+verb.Name, verb)...)
		for _, alias := range verb.Aliases {
			facts = append(facts, fmt.Sprintf("%s %s means %s", path, alias, verb.Name))
		}
	}
	return facts
}

func flagFacts(path string, flag cli.Flag) []string {
	names := namesOf(flag)
	subject := path + " " + names[0]
	// The library's TypeName is the same for a list and one value, and for all sizes of number.
	value := reflect.ValueOf(flag).Elem().FieldByName("Value")
	facts := []string{fmt.Sprintf("%s is %s", subject, value.Type())}
	for _, alias := range names[1:] {
		facts = append(facts, fmt.Sprintf("%s %s means %s", path, alias, names[0]))
	}
	for _, variable := range flag.(cli.DocGenerationFlag).GetEnvVars() {
		facts = append(facts, subject+" reads "+variable)
	}
	if flag.(cli.RequiredFlag).IsRequired() {
		facts = append(facts, Demand(path, names[0]))
	}
	return facts
}

func isHelp(flag cli.Flag) bool { return flag.Names()[0] == "help" }

func namesOf(flag cli.Flag) (names []string) {
	for _, name := range flag.Names() {
		names = append(names, "--"[:min(len(name), 2)]+name)
	}
	return names
}

// FlagTable describes flags as help does.
func FlagTable(flags []cli.Flag) string {
	var rows [][]string
	for _, flag := range slices.DeleteFunc(slices.Clone(flags), isHelp) {
		documented, names := flag.(cli.DocGenerationFlag), namesOf(flag)
		usage := documented.GetUsage()
		if parts := strings.Split(usage, "`"); len(parts) == 3 {
			names[0], usage = names[0]+" "+parts[1], strings.Join(parts, "")
		} else if documented.TakesValue() {
			names[0] += " " + strings.ToUpper(documented.TypeName())
		}
		meaning := Prose(usage)
		if flag.(cli.DocGenerationMultiValueFlag).IsMultiValueFlag() {
			meaning += " (repeatable)"
		}
		if variables := documented.GetEnvVars(); len(variables) > 0 {
			meaning += " (or set " + Code(variables...) + ")"
		}
		rows = append(rows, []string{Code(names...), meaning, defaultOf(flag)})
	}
	return Table([]string{"Flag", "Meaning", "Default"}, rows)
}

func defaultOf(flag cli.Flag) string {
	switch documented := flag.(cli.DocGenerationFlag); {
	case flag.(cli.RequiredFlag).IsRequired():
		return "**Required**"
	case documented.GetDefaultText() != "":
		return Prose(documented.GetDefaultText())
	case reflect.ValueOf(flag).Elem().FieldByName("Value").IsZero():
		return ""
	default:
		return Code(strings.Trim(documented.GetValue(), `"`))
	}
}
