package alias

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/versiontext"
)

func settings() setting.Table[alias] {
	return slices.Concat(targetSettings(), weightSettings(), setting.Metadata[alias]())
}

func updateSettings() setting.Table[alias] {
	return append(settings(), setting.Switch("clear-weight", "send all calls to the first version", func(a alias, on bool) {
		if on {
			a.Spec.Weight, a.Spec.SecondaryVersion = nil, ""
		}
	}))
}

func targetSettings() setting.Table[alias] {
	return setting.Table[alias]{
		setting.Parsed("version", "the `VERSION` to call, such as 3", func(a alias, text string) (err error) {
			a.Spec.PackageDigest = ""
			a.Spec.Version, err = versions.FullName(a.Spec.FunctionName, text)
			return err
		}),
		setting.Text("package-digest", "call the newest version whose code has this SHA-256 `DIGEST`", func(a alias, digest string) {
			a.Spec.Version, a.Spec.PackageDigest = "", "sha256:"+strings.TrimPrefix(strings.ToLower(digest), "sha256:")
		}),
	}
}

func weightSettings() setting.Table[alias] {
	return setting.Table[alias]{
		setting.Parsed("weight", "the `PERCENT` of calls for that version", func(a alias, text string) error {
			weight, err := strconv.Atoi(strings.TrimSuffix(text, "%"))
			if err != nil || weight < 0 || weight > 100 {
				return fmt.Errorf("%q is not a whole number from 0 to 100", text)
			}
			a.Spec.Weight = &weight
			return nil
		}),
		setting.Parsed("secondary-version", "the `VERSION` for the rest of the calls", func(a alias, text string) (err error) {
			a.Spec.SecondaryVersion, err = versions.FullName(a.Spec.FunctionName, text)
			return err
		}),
	}
}

func configure(call *command.Call, table setting.Table[alias], a alias) error {
	switch {
	case call.Flags.IsSet("version") && call.Flags.IsSet("package-digest"):
		return command.Usagef("give --version or --package-digest, not both")
	case call.Flags.Bool("clear-weight") && call.Gives(weightSettings().Flags()...):
		return command.Usagef("--clear-weight ends the split; leave out --weight and --secondary-version")
	}
	if err := table.Apply(call, a); err != nil {
		return err
	}
	switch spec := &a.Spec; {
	case (spec.Weight == nil) != (spec.SecondaryVersion == ""):
		return command.Usagef("a split needs both --weight, the percentage of calls for the first version, and --secondary-version, which gets the rest")
	case spec.Version != "" && spec.Version == spec.SecondaryVersion:
		return command.Usagef("%s cannot be both the first version and the second; to send it all calls, give no weight, or on update --clear-weight",
			versiontext.Short(spec.Version))
	}
	return resource.Validate(a)
}
