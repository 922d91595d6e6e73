package apiserver

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/go-chi/chi/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/version"
	"example.com/fission-bundle/internal/wire"
)

func (s *server) info(w http.ResponseWriter, _ *http.Request) error {
	return httpapi.WriteJSON(w, http.StatusOK, wire.ServerInfo{Message: "Fission API", Version: version.String(), RouterURL: s.RouterURL})
}

func (s *server) probeStore(ctx context.Context) error {
	// A list needs no namespace, and "default" may not be served.
	if _, err := s.Client.Environments("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=probe"}); err != nil {
		return httpapi.Unavailablef("the store does not answer: %v", err)
	}
	return nil
}

func (s *server) ready(w http.ResponseWriter, r *http.Request) error {
	select {
	case <-s.Stopping:
		return httpapi.Unavailablef("the apiserver is stopping")
	default:
	}
	if err := s.probeStore(r.Context()); err != nil {
		return err
	}
	fmt.Fprintln(w, "ok")
	return nil
}

func (s *server) checks(w http.ResponseWriter, r *http.Request) error {
	parts := []func(context.Context) []wire.Check{s.storeChecks, s.archiveChecks, s.brokerChecks, s.logChecks, s.poolManagerChecks, s.triggerChecks}
	checks := make([][]wire.Check, len(parts))
	var asking sync.WaitGroup // Each part that is away takes seconds to say so.
	for i, part := range parts {
		asking.Go(func() { checks[i] = part(r.Context()) })
	}
	asking.Wait()
	return httpapi.WriteJSON(w, http.StatusOK, slices.Concat(checks...))
}

func (s *server) storeChecks(ctx context.Context) []wire.Check {
	if err := s.probeStore(ctx); err != nil {
		return []wire.Check{{Name: "store", Detail: err.Error()}}
	}
	if s.DataDir != "" && datadir.LacksRoom(s.DataDir) {
		return []wire.Check{{Name: "store", Detail: "the disk of " + s.DataDir + " is full; make room there, and it goes on by itself"}}
	}
	return []wire.Check{{Name: "store", Healthy: true}}
}

func (s *server) brokerChecks(ctx context.Context) []wire.Check {
	if s.CheckBroker == nil {
		return nil
	}
	return []wire.Check{s.CheckBroker(ctx)}
}

func (s *server) poolManagerChecks(ctx context.Context) []wire.Check {
	checks, err := s.PoolManager.Checks(ctx)
	if err != nil {
		return []wire.Check{{Name: "poolmgr", Detail: err.Error()}}
	}
	return checks
}

func (s *server) instances(w http.ResponseWriter, r *http.Request) error {
	instances, err := s.PoolManager.Instances(r.Context(), wire.ParseInstanceFilter(r.URL.Query()))
	if err != nil {
		return httpapi.Unavailablef("%v", err)
	}
	return httpapi.WriteJSON(w, http.StatusOK, instances)
}

func (s *server) functionPods(w http.ResponseWriter, r *http.Request) error {
	namespace := cmp.Or(r.URL.Query().Get("functionNamespace"), namespaceOf(r))
	return s.writePods(w, r, wire.InstanceFilter{Namespace: namespace, Function: chi.URLParam(r, "name")})
}

func (s *server) environmentPods(w http.ResponseWriter, r *http.Request) error {
	namespace := cmp.Or(r.URL.Query().Get("environmentNamespace"), namespaceOf(r))
	return s.writePods(w, r, wire.InstanceFilter{Namespace: namespace, Environment: chi.URLParam(r, "name")})
}

// writePods shows instances as the pods that Fission's clients expect.
func (s *server) writePods(w http.ResponseWriter, r *http.Request, filter wire.InstanceFilter) error {
	instances, err := s.PoolManager.Instances(r.Context(), filter)
	if err != nil {
		return httpapi.Unavailablef("%v", err)
	}
	pods := make([]corev1.Pod, len(instances))
	for i, instance := range instances {
		pods[i].ObjectMeta = metav1.ObjectMeta{
			Name: instance.Name, Namespace: instance.Namespace, CreationTimestamp: metav1.NewTime(instance.Started),
			Labels: map[string]string{"environmentName": instance.Environment},
		}
		if instance.Function != "" {
			pods[i].Labels["functionName"] = instance.Function
		}
		pods[i].Status = corev1.PodStatus{Phase: corev1.PodRunning, Reason: string(instance.State)}
	}
	return httpapi.WriteJSON(w, http.StatusOK, pods)
}
