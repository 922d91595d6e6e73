package client_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

type values = map[string][]byte

func secret(name string, data values) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}
}

// lend creates an object for the length of the test. A cluster has others of its kind, which must stay.
func lend[T types.Object](t *testing.T, in client.Collection[T], object T) T {
	t.Helper()
	created := create(t, in, object)
	t.Cleanup(func() { _ = in.Delete(context.Background(), object.GetName(), metav1.Preconditions{}) }) // The test may have.
	return created
}

func concealedValues(t *testing.T, s subject) {
	secrets, only := s.Secrets("team"), metav1.ListOptions{FieldSelector: "metadata.name=db.main"}
	sent := secret("db.main", values{"binary": {0, 0xff}, "empty": {}, "text": []byte("overruled")})
	sent.StringData = map[string]string{"text": "hunter2"}
	sent.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: "hunter2"}
	before, keys := sent.DeepCopy(), values{"binary": nil, "empty": nil, "text": nil}
	testkit.Same(t, "the result of a write", lend(t, secrets.WithValues(), sent).Data, keys)
	testkit.Same(t, "its argument", sent, before)

	for _, c := range []struct {
		from client.Collection[*corev1.Secret]
		want values
	}{{secrets, keys}, {secrets.WithValues(), values{"binary": {0, 0xff}, "empty": {}, "text": []byte("hunter2")}}} {
		got := get(t, c.from, "db.main")
		testkit.Same(t, "data", got.Data, c.want)
		testkit.Same(t, "the rest", fmt.Sprint(got.APIVersion, got.Kind, got.Type, got.StringData, got.Annotations), "v1SecretOpaquemap[] map[]")
		testkit.Same(t, "list", list(t, c.from, only).Items, []*corev1.Secret{got})
		w, err := c.from.Watch(t.Context(), only)
		testkit.Must(t, err)
		event, _ := next(t, w)
		w.Stop()
		testkit.Same(t, "event", event.Object.(*corev1.Secret), got)
	}
}

func keptValues(t *testing.T, s subject) {
	secrets := s.Secrets("team")
	created := lend(t, secrets, secret("db", values{"kept": []byte("1"), "blank": {}, "changed": []byte("2"), "removed": []byte("3")}))
	w, err := secrets.Watch(t.Context(), metav1.ListOptions{ResourceVersion: list(t, secrets, metav1.ListOptions{}).ResourceVersion})
	testkit.Must(t, err)
	defer w.Stop()
	testkit.Same(t, "after no change", update(t, secrets, created, func(*corev1.Secret) {}), created)
	updated := update(t, secrets, created, func(edited *corev1.Secret) {
		edited.Data["changed"] = []byte{}
		delete(edited.Data, "removed")
	})
	testkit.Same(t, "stored", get(t, secrets.WithValues(), "db").Data, values{"kept": []byte("1"), "blank": {}, "changed": {}})
	event, _ := next(t, w)
	testkit.Same(t, "event", event.Object.(*corev1.Secret), updated)
	refused(t, "a stale update", errorOf(secrets.Update(t.Context(), created)), metav1.StatusReasonConflict)

	updated.Name, updated.ResourceVersion = "copy", ""
	refused(t, "a copy without the values", errorOf(secrets.Create(t.Context(), updated)), metav1.StatusReasonInvalid)
}

func nativeLifeCycle(t *testing.T, s subject) {
	ctx, maps := t.Context(), s.ConfigMaps("team")
	sent := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "shop", Generation: 4},
		Data:       map[string]string{"page": strings.Repeat("<", 400<<10)}, BinaryData: values{"logo": {0xff}},
	}
	created := lend(t, maps, sent)
	testkit.Same(t, "read back", get(t, maps, "shop"), created)
	refused(t, "second creation", errorOf(maps.Create(ctx, sent)), metav1.StatusReasonAlreadyExists)
	refused(t, "UpdateStatus", errorOf(maps.UpdateStatus(ctx, created)), metav1.StatusReasonBadRequest)
	refused(t, "a secret of its name", errorOf(s.Secrets("team").Get(ctx, "shop")), metav1.StatusReasonNotFound)

	updated := update(t, maps, sent, func(edited *corev1.ConfigMap) { edited.Data["page"] = "new" })
	testkit.Same(t, "updated", fmt.Sprint(updated.Data, updated.BinaryData, updated.Generation, updated.UID == created.UID), "map[page:new] map[logo:[255]] 0 true")
	refused(t, "a stale deletion", maps.Delete(ctx, "shop", metav1.Preconditions{ResourceVersion: &created.ResourceVersion}), metav1.StatusReasonConflict)
	remove(t, maps, "shop")
	refused(t, "Update", errorOf(maps.Update(ctx, sent)), metav1.StatusReasonNotFound)
}

func nativeValidation(t *testing.T, s subject) {
	ctx, secrets, value := t.Context(), s.Secrets("team"), []byte("hunter2")
	invalid := func(err error, phrase string) {
		t.Helper()
		if refused(t, phrase, err, metav1.StatusReasonInvalid); !strings.Contains(fmt.Sprint(err), phrase) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("got error %.300v, want one with %q and no value", err, phrase)
		}
	}
	for phrase, bad := range map[string]*corev1.Secret{
		"metadata.name":   secret("No", values{"k": value}),
		`"../k"`:          secret("db", values{"../k": value}),
		"1 MiB":           secret("db", values{"a": value, "b": bytes.Repeat(value, 1<<20/len(value))}),
		"tls.key":         {ObjectMeta: metav1.ObjectMeta{Name: "db"}, Type: corev1.SecretTypeTLS, Data: values{"tls.crt": value}},
		"service-account": {ObjectMeta: metav1.ObjectMeta{Name: "db"}, Type: corev1.SecretTypeServiceAccountToken},
	} {
		invalid(errorOf(secrets.Create(ctx, bad)), phrase)
	}
	twice := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Data: map[string]string{"k": ""}, BinaryData: values{"k": {}}}
	invalid(errorOf(s.ConfigMaps("team").Create(ctx, twice)), "Duplicate")

	full := secret("fixed", values{"k": make([]byte, 1<<20)})
	full.Immutable = new(true)
	fixed := update(t, secrets, lend(t, secrets, full), func(edited *corev1.Secret) { edited.Labels = map[string]string{"tier": "web"} })
	for phrase, edit := range map[string]func(*corev1.Secret){
		"immutable": func(edited *corev1.Secret) { edited.Data["k"] = value },
		"delete it": func(edited *corev1.Secret) { edited.Immutable = nil },
		"type":      func(edited *corev1.Secret) { edited.Type = "other" },
	} {
		edited := fixed.DeepCopy()
		edit(edited)
		invalid(errorOf(secrets.Update(ctx, edited)), phrase)
	}
}
