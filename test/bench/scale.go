package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/test/internal/harness"
	"example.com/fission-bundle/types"
)

const (
	smallEstate, largeEstate = 10, 10_000
	// flat is how much slower many functions may make anything.
	flat = 1.3
)

// estate is a platform on which each function has a package and a route of its own.
type estate struct {
	platform
	dataDir   string
	functions int
}

// estates are the small one and the large one.
type estates [2]*estate

// scale compares a platform that has many functions with one that has few.
func scale(dir string) (results []result, err error) {
	var both estates
	for i, functions := range []int{smallEstate, largeEstate} {
		name := fmt.Sprint("scale-", functions)
		e := &estate{dataDir: filepath.Join(dir, name), functions: functions}
		if e.platform, err = startPlatform(dir, name, "() => "+answer); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, e.Stop()) }()
		if err := e.populate(); err != nil {
			return nil, err
		}
		both[i] = e
	}
	for _, measure := range []func() ([]result, error){both.memory, both.coldStart, both.warmLatency, both.routeCreation, both.update, both.restart} {
		more, err := measure()
		if err != nil {
			return nil, err
		}
		results = append(results, more...)
	}
	return results, nil
}

// populate returns once all of the functions and routes are live.
func (e *estate) populate() error {
	apiserver, err := rest.New(e.APIServer, e.Token)
	if err != nil {
		return err
	}
	defer apiserver.Close()
	writers, ctx := errgroup.WithContext(context.Background())
	writers.SetLimit(8)
	for i := range e.functions {
		writers.Go(func() error { return addFunction(ctx, apiserver, e.function(i)) })
	}
	return writers.Wait()
}

func (e *estate) function(i int) string { return fmt.Sprint("function-", i) }

// sample names one of ten functions that are spread over the estate.
func (e *estate) sample(i int) string { return e.function(i % smallEstate * e.functions / smallEstate) }

// addFunction stores what "fission fn create --code --url" would.
func addFunction(ctx context.Context, apiserver *rest.Client, name string) (err error) {
	const namespace = metav1.NamespaceDefault
	resources, named := client.Over(apiserver), metav1.ObjectMeta{Namespace: namespace, Name: name}
	pkg, fn, route := &types.Package{ObjectMeta: named}, &types.Function{ObjectMeta: named}, &types.HTTPTrigger{ObjectMeta: named}
	pkg.Spec.Environment = types.EnvironmentReference{Namespace: namespace, Name: "node"}
	pkg.Spec.Deployment = types.Archive{Type: types.ArchiveLiteral, Literal: codeOf(name)}
	if pkg, err = resources.Packages(namespace).Create(ctx, pkg); err != nil {
		return err
	}
	fn.Spec.Environment, fn.Spec.InvokeStrategy.StrategyType = pkg.Spec.Environment, "execution"
	fn.Spec.Package.PackageRef = types.PackageRef{Namespace: namespace, Name: name, ResourceVersion: pkg.ResourceVersion}
	if _, err := resources.Functions(namespace).Create(ctx, fn); err != nil {
		return err
	}
	route.Spec.RelativeURL, route.Spec.Methods = "/"+name, []string{http.MethodGet}
	route.Spec.FunctionReference = types.FunctionReference{Type: types.ReferenceByName, Name: name}
	if _, err := resources.HTTPTriggers(namespace).Create(ctx, route); err != nil {
		return err
	}
	_, fnErr := apiserver.AwaitLive(ctx, kinds.Of[*types.Function](), namespace, name, time.Minute)
	_, routeErr := apiserver.AwaitLive(ctx, kinds.Of[*types.HTTPTrigger](), namespace, name, time.Minute)
	return errors.Join(fnErr, routeErr)
}

func codeOf(reply string) []byte {
	return fmt.Appendf(nil, "module.exports = () => ({ status: 200, body: %q })", reply)
}

// inTurn takes samples from each estate by turns, and compares them.
func (both estates) inTurn(name string, samples int, goal target, take func(e *estate, i int) (time.Duration, error)) ([]result, error) {
	var times [len(both)][]time.Duration
	for i := range samples {
		for turn := range both {
			which := (i + turn) % len(both) // Neither always goes first.
			took, err := take(both[which], i)
			if err != nil {
				return nil, fmt.Errorf("%s with %d functions: %w", name, both[which].functions, err)
			}
			times[which] = append(times[which], took)
		}
	}
	return []result{ratio(name+", 10,000 functions over 10", times[1], times[0], goal, "")}, nil
}

