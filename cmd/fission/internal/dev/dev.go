// Package dev is "fission dev", which serves a file or a directory and deploys each save.
package dev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/filewatch"
	"example.com/fission-bundle/cmd/fission/internal/project"
	"example.com/fission-bundle/internal/runner"
)

// Command returns the command.
func Command() command.Command {
	return command.Command{
		Names:     "dev",
		Summary:   "Serve a file or a directory, follow its log, and deploy each save, until Ctrl-C",
		Arguments: "[FILE|DIR]",
		Examples: []string{
			"fission dev hello.py",
			"fission dev shop --entrypoint cart.main --env-file shop/.env",
			"fission dev dist --runtime static --prefix / --port 3000",
		},
		Flags: []cli.Flag{
			command.Text("name", "the `NAME` of the function (default: the file's or the directory's)"),
			command.Text("runtime", "the `RUNTIME`: node, python, go, binary or static (default: inferred)"),
			command.Text("env", "run in this existing `ENVIRONMENT`, in place of one of its own"),
			command.Text("entrypoint entry", "the `ENTRYPOINT`, in the runtime's form (default: inferred)"),
			command.Text("buildcmd", "build each save with this `COMMAND`"),
			command.Repeated("exclude", "leave out what has a name, or a path in the directory, that matches this `GLOB`"),
			command.Text("prefix", "route this `PATH` and all below it (default: /NAME)"),
			command.Text("url", "route this `PATH` alone, which may hold {name} and {name:regexp}"),
			command.Switch("keepprefix", "show the function the whole path, prefix included"),
			command.Repeated("method", "route only this HTTP `METHOD`"),
			command.Repeated("env-var e", "set a variable, as `KEY=VALUE`"),
			command.Text("env-file", "take variables from this `FILE`, and follow its changes"),
			command.Repeated("secret", "an existing `SECRET` to deliver as files"),
			command.Repeated("configmap", "an existing `CONFIGMAP` to deliver as files"),
			command.Switch("private", "start a private platform even if one is running"),
			&cli.Uint16Flag{Name: "port", Usage: "the `PORT` of a private platform's URL, or a cluster's; 0 picks a free one", DefaultText: "8888 or 8889 if free"},
		},
		Offline: true,
		Run:     run,
	}
}

func run(ctx context.Context, call *command.Call) (err error) {
	if err := checkFlags(call); err != nil {
		return err
	}
	s := &session{Call: call, project: projectOf(call)}
	if err := s.project.Open(); err != nil && (!call.Flags.IsSet("env") || !errors.Is(err, project.ErrUnknownRuntime)) {
		return err
	}
	if _, err := s.draft(s.firstName()); err != nil {
		return err
	}
	ctx, release := outlastTerminal(ctx)
	defer release()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)

	if s.run, err = beginRun(call.Getenv); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.run.end()) }()
	private, err := s.connect(ctx, end)
	if err != nil {
		return err
	}
	if private != nil {
		defer private.stop()
	} else {
		defer func() { err = errors.Join(err, s.removeOwn(ctx)) }()
	}
	if err := s.adoptEnvironment(ctx); err != nil {
		return err
	}

	watcher, err := filewatch.New(filewatch.Options{Ignore: s.project.Ignores}, append([]string{s.project.Path}, s.project.Private...)...)
	if err != nil {
		return err
	}
	defer watcher.Close()
	// What is wrong before anything runs is more likely in the command than in the code.
	first := s.read(ctx)
	if first.err != nil {
		return first.err
	}
	if err := s.claim(ctx); err != nil {
		return err
	}
	if manifest := s.project.Manifest(); manifest != "" {
		call.Warnf("only %s is deployed; for the files beside it and what %s lists, run: fission dev %s",
			s.project.Path, filepath.Base(manifest), filepath.Dir(manifest))
	}
	return s.serve(ctx, watcher, first)
}

func checkFlags(call *command.Call) error {
	flags := call.Flags
	if flags.NArg() > 1 {
		return command.Usagef("unexpected argument %q; give one file, or the directory that holds them all", flags.Args().Get(1))
	}
	// A script's unset variable must not mean the default.
	if flags.Args().Present() && flags.Args().First() == "" {
		return command.Usagef("the name of the file or directory is empty")
	}
	for _, name := range []string{"name", "runtime", "env", "prefix", "url", "env-file", "buildcmd", "server", "kube-context"} {
		if flags.IsSet(name) && flags.String(name) == "" {
			return command.Usagef("--%s cannot be empty", name)
		}
	}
	for _, pair := range [][2]string{{"url", "prefix"}, {"url", "keepprefix"}, {"server", "kube-context"}, {"private", "server"}, {"private", "kube-context"}, {"private", "env"}} {
		if flags.IsSet(pair[0]) && flags.IsSet(pair[1]) {
			return command.Usagef("give either --%s or --%s", pair[0], pair[1])
		}
	}
	switch runtime := flags.String("runtime"); {
	case runtime != "" && runner.BuiltIn(runtime) == "":
		return command.Usagef("there is no runtime %q; give --runtime node, python, go, binary or static, or an environment with --env", runtime)
	case runtime == "static" && flags.IsSet("buildcmd") && !flags.IsSet("env"):
		return command.Usagef("the static runtime has no builder; for --buildcmd, give an environment that has one, with --env")
	}
	return nil
}

func projectOf(call *command.Call) *project.Project {
	flags := call.Flags
	return &project.Project{
		Path:         filepath.Clean(cmp.Or(flags.Args().First(), ".")),
		Runtime:      runner.BuiltIn(flags.String("runtime")),
		EntryPoint:   flags.String("entrypoint"),
		BuildCommand: flags.String("buildcmd"),
		Exclude:      flags.StringSlice("exclude"),
		Private:      slices.DeleteFunc([]string{flags.String("env-file")}, func(path string) bool { return path == "" }),
		Output:       filesAmong(call.Out, call.Err),
	}
}

// filesAmong describes those of the writers that are regular files.
func filesAmong(writers ...io.Writer) (files []fs.FileInfo) {
	for _, writer := range writers {
		if file, isFile := writer.(*os.File); isFile {
			if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
				files = append(files, info)
			}
		}
	}
	return files
}

// outlastTerminal lets the clean-up finish when the terminal closes, which may send SIGHUP more than
// once, and when the reader of the output has gone.
func outlastTerminal(ctx context.Context) (_ context.Context, release func()) {
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	stop := func() {}
	if !signal.Ignored(syscall.SIGHUP) { // As under nohup.
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	return ctx, func() {
		stop()
		signal.Stop(brokenPipes)
	}
}

// failure is the cause of a session's end that is not a signal.
type failure struct{ error }

func failuref(format string, args ...any) error { return failure{fmt.Errorf(format, args...)} }
