package packages

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/archive"
	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/types"
)

// CodeFlags are the flags that say what a package holds.
func CodeFlags() []cli.Flag {
	code := command.Text("code", "the `FILE` or URL to run, stored as it is")
	code.OnlyOnce = true
	return []cli.Flag{
		code,
		&cli.StringFlag{Name: "package", Hidden: true, OnlyOnce: true}, // The first CLI's other name for --code.
		command.Repeated("deployarchive deploy", "files to zip and run, as a quoted `GLOB`; or one zip, or its URL"),
		command.Repeated("sourcearchive source src", "files to zip and build, as a quoted `GLOB`; or one zip, or its URL"),
		command.Text("buildcmd", "the `COMMAND` that builds the source, in place of the environment's"),
		command.Text("deploychecksum", "the `SHA256` that the code or the deployment archive must have"),
		command.Text("srcchecksum", "the `SHA256` that the source archive must have"),
		command.Switch("insecure", "store a URL without downloading it for a checksum"),
		command.Text("oci", "the `IMAGE` that holds the code"),
	}
}

// Code is what CodeFlags ask for. A part that they do not name is nil.
type Code struct {
	source, deployment *types.Archive
	buildCommand       *string
}

// ReadCode reads the files that CodeFlags name, and uploads an archive that is too large for a package.
func ReadCode(ctx context.Context, call *command.Call) (code Code, err error) {
	flags := call.Flags
	source := archive.Input{Paths: flags.StringSlice("src"), Checksum: flags.String("srcchecksum"), Unverified: flags.Bool("insecure")}
	deployment := archive.Input{Checksum: flags.String("deploychecksum"), Unverified: source.Unverified}
	deploymentFlag, err := chooseDeploymentFlag(call)
	switch {
	case err != nil:
		return code, err
	case deploymentFlag == "deploy":
		deployment.Paths = flags.StringSlice(deploymentFlag)
	case deploymentFlag == "code", deploymentFlag == "package":
		deployment.Paths, deployment.Verbatim = []string{flags.String(deploymentFlag)}, true
	}
	if code.source, err = read(ctx, call, "src", "srcchecksum", source); err != nil {
		return code, err
	}
	if code.deployment, err = read(ctx, call, deploymentFlag, "deploychecksum", deployment); err != nil {
		return code, err
	}
	if deploymentFlag == "oci" {
		code.deployment = &types.Archive{Type: types.ArchiveOCI, OCI: &types.OCIArchive{Image: flags.String("oci")}}
	}
	if flags.IsSet("buildcmd") {
		code.buildCommand = new(flags.String("buildcmd"))
	}
	if source.Unverified && !source.Remote() && !deployment.Remote() {
		call.Warnf("--insecure has no effect, since no archive is a URL")
	}
	return code, nil
}

// chooseDeploymentFlag returns the one flag that says what to run, or nothing if none does.
func chooseDeploymentFlag(call *command.Call) (chosen string, err error) {
	for _, flag := range []string{"code", "package", "deploy", "oci"} {
		switch {
		case !call.Flags.IsSet(flag):
		case chosen != "":
			return "", command.Usagef("--%s and --%s both say what to run; give one of them", chosen, flag)
		case call.Flags.Value(flag) == "":
			return "", command.Usagef("--%s cannot be empty", flag)
		default:
			chosen = flag
		}
	}
	return chosen, nil
}

func read(ctx context.Context, call *command.Call, flag, checksumFlag string, input archive.Input) (*types.Archive, error) {
	if len(input.Paths) == 0 {
		if input.Checksum != "" {
			return nil, command.Usagef("--%s needs the file or URL that it is the checksum of", checksumFlag)
		}
		return nil, nil
	}
	made, err := makeArchive(ctx, call, input)
	switch {
	case flag == "package" && errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("--package takes a file, as --code does: %w; a stored package is named by --pkg", err)
	case err != nil:
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	return &made, nil
}

// makeArchive uploads nothing for a spec directory, which names the files in place of holding them.
func makeArchive(ctx context.Context, call *command.Call, input archive.Input) (types.Archive, error) {
	draft := resource.DraftOf(ctx)
	switch {
	case draft == nil || input.Remote():
		return archive.StoreOf(call).Make(ctx, input)
	case input.Checksum != "":
		return types.Archive{}, command.Usagef("in specs, only a URL has a checksum, since files are read anew at each apply")
	}
	if _, err := archive.Preview(ctx, input); err != nil {
		return types.Archive{}, err
	}
	return draft.Upload(input.Paths)
}

// HasArchive reports whether there is enough for a new package.
func (c Code) HasArchive() bool { return c.source != nil || c.deployment != nil }

// Empty reports whether the code would change nothing in a package.
func (c Code) Empty() bool { return c == Code{} }

func (c Code) applyTo(spec *types.PackageSpec) {
	if c.source != nil {
		spec.Source = *c.source
	}
	if c.deployment != nil {
		spec.Deployment = *c.deployment
	}
	if c.buildCommand != nil {
		spec.BuildCommand = *c.buildCommand
	}
}
