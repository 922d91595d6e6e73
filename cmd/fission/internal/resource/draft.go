package resource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"

	"github.com/urfave/cli/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/server"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/internal/store/rest"
)

var errNoPlatform = errors.New("with --spec or --dry, no platform is asked")

// SpecDirFlag names the spec directory.
func SpecDirFlag() cli.Flag {
	return command.Text("specdir", "the spec `DIRECTORY` (default: "+specdir.DefaultPath+")")
}

// OfflineNamespace is the namespace of a call that connects to nothing.
func OfflineNamespace(call *command.Call) string {
	return cmp.Or(call.Flags.String("namespace"), call.Getenv("FISSION_DEFAULT_NAMESPACE"), metav1.NamespaceDefault)
}

// Drafts reports whether a call has [SpecFlags], and gives any. It is then for [Draft] to run.
func Drafts(call *command.Call) bool {
	return call.Flags.Bool("spec") || call.Flags.Bool("dry") || call.Flags.Value("spec") != nil && call.Flags.IsSet("specdir")
}

type draftKey struct{}

// DraftOf returns the draft that a command is writing to, or nil if it is writing to a platform.
func DraftOf(ctx context.Context) *specdir.Draft {
	draft, _ := ctx.Value(draftKey{}).(*specdir.Draft)
	return draft
}

// Draft runs a command with the spec directory in the place of the platform's resources, and then
// saves or prints what it wrote. The command ends where it would wait for its writes to go live.
func Draft(ctx context.Context, call *command.Call, run func(context.Context, *command.Call) error) error {
	dry := call.Flags.Bool("dry")
	switch {
	case !dry && !call.Flags.Bool("spec"):
		return command.Usagef("--specdir needs --spec or --dry")
	case call.Flags.Bool("wait"):
		return command.Usagef("with --spec or --dry there is nothing to wait for; give --wait to 'fission spec apply'")
	}
	call.Namespace = OfflineNamespace(call)
	draft, err := openDraft(call, dry)
	if err != nil {
		return err
	}
	absent := rest.Direct("platform", nil)
	absent.DialWith(func(context.Context) (net.Conn, error) { return nil, errNoPlatform })
	call.Server = &server.Server{Resources: client.Over(draft), Platform: absent}
	out := call.Out
	call.Out = io.Discard // Nothing is "created" yet.
	err = run(context.WithValue(ctx, draftKey{}, draft), call)
	if call.Out = out; err != nil && (!errors.Is(err, errNoPlatform) || len(draft.Changed()) == 0) {
		return err
	}
	if !dry {
		return save(call, draft)
	}
	fmt.Fprint(out, draft.Show())
	if slices.ContainsFunc(draft.Changed(), isSecret) {
		call.Warnf("a secret's values are never printed, so each is null here; --spec writes them to a file")
	}
	return nil
}

func isSecret(key specdir.Key) bool { return key.Kind.Name == "Secret" }

func openDraft(call *command.Call, dry bool) (*specdir.Draft, error) {
	options := specdir.Options{Path: cmp.Or(call.Flags.String("specdir"), specdir.DefaultPath), Namespace: call.Namespace}
	draft := specdir.EmptyDraft(options)
	if _, err := os.Stat(options.Path); err == nil || !dry {
		dir, err := specdir.Load(options)
		if err != nil {
			return nil, err
		}
		// Other faults are no obstacle, and the command may be the one that corrects them.
		if !dry && (!dir.Complete() || dir.Deployment.File == "") {
			return nil, dir.Problems.Err()
		}
		draft = dir.Draft()
	}
	draft.NamesNamespace, draft.Redeclares = call.Flags.IsSet("namespace"), dry
	return draft, nil
}

func save(call *command.Call, draft *specdir.Draft) error {
	saved, err := draft.Save()
	for _, one := range saved {
		fmt.Fprintf(call.Out, "Saved %s '%s' to %s\n", one.Kind.Noun, one.Name, one.File)
		if isSecret(one.Key) {
			call.Warnf("%s has the secret's values in plain text; only you can read it, and it should stay out of version control", one.File)
		}
	}
	return err
}
