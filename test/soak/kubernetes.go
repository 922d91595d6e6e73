package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/test/internal/cluster"
	"example.com/fission-bundle/test/internal/harness"
)

// kubernetes is the chart on the throw-away cluster, whose node is this machine. Containers restart
// in their pods, and so keep their addresses.
type kubernetes struct {
	options
	*cluster.Platform
	// tool is the path of test/cluster/testcluster.
	tool string
	node string
	all  []process
	urls []string
	// pods has the pod of each process, as it was at first, and kills how often each was killed.
	pods  map[string]corev1.Pod
	kills map[string]int32
}

func startCluster(o options) (platform, error) {
	k := &kubernetes{options: o, tool: os.Getenv("FISSION_TEST_CLUSTER_TOOL"), pods: map[string]corev1.Pod{}, kills: map[string]int32{}}
	if k.tool == "" {
		return nil, errors.New("the soak breaks its cluster, so it runs only on the throw-away one; use 'test/cluster/run.sh soak'")
	}
	var err error
	if k.Platform, err = cluster.Install(o.bin, "timer.replicas=2", "shutdown.delaySeconds=0"); err != nil {
		return nil, err
	}
	if err = k.Wipe(); err == nil {
		err = k.locate()
	}
	if err != nil {
		return nil, errors.Join(err, k.Uninstall())
	}
	return k, nil
}

// locate has clients call pods directly, so that each request is known to need one router.
func (k *kubernetes) locate() error {
	pods, err := k.list("--namespace", cluster.Namespace, "--selector", "app.kubernetes.io/name=fission-bundle")
	const component = "app.kubernetes.io/component"
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	replicas := map[string]int{}
	for _, pod := range pods {
		role := pod.Labels[component]
		replicas[role]++
		p := process{name: fmt.Sprint(role, "-", replicas[role]), parts: []part{part(role)}, internal: portOf(pod, "internal")}
		switch role {
		case "router":
			p.parts, k.urls = []part{router(len(k.urls))}, append(k.urls, portOf(pod, "http"))
		case "apiserver":
			k.APIServer = portOf(pod, "api")
		}
		k.all, k.pods[p.name], k.node = append(k.all, p), pod, pod.Status.HostIP
	}
	return err
}

func portOf(pod corev1.Pod, name string) string {
	for _, port := range pod.Spec.Containers[0].Ports {
		if port.Name == name {
			return (&url.URL{Scheme: "http", Host: net.JoinHostPort(pod.Status.PodIP, fmt.Sprint(port.ContainerPort))}).String()
		}
	}
	return ""
}

func (k *kubernetes) list(args ...string) ([]corev1.Pod, error) {
	text, err := k.Kubectl(append([]string{"get", "pods", "--output", "json"}, args...)...)
	if err != nil {
		return nil, err
	}
	var list corev1.PodList
	err = json.Unmarshal([]byte(text), &list)
	return list.Items, err
}

func (k *kubernetes) client() *harness.Client { return &k.Client }
func (k *kubernetes) routers() []string       { return k.urls }
func (k *kubernetes) processes() []process    { return k.all }
func (k *kubernetes) host() string            { return k.node }

// containers has the state of each process's container.
func (k *kubernetes) containers() (map[string]corev1.ContainerStatus, error) {
	pods, err := k.list("--namespace", cluster.Namespace)
	states := map[string]corev1.ContainerStatus{}
	for name, first := range k.pods {
		if i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.UID == first.UID }); i >= 0 {
			states[name] = pods[i].Status.ContainerStatuses[0]
		} else if err == nil {
			err = fmt.Errorf("the pod %s has gone", first.Name)
		}
	}
	return states, err
}

// signalContainer finds the container's processes by their cgroup, which is named after it.
func signalContainer(container corev1.ContainerStatus, signal syscall.Signal) error {
	_, id, _ := strings.Cut(container.ContainerID, "://")
	for _, pid := range allProcesses() {
		groups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid)) // It may have ended.
		if id != "" && strings.Contains(string(groups), "/"+id+"\n") {
			return syscall.Kill(pid, signal)
		}
	}
	return fmt.Errorf("container %s (%s) has no process on this machine", container.Name, id)
}

func (k *kubernetes) signal(p process, signal syscall.Signal) error {
	states, err := k.containers()
	if err != nil {
		return err
	}
	return signalContainer(states[p.name], signal)
}

