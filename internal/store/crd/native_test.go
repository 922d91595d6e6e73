//go:build cluster

package crd_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/store/crd"
	"example.com/fission-bundle/internal/store/crd/crdtest"
	"example.com/fission-bundle/internal/testkit"
)

func TestThePlatformsOwnSecretIsOutOfReach(t *testing.T) {
	cluster, ctx := crdtest.Start(t), t.Context()
	secrets := client.Over(crd.New(cluster.Cluster, nil)).Secrets(crdtest.Namespace).WithValues()
	changes, err := secrets.Watch(ctx, metav1.ListOptions{})
	testkit.Must(t, err)
	defer changes.Stop()
	for _, name := range []string{kube.CredentialsSecret, "other"} {
		cluster.Kubectl(t, "", "create", "secret", "generic", name, "-n", crdtest.Namespace, "--from-literal", "token=x")
	}
	testkit.Same(t, "the first event", (<-changes.ResultChan()).Object.(*corev1.Secret).Name, "other")
	listed, err := secrets.List(ctx, metav1.ListOptions{})
	testkit.Must(t, err)
	testkit.Same(t, "secrets listed", len(listed.Items), 1)

	own := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: kube.CredentialsSecret}}
	_, getting := secrets.Get(ctx, own.Name)
	_, creating := secrets.Create(ctx, own)
	_, updating := secrets.Update(ctx, own)
	for verb, err := range map[string]error{
		"Get": getting, "Create": creating, "Update": updating, "Delete": secrets.Delete(ctx, own.Name, metav1.Preconditions{}),
	} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("%s: got %v", verb, err)
		}
	}
}
