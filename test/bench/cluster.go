package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/test/internal/cluster"
)

// podSettle lets the node finish what it does after a pod is ready.
const podSettle = time.Second

// onACluster is coldStart and applyCost with the chart's default layout. The floor still runs on this machine.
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
	applies, err := applyCostOnCluster(&p.Client, dir)
	return append(append(cold, memory), applies...), err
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
	const mebibyte = 1 << 20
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
