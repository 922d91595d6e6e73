package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/fission-bundle/test/internal/harness"
)

const (
	fewFunctions, manyFunctions = 100, 1000
	applyTarget                 = 12
	applyRounds                 = 3
)

// declaredFunction is a function with its own file, package and route.
const declaredFunction = `{kind: ArchiveUploadSpec, name: NAME, include: [NAME.js]}
---
{kind: Package, metadata: {name: NAME}, spec: {environment: {name: node}, deployment: {url: 'archive://NAME'}}}
---
{kind: Function, metadata: {name: NAME}, spec: {environment: {name: node}, package: {packageref: {name: NAME}}}}
---
{kind: HTTPTrigger, metadata: {name: NAME}, spec: {relativeurl: /NAME, methods: [GET], functionref: {name: NAME}}}
`

// applyCost compares applying many functions with applying few: to an empty platform, and again with
// nothing to do.
func applyCost(dir string) ([]result, error) {
	return compareApplies(applyRounds, func(name string, functions int) (taken []time.Duration, err error) {
		p, err := startPlatform(dir, name, "")
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, p.Stop()) }()
		return timeApplies(&p.Client, filepath.Join(dir, name+"-project"), functions)
	})
}

// applyCostOnCluster needs an environment named node.
func applyCostOnCluster(p *harness.Client, dir string) ([]result, error) {
	return compareApplies(1, func(name string, functions int) ([]time.Duration, error) {
		project := filepath.Join(dir, name+"-project")
		taken, err := timeApplies(p, project, functions)
		if err == nil {
			_, err = p.Fission("spec", "destroy", "--specdir", filepath.Join(project, "specs"))
		}
		return taken, err
	})
}

func compareApplies(rounds int, apply func(name string, functions int) ([]time.Duration, error)) (results []result, err error) {
	passes := []string{"spec apply", "second spec apply"}
	times := map[int][][]time.Duration{fewFunctions: make([][]time.Duration, len(passes)), manyFunctions: make([][]time.Duration, len(passes))}
	for round := range rounds {
		for _, functions := range []int{fewFunctions, manyFunctions} {
			taken, err := apply(fmt.Sprintf("specs-%d-%d", functions, round), functions)
			if err != nil {
				return nil, err
			}
			for i := range passes {
				times[functions][i] = append(times[functions][i], taken[i])
			}
		}
	}
	for i, pass := range passes {
		results = append(results, ratio(pass+", 1,000 functions with routes / 100", times[manyFunctions][i], times[fewFunctions][i],
			atMost(applyTarget), fmt.Sprintf("medians of %d", rounds)))
	}
	return results, nil
}

func timeApplies(p *harness.Client, project string, functions int) (taken []time.Duration, err error) {
	specs := filepath.Join(project, "specs")
	if _, err := p.Fission("spec", "init", "--specdir", specs); err != nil {
		return nil, err
	}
	var last string
	for i := range functions {
		last = fmt.Sprint("f", i)
		if err := errors.Join(
			os.WriteFile(filepath.Join(project, last+".js"), fmt.Appendf(nil, "module.exports = () => ({ status: 200, body: %q })", last), 0o600),
			os.WriteFile(filepath.Join(specs, last+".yaml"), []byte(strings.ReplaceAll(declaredFunction, "NAME", last)), 0o600),
		); err != nil {
			return nil, err
		}
	}
	for _, want := range []string{fmt.Sprint(functions, " HTTPTriggers created"), "Everything up to date."} {
		start := time.Now()
		said, err := p.Fission("spec", "apply", "--specdir", specs)
		if taken = append(taken, time.Since(start)); err != nil {
			return nil, err
		} else if !strings.Contains(said, want) {
			return nil, fmt.Errorf("spec apply did not say %q, but: %.200s", want, said)
		}
		if err := answersWithName(p, last); err != nil {
			return nil, err
		}
	}
	return taken, nil
}

func answersWithName(platform *harness.Client, name string) error {
	reply, err := http.Get(platform.Router + "/" + name)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if body, err := io.ReadAll(reply.Body); err != nil || string(body) != name {
		return errors.Join(fmt.Errorf("after spec apply, /%s answers %s: %.200s", name, reply.Status, body), err)
	}
	return nil
}
