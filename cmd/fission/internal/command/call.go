package command

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/urfave/cli/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/server"
)

// Host is all that the CLI takes from its process, besides arguments and files.
type Host struct {
	Out, Err io.Writer
	// Terminal says that a person is reading Err.
	Terminal bool
	Getenv   func(string) string
	// Environ lists the variables, for the programs that a command starts.
	Environ func() []string
	// Patience is how long to wait for a bundle on this machine that may be starting.
	Patience time.Duration
}

// Call is one run of a command.
type Call struct {
	Host
	// Server and Namespace are unset until Connect has succeeded.
	*server.Server
	Namespace string
	// Flags holds the parsed command line.
	Flags *cli.Command

	warned []string
}

// GlobalFlags are the flags that every command takes, before or after its verb.
func GlobalFlags() []cli.Flag {
	return []cli.Flag{
		Text("namespace n", "the `NAMESPACE` to work in (default: $FISSION_DEFAULT_NAMESPACE, else the kube context's, else default)"),
		Text("server", "the apiserver's `URL`, with its token in $FISSION_TOKEN (default: $FISSION_URL)"),
		Text("ca-file", "trust the authorities in this `FILE` at an https URL (default: $FISSION_CA_FILE, else the system's)"),
		Text("kube-context", "use the cluster of this `CONTEXT` (default: $FISSION_KUBE_CONTEXT, else this machine's fission-bundle, else the current context)"),
		&cli.IntFlag{
			Name: "verbosity", Aliases: []string{"v"}, Value: 1, DefaultText: "1",
			Usage: "`LEVEL` 0 hides warnings, and 2 also says which server is used",
		},
	}
}

// NewCall returns the call that a parsed command line describes.
func NewCall(host Host, flags *cli.Command) *Call { return &Call{Host: host, Flags: flags} }

// Connect chooses the server and the namespace. It sends nothing to the server, but may ask a
// cluster where that is.
func (c *Call) Connect(ctx context.Context) (err error) {
	choice := server.Choice{URL: c.Flags.String("server"), KubeContext: c.Flags.String("kube-context"), CAFile: c.CAFile(), Patience: c.Patience}
	if c.Flags.IsSet("kube-context") && choice.KubeContext == "" { // A script's unset variable must not mean the current context.
		return Usagef("--kube-context cannot be empty")
	}
	if c.Server, err = server.Find(ctx, choice, c.Getenv); err != nil {
		return err
	}
	c.Namespace = cmp.Or(c.Flags.String("namespace"), c.Getenv("FISSION_DEFAULT_NAMESPACE"), c.ContextNamespace, metav1.NamespaceDefault)
	if choice.KubeContext != "" && c.ContextNamespace == "" {
		c.Warnf("--kube-context has no effect, since %s names a server", c.Origin)
	}
	if c.Flags.IsSet("ca-file") && !c.ByURL {
		c.Warnf("--ca-file has no effect, since %s says which server to trust", c.Origin)
	}
	if c.Surprise != "" { // At every verbosity, since the cluster may be a live one.
		fmt.Fprintln(c.Err, "Warning:", c.Surprise)
	}
	if c.Flags.Int("verbosity") >= 2 {
		fmt.Fprintf(c.Err, "Using %s (from %s), namespace %s\n", c.Location, c.Origin, c.Namespace)
	}
	return nil
}

// CAFile has the authorities to trust, or is empty for the system's.
func (c *Call) CAFile() string { return cmp.Or(c.Flags.String("ca-file"), c.Getenv("FISSION_CA_FILE")) }

// Name is the value of --name.
func (c *Call) Name() string { return c.Flags.String("name") }

// Meta is the metadata of a new object.
func (c *Call) Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: c.Namespace}
}

// Gives reports whether the command line sets any of the flags.
func (c *Call) Gives(flags ...cli.Flag) bool {
	return slices.ContainsFunc(flags, func(flag cli.Flag) bool { return c.Flags.IsSet(flag.Names()[0]) })
}

// Warnf tells of something that does not stop the command. It says each thing once, since an
// update that meets a conflict goes through its steps again.
func (c *Call) Warnf(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	if c.Flags.Int("verbosity") >= 1 && !slices.Contains(c.warned, warning) {
		c.warned = append(c.warned, warning)
		fmt.Fprintln(c.Err, "Warning:", warning)
	}
}

// Hintf says something of use to a person, and nothing to a script.
func (c *Call) Hintf(format string, args ...any) {
	if c.Terminal && c.Flags.Int("verbosity") >= 1 {
		fmt.Fprintf(c.Err, format+"\n", args...)
	}
}
