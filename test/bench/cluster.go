package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/test/internal/cluster"
)

// podSettle lets the node finish what it does after a pod is ready.
const podSettle = time.Second

// onACluster measures the chart's default layout. The cold start's floor still runs on this machine.
func onACluster(dir string) (results []result, err error) {
	p, err := cluster.Install(dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Wipe(), p.Uninstall()) }()
	cold, err := coldStartOnCluster(&p.Client, dir, func() error { return awaitSettledPods(p) })
	if err != nil {
		return nil, err
	}
	memory, err := sidecarMemory(p)
	if err != nil {
		return nil, err
	}
	share, err := throughputKept(p, dir)
	if err != nil {
		return nil, err
	}
	supply, err := podSupply(p, dir)
	if err != nil {
		return nil, err
	}
	applies, err := applyCostOnCluster(&p.Client, dir)
	return slices.Concat(cold, []result{memory, share}, supply, applies), err
}

// throughputKept calls a runtime that does nothing through the router, and at its pod's address.
func throughputKept(p *cluster.Platform, dir string) (result, error) {
	code := filepath.Join(dir, "nothing")
	if err := os.WriteFile(code, []byte("unused"), 0o600); err != nil {
		return result{}, err
	}
	for _, args := range [][]string{
		{"env", "create", "--name", "plain", "--image", p.Image("plain-env"), "--version", "1"},
		{"fn", "create", "--name", "nothing", "--env", "plain", "--code", code, "--requestsperpod", "1000", "--concurrency", "1"},
		{"route", "create", "--name", "nothing", "--function", "nothing", "--prefix", "/nothing"},
	} {
		if _, err := p.Fission(args...); err != nil {
			return result{}, err
		}
	}
	routed := usualLoad(p.Router + "/nothing/hello")
	if _, err := routed.checkReply(); err != nil {
		return result{}, err
	}
	if err := awaitSettledPods(p); err != nil {
		return result{}, err
	}
	address, err := p.Kubectl("get", "pods", "-l", "functionName=nothing", "-o", "jsonpath={.items[0].status.podIP}")
	if err != nil {
		return result{}, err
	}
	rates, err := ratesInTurn(5, 2, routed, usualLoad("http://"+net.JoinHostPort(address, "8888")+"/hello"))
	if err != nil {
		return result{}, err
	}
	return ratio("requests a second through the router, over direct", rates[0], rates[1], atLeast(0.3), ""), nil
}

// awaitSettledPods waits until the pool is full, and no function pod is starting.
func awaitSettledPods(p *cluster.Platform) error {
	if err := awaitFullPool(&p.Client); err != nil {
		return err
	}
	_, err := p.Kubectl("wait", "pods", "-l", kube.ManagedByLabel+"="+kube.ManagedBy, "--for", "condition=Ready", "--timeout", "1m")
	time.Sleep(podSettle)
	return err
}

// sidecarMemory is the kubelet's figure for the first function's fetcher, which has long been idle.
func sidecarMemory(p *cluster.Platform) (result, error) {
	where, err := p.Kubectl("get", "pods", "-l", "functionName=cold-node-0", "-o", "jsonpath={.items[0].spec.nodeName} {.items[0].metadata.name}")
	if err != nil {
		return result{}, err
	}
	node, name, _ := strings.Cut(where, " ")
	text, err := p.Kubectl("get", "--raw", "/api/v1/nodes/"+node+"/proxy/stats/summary?only_cpu_and_memory=true")
	if err != nil {
		return result{}, err
	}
	var summary struct {
		Pods []struct {
			PodRef     struct{ Name string }
			Containers []struct {
				Name   string
				Memory struct{ RSSBytes, WorkingSetBytes float64 }
			}
		}
	}
	if err := json.Unmarshal([]byte(text), &summary); err != nil {
		return result{}, err
	}
	for _, pod := range summary.Pods {
		for _, container := range pod.Containers {
			if memory := container.Memory; pod.PodRef.Name == name && container.Name == "fetcher" && memory.RSSBytes > 0 {
				return result{name: "fetcher sidecar, resident MiB", figure: memory.RSSBytes / mebibyte,
					detail: fmt.Sprintf("without the program's shared pages; its working set is %.1f MiB", memory.WorkingSetBytes/mebibyte)}, nil
			}
		}
	}
	return result{}, fmt.Errorf("the kubelet reports no memory for the fetcher of pod %s", name)
}