func (k *kubernetes) restart(ctx context.Context, victims ...process) error {
	before, err := k.containers()
	for _, p := range victims {
		if err == nil {
			k.kills[p.name]++
			k.saveLog(p)
		}
	}
	for _, p := range victims {
		if err == nil {
			err = signalContainer(before[p.name], syscall.SIGKILL)
		}
	}
	if err != nil {
		return err
	}
	// Until the kubelet has found a pod ready, its Service has no endpoint.
	return eventually(ctx, patience, func() error {
		now, err := k.containers()
		for _, p := range victims {
			if state := now[p.name]; err == nil && (state.ContainerID == before[p.name].ContainerID || !state.Ready) {
				err = fmt.Errorf("%s has not come back: %v", p.name, &state.State)
			}
		}
		return err
	})
}

// saveLog is for before a container ends, since the node keeps only the last one's.
func (k *kubernetes) saveLog(p process) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("TESTCLUSTER_DIR"), "log/pods/*_"+string(k.pods[p.name].UID), "*/*.log")) // The pattern is valid.
	for _, path := range paths {
		if text, err := os.ReadFile(path); err == nil {
			_ = os.WriteFile(filepath.Join(k.dir, p.name+"."+filepath.Base(path)), text, 0o600) // The run matters more than its logs.
		}
	}
}

func (k *kubernetes) killInstance(victim wire.Instance) error {
	pods, err := k.list("--field-selector", "metadata.name="+victim.Name)
	for _, pod := range pods {
		for _, container := range pod.Status.ContainerStatuses {
			if container.Name == environment {
				return signalContainer(container, syscall.SIGKILL)
			}
		}
	}
	return errors.Join(err, fmt.Errorf("instance %s has no pod", victim.Name))
}

func (k *kubernetes) control(args ...string) error {
	_, err := harness.Run(k.tool, args...)
	return err
}

func (k *kubernetes) cut(via int, silently bool) (mend func() error, err error) {
	rule := []string{"FORWARD", "--protocol", "tcp", "--jump", "DROP"}
	if !silently {
		rule = []string{"FORWARD", "--protocol", "tcp", "--jump", "REJECT", "--reject-with", "tcp-reset"}
	}
	near, far := k.pods[string(router(via))].Status.PodIP, k.pods["poolmgr-1"].Status.PodIP
	both := near + "," + far
	firewall := func(verb string) error {
		return k.control(slices.Concat([]string{"run", "iptables", "--wait", verb}, rule, []string{"--source", both, "--destination", both})...)
	}
	return func() error { return firewall("--delete") }, firewall("--insert")
}

func (k *kubernetes) restartAPIServer(ctx context.Context, downFor time.Duration) error {
	if err := k.control("apiserver", "kill"); err != nil {
		return err
	}
	pause(ctx, downFor)
	return k.control("apiserver", "start")
}

// reuseAddress waits for the pod of a killed instance to go, and has a new runtime listen at its address.
func (k *kubernetes) reuseAddress(ctx context.Context, gone wire.Instance) error {
	address, _, err := net.SplitHostPort(gone.Address)
	if err != nil {
		return err
	}
	return eventually(ctx, patience, func() error {
		pods, err := k.list()
		switch {
		case err != nil:
			return err
		case slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Name == gone.Name }):
			return fmt.Errorf("the pod %s has not gone", gone.Name)
		case slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Status.PodIP == "" }):
			return errors.New("a pod has no address yet")
		case !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Status.PodIP == address }):
			return errors.Join(fmt.Errorf("no pod has taken %s", address), k.control("next-address", address), k.replaceWarmPod())
		}
		conn, err := net.DialTimeout("tcp", gone.Address, time.Second)
		if err == nil {
			conn.Close()
		}
		return err
	})
}

// replaceWarmPod has the pool start another. An empty one is doing that already.
func (k *kubernetes) replaceWarmPod() error {
	warm, err := k.Instances("")
	if len(warm) == 0 {
		return err
	}
	return k.killInstance(warm[len(warm)-1])
}

func (k *kubernetes) leftovers() map[check][]string {
	found := map[check][]string{noPods: nil, noFiles: nil}
	pods, err := k.list()
	if err != nil {
		found[noPods] = []string{err.Error()}
	}
	for _, pod := range pods {
		found[noPods] = append(found[noPods], pod.Name)
	}
	found[noFiles], _ = filepath.Glob(filepath.Join(os.Getenv("TESTCLUSTER_DIR"), "volumes/*/archives/incoming/*")) // The pattern is valid.
	return found
}

func (k *kubernetes) stop() error {
	states, err := k.containers()
	for _, p := range k.all {
		k.saveLog(p)
		if state := states[p.name]; state.RestartCount > k.pods[p.name].Status.ContainerStatuses[0].RestartCount+k.kills[p.name] {
			err = errors.Join(err, fmt.Errorf("%s was killed %d times, and has restarted %d times", p.name, k.kills[p.name], state.RestartCount))
		}
	}
	return errors.Join(err, k.Wipe(), k.Uninstall())
}
