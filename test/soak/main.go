// Soak keeps a platform at work while it breaks its parts, and checks that all that the platform
// acknowledged has held. See docs/soak.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"example.com/fission-bundle/test/internal/harness"
)

// longestRun bounds the soak's own records, which are in memory.
const longestRun = 6 * time.Hour

// options say what to run.
type options struct {
	seed     uint64
	duration time.Duration
	// bin holds the programs, and dir the platform's data and logs.
	bin, dir string
	log      *log.Logger
}

func main() {
	seed := flag.Uint64("seed", 1, "chooses the faults, their order, and what the clients do")
	duration := flag.Duration("duration", 5*time.Minute, "how long to make faults for; each kind is made at least once")
	onCluster := flag.Bool("cluster", false, "soak the chart on the test cluster; run it with test/cluster/run.sh soak")
	only := flag.String("layout", "", "without a cluster, only one of: together (one process), apart (a process for each role)")
	flag.Parse()
	layouts, err := chooseLayouts(*onCluster, *only)
	switch {
	case err != nil:
	case flag.NArg() > 0:
		err = fmt.Errorf("there is no argument %q; see -help", flag.Arg(0))
	case *duration <= 0 || *duration > longestRun:
		err = fmt.Errorf("-duration must be above 0 and at most %v", longestRun)
	case runtime.GOOS != "linux":
		err = errors.New("it needs Linux, whose /proc shows what is left over")
	default:
		err = soakAll(layouts, options{seed: *seed, duration: *duration / time.Duration(len(layouts)), log: log.New(os.Stdout, "", log.Ltime)})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

// layout is a way to run the roles.
type layout struct {
	name  string
	start func(options) (platform, error)
}

func chooseLayouts(onCluster bool, only string) ([]layout, error) {
	together, apart := layout{"together", startTogether}, layout{"apart", startApart}
	switch {
	case onCluster && only != "":
		return nil, errors.New("-layout is for one machine; leave it out with -cluster")
	case onCluster:
		return []layout{{"cluster", startCluster}}, nil
	case only == "":
		return []layout{together, apart}, nil
	case only == together.name:
		return []layout{together}, nil
	case only == apart.name:
		return []layout{apart}, nil
	}
	return nil, fmt.Errorf("there is no layout %q; choose together or apart", only)
}

func soakAll(layouts []layout, o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if o.bin, err = os.MkdirTemp("", "fission-soak-bin-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(o.bin)) }()
	if err := harness.Build(o.bin, false); err != nil {
		return err
	}
	for _, l := range layouts {
		if ctx.Err() == nil {
			err = errors.Join(err, l.soak(ctx, o))
		}
	}
	return err
}

// soak keeps the platform's files only if it fails.
func (l layout) soak(ctx context.Context, o options) (err error) {
	if o.dir, err = os.MkdirTemp("", "fission-soak-"); err != nil {
		return err
	}
	o.log.Printf("layout %s, seed %d, for %v", l.name, o.seed, o.duration)
	p, err := l.start(o)
	if err == nil {
		err = run(ctx, p, o)
	}
	if err != nil {
		return fmt.Errorf("layout %s, seed %d: %w\nthe platform's logs are in %s", l.name, o.seed, err, o.dir)
	}
	return os.RemoveAll(o.dir)
}
