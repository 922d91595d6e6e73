package buildstate

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/fission-bundle/types"
)

// shellSyntax is what Fission's builders refuse in a command.
const shellSyntax = ";|&`$()<>\n"

// Command returns the program that builds a package, and its arguments.
func Command(pkg *types.Package, env *types.Environment) ([]string, error) {
	return Split(cmp.Or(strings.TrimSpace(pkg.Spec.BuildCommand), env.Spec.Builder.Command))
}

// Split returns the words of a build command, or of the default one.
func Split(line string) ([]string, error) {
	line = cmp.Or(strings.TrimSpace(line), "/build")
	if i := strings.IndexAny(line, shellSyntax); i >= 0 {
		return nil, fmt.Errorf("the build command %q has %q in it, but no shell runs it; put it in a script, and give --buildcmd ./build.sh",
			line, line[i:i+1])
	}
	return strings.Fields(line), nil
}

// Obstacle says what a person must see to before a package can be built, or is nil. The environment
// is nil if it does not exist.
func Obstacle(pkg *types.Package, env *types.Environment) error {
	name := pkg.Spec.Environment.Name
	if err := checkFormat(pkg); err != nil {
		return err
	} else if invalid := pkg.Validate().ToAggregate(); invalid != nil {
		return fmt.Errorf("the package is invalid: %w", invalid)
	} else if env == nil {
		return fmt.Errorf("environment %q does not exist in namespace %q; create it with: fission env create --name %s --image IMAGE --builder IMAGE",
			name, pkg.Namespace, name)
	}
	switch invalid := env.Validate().ToAggregate(); {
	case invalid != nil:
		return fmt.Errorf("environment %q is invalid: %w", name, invalid)
	case env.Spec.Version == 1:
		return fmt.Errorf("environment %q is of version 1, which has no builds; move the package to one of a later version", name)
	case env.Spec.Builder.Image == "":
		return fmt.Errorf("environment %q has no builder; give it one with: fission env update --name %s --builder IMAGE", name, name)
	}
	return nil
}
