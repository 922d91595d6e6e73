package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/fission-bundle/test/internal/cluster"
)

const podStarts = 20

// podSupply calls more functions at once than the pool has pods for. Its figures have no floor, and
// are for working out a large cluster's limits.
func podSupply(p *cluster.Platform, dir string) ([]result, error) {
	node := nodeDialect()
	code, err := node.writeFunction(dir)
	if err != nil {
		return nil, err
	}
	urls := make([]string, podStarts)
	for i := range urls {
		if urls[i], err = node.deployToFullPool(&p.Client, fmt.Sprint("supplied-", i), "--code", code); err != nil {
			return nil, err
		}
	}
	before, err := poolManagerSeconds(p)
	if err != nil {
		return nil, err
	}
	var callers errgroup.Group
	began := time.Now()
	for _, url := range urls {
		callers.Go(func() error {
			_, err := timeHello(url)
			return err
		})
	}
	if err := errors.Join(callers.Wait(), awaitFullPool(&p.Client)); err != nil {
		return nil, err
	}
	took := time.Since(began)
	if err := awaitSettledPods(p); err != nil {
		return nil, err
	}
	after, err := poolManagerSeconds(p)
	return []result{
		{name: "pods started a second", figure: podStarts / took.Seconds(), detail: fmt.Sprintf("%d in %s", podStarts, rounded(took))},
		{name: "pool manager's processor ms for a cold start and its refill", figure: (after - before) * 1000 / podStarts},
	}, err
}

// poolManagerSeconds is the processor time that it has used.
func poolManagerSeconds(p *cluster.Platform) (float64, error) {
	pod, err := p.Kubectl("get", "pods", "-n", cluster.Namespace, "-l", "app.kubernetes.io/component=poolmgr", "-o", "jsonpath={.items[0].metadata.name}")
	if err != nil {
		return 0, err
	}
	metrics, err := p.Kubectl("get", "--raw", "/api/v1/namespaces/"+cluster.Namespace+"/pods/"+pod+":8881/proxy/metrics")
	match := regexp.MustCompile(`\nprocess_cpu_seconds_total (\S+)`).FindStringSubmatch(metrics)
	if match == nil {
		return 0, errors.Join(err, errors.New("the pool manager's metrics lack its processor time"))
	}
	return strconv.ParseFloat(match[1], 64)
}
