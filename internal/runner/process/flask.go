package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sandbox"
	"example.com/fission-bundle/types"
)

// FlaskVersion is what is installed for an interpreter that has none.
const FlaskVersion = "3.1.3"

const (
	installTimeout = 5 * time.Minute
	// The pause after an install that failed doubles between these two.
	firstPause, longestPause = time.Minute, time.Hour
)

// flaskSupply gets Flask for a Python that lacks it, as a cluster pulls an image.
type flaskSupply struct {
	*host
	inBackground func(func(context.Context))
	begin        sync.Once
	// arrived is closed once new runtimes have Flask, and firstTry when the first attempt is over.
	arrived, firstTry chan struct{}

	mu sync.Mutex
	// dir holds our own copy, if one is needed and is there.
	dir string
	// lack is why there is no Flask. It is nil if there is, or nobody has asked.
	lack *metav1.Condition
}

func newFlaskSupply(h *host, inBackground func(func(context.Context))) *flaskSupply {
	return &flaskSupply{host: h, inBackground: inBackground, arrived: make(chan struct{}), firstTry: make(chan struct{})}
}

// ensure starts the install, if one is needed. It does not wait.
func (f *flaskSupply) ensure(python installation) {
	f.begin.Do(func() {
		if f.adopt(python) {
			return
		}
		f.setLack(types.ReasonInstalling, fmt.Sprintf("%s has no Flask, so version %s is being installed into the data directory; "+
			"functions that import it will wait for that", python.Path, FlaskVersion))
		f.inBackground(func(ctx context.Context) { f.persist(ctx, python) })
	})
}

// home has the interpreter's version in it, since a library that Flask needs is compiled.
func (f *flaskSupply) home(python installation) string {
	version := numbers(python.Version)
	return filepath.Join(f.Cache, fmt.Sprintf("flask-%s-python-%d.%d", FlaskVersion, version[0], version[1]))
}

// adopt reports whether there is a Flask, and if so puts it to use.
func (f *flaskSupply) adopt(python installation) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !python.HasFlask {
		if _, err := os.Stat(f.home(python)); err != nil {
			return false
		}
		f.dir = f.home(python)
	}
	f.lack = nil
	close(f.arrived)
	return true
}

func (f *flaskSupply) setLack(reason, message string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lack = &metav1.Condition{Type: types.ConditionFlaskAvailable, Status: metav1.ConditionFalse, Reason: reason, Message: message}
}

// persist tries until there is a Flask, be it one that the operator has installed meanwhile.
func (f *flaskSupply) persist(ctx context.Context, python installation) {
	defer f.CaveatsChanged()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := f.install(ctx, python)
		if ctx.Err() != nil || f.adopt(python) {
			return
		}
		f.setLack(types.ReasonInstallFailed, fmt.Sprintf("Flask could not be installed (%v), so only functions that do not import it run; "+
			"install it for %s, as with 'apt install python3-flask', or start fission-bundle with PIP_FIND_LINKS naming a directory of its wheels",
			err, python.Path))
		if pause == firstPause {
			f.Log.Warn("cannot install Flask; Python functions that import it will not load", "error", err)
			close(f.firstTry)
		}
		f.CaveatsChanged()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		f.tools["python"].forget()
		if now, err := f.tools["python"].find(ctx); err == nil {
			if python = now; f.adopt(python) {
				return
			}
		}
	}
}

func (f *flaskSupply) install(ctx context.Context, python installation) error {
	ctx, cancel := context.WithTimeoutCause(ctx, installTimeout, fmt.Errorf("pip did not finish within %v", installTimeout))
	defer cancel()
	dir := filepath.Join(f.scratch.dir, "flask-install")
	defer func() { _ = datadir.RemoveTree(dir) }() // The next start of the bundle removes what is left.
	spec, err := f.newWorkSpec(dir)
	if err != nil {
		return err
	}
	target, err := f.mountOwn(spec, dir, "flask")
	if err != nil {
		return err
	}
	f.equip(spec, python)
	var output bytes.Buffer
	spec.Output, spec.Command = &output, []string{python.Path, "-m", "pip", "install", "--quiet", "--no-input", "--no-cache-dir",
		"--disable-pip-version-check", "--retries=1", "--timeout=15", "--only-binary=:all:", "--target", target, "flask==" + FlaskVersion}
	if err := f.run(ctx, spec); err != nil {
		return explainPip(err, strings.ToValidUTF8(output.String(), ""))
	}
	installed := filepath.Join(dir, "flask")
	if err := errors.Join(syncFiles(installed), os.MkdirAll(f.Cache, 0o700)); err != nil {
		return err
	}
	return os.Rename(installed, f.home(python))
}

// syncFiles is for a tree that is written only once, so that a loss of power leaves no file in it empty.
func syncFiles(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	})
}

func explainPip(err error, output string) error {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	switch {
	case strings.Contains(output, "No module named pip"):
		return errors.New("the interpreter has no pip")
	case strings.Contains(output, "Retrying"):
		return errors.New("pip cannot reach the package index")
	}
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "ERROR: ") }); i >= 0 {
		return fmt.Errorf("pip: %.200s", strings.TrimPrefix(lines[i], "ERROR: "))
	}
	return fmt.Errorf("pip: %w: %.200s", err, lines[len(lines)-1])
}

// provide gives a runtime our copy, if it needs that. It reports whether the runtime will have Flask.
func (f *flaskSupply) provide(spec *sandbox.Spec) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.dir != "" {
		path := append(filepath.SplitList(lookUp(spec.Variables, "PYTHONPATH")), f.mount(spec, sandbox.Mount{From: f.dir, At: platformDir + "/flask"}))
		spec.Variables = append(spec.Variables, "PYTHONPATH="+strings.Join(path, ":"))
	}
	return f.lack == nil
}

func (f *flaskSupply) hasArrived() bool {
	select {
	case <-f.arrived:
		return true
	default:
		return false
	}
}

// await is for a load that has failed for want of Flask. If that arrives, another runtime should try.
func (f *flaskSupply) await(ctx context.Context, failure error) error {
	select {
	case <-f.arrived:
	case <-f.firstTry:
	case <-ctx.Done():
	}
	if caveats := f.caveats(); caveats != nil {
		return fmt.Errorf("%w\n%s", failure, caveats[0].Message)
	}
	return runner.ErrAlreadyDead
}

func (f *flaskSupply) caveats() []metav1.Condition {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lack == nil {
		return nil
	}
	return []metav1.Condition{*f.lack}
}