func (both estates) awaitQuiet() error {
	return errors.Join(awaitQuiet(both[0].Bundle), awaitQuiet(both[1].Bundle))
}

// coldStart is the first call of each sample.
func (both estates) coldStart() ([]result, error) {
	return both.inTurn("cold start", smallEstate, atMost(flat), func(e *estate, i int) (time.Duration, error) {
		if err := errors.Join(awaitFullPool(&both[0].Client), awaitFullPool(&both[1].Client)); err != nil {
			return 0, err
		}
		time.Sleep(settle)
		return e.timeCall(e.sample(i), e.sample(i))
	})
}

func (both estates) warmLatency() ([]result, error) {
	if err := both.awaitQuiet(); err != nil {
		return nil, err
	}
	return both.inTurn("warm latency", 3000, atMost(flat), func(e *estate, i int) (time.Duration, error) { return e.timeCall(e.sample(i), e.sample(i)) })
}

func (both estates) routeCreation() ([]result, error) {
	return both.inTurn("route create", 40, atMost(flat), func(e *estate, i int) (time.Duration, error) {
		path := fmt.Sprint("added-", i)
		took, _, err := timeCommand(e.Command("route", "create", "--name", path, "--url", "/"+path, "--function", e.sample(i)))
		if err == nil {
			_, err = e.timeCall(path, e.sample(i))
		}
		if err == nil {
			_, err = e.Fission("route", "delete", "--name", path)
		}
		return took, err
	})
}

func (both estates) update() ([]result, error) {
	return both.inTurn("fn update", smallEstate, target{}, func(e *estate, i int) (time.Duration, error) {
		err := errors.Join(os.WriteFile(e.code, codeOf("updated"), 0o600), awaitFullPool(&both[0].Client), awaitFullPool(&both[1].Client))
		if err != nil {
			return 0, err
		}
		took, _, err := timeCommand(e.Command("fn", "update", "--name", e.sample(i), "--code", e.code))
		if err == nil {
			_, err = e.timeCall(e.sample(i), "updated")
		}
		return took, err
	})
}

// timeCall times a request on a connection that is kept alive, and checks its answer.
func (e *estate) timeCall(path, want string) (time.Duration, error) {
	start := time.Now()
	reply, err := http.Get(e.Router + "/" + path)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err == nil && string(body) != want {
		err = fmt.Errorf("/%s answered %q", path, body)
	}
	return time.Since(start), err
}

func (both estates) memory() ([]result, error) { return both.idleCosts("") }

// restart measures platforms that have read their functions from disk.
func (both estates) restart() ([]result, error) {
	var took [len(both)]time.Duration
	for i, e := range both {
		if err := e.Stop(); err != nil {
			return nil, err
		}
		start := time.Now()
		again, err := harness.Start(e.Bin, e.dataDir)
		if err != nil {
			return nil, err
		}
		e.Bundle = again
		if _, err := e.timeCall(e.sample(1), "updated"); err != nil {
			return nil, err
		}
		took[i] = time.Since(start)
	}
	results, err := both.idleCosts(", after a restart")
	return append(results, ratio("launch to first reply, 10,000 functions over 10", took[1:], took[:1], target{}, "")), err
}

// idleCosts leaves the platforms alone, and compares their memory and the processor time that they have used meanwhile.
func (both estates) idleCosts(when string) ([]result, error) {
	if err := both.awaitQuiet(); err != nil {
		return nil, err
	}
	time.Sleep(idlePeriod)
	var now, peak [len(both)]float64
	var used [len(both)]time.Duration
	var readers errgroup.Group
	for i, e := range both {
		readers.Go(func() error {
			var failures [3]error
			used[i], failures[0] = processorTimeOver(2*time.Second, e.Process.Pid)
			now[i], failures[1] = memoryOf(e.Process.Pid, "VmRSS")
			peak[i], failures[2] = memoryOf(e.Process.Pid, "VmHWM")
			return errors.Join(failures[:]...)
		})
	}
	err := readers.Wait()
	each := func(mebibytes [len(both)]float64) float64 {
		return (mebibytes[1] - mebibytes[0]) * (1 << 20) / 1000 / (largeEstate - smallEstate)
	}
	return []result{{"resident KB more a function" + when, each(now), atMost(20), fmt.Sprintf(
		"%.0f MiB against %.0f; %.1f KB at the peak; idle for 2s, it used %v of processor time against %v", now[1], now[0], each(peak), used[1], used[0])}}, err
}
