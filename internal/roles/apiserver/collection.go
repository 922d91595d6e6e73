package apiserver

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// collection serves the resources of one kind.
type collection[T types.Object] struct {
	*server
	kind kinds.Kind
	// reveals is set where the values of secrets are given out.
	reveals bool
}

func mount[T types.Object](s *server, api chi.Router) {
	c := collection[T]{server: s, kind: kinds.Of[T]()}
	one := c.kind.Path + "/{name}"
	api.Get(c.kind.Path, s.handle(c.list))
	api.Post(c.kind.Path, s.handle(c.create))
	api.Get(one, s.handle(c.get))
	api.Put(one, s.handle(c.update))
	api.Delete(one, s.handle(c.delete))
	api.Put(one+"/status", s.handle(c.updateStatus))
	api.Get(one+"/live", s.handle(c.awaitLive))
}

// mountSecretValues adds the only routes whose replies have the values of secrets.
func mountSecretValues(s *server, api chi.Router) {
	c := collection[*corev1.Secret]{server: s, kind: kinds.Of[*corev1.Secret]().Revealing(), reveals: true}
	api.Get(c.kind.Path, s.handle(c.list))
	api.Get(c.kind.Path+"/{name}", s.handle(c.get))
}

// in is the collection of the request's namespace. With none, lists cover all and the rest use "default".
func (c collection[T]) in(r *http.Request) client.Collection[T] {
	objects := client.Of[T](c.Client, r.URL.Query().Get("namespace"))
	if c.reveals {
		return objects.WithValues()
	}
	return objects
}

func namespaceOf(r *http.Request) string {
	return cmp.Or(r.URL.Query().Get("namespace"), metav1.NamespaceDefault)
}

func (c collection[T]) list(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	options := metav1.ListOptions{LabelSelector: query.Get("labelSelector"), FieldSelector: query.Get("fieldSelector")}
	if watch := query.Get("watch"); watch == "true" || watch == "1" {
		options.ResourceVersion = query.Get("resourceVersion")
		return c.watch(w, r, options)
	}
	list, err := c.in(r).List(r.Context(), options)
	if err != nil {
		return err
	}
	w.Header().Set(wire.HeaderResourceVersion, list.ResourceVersion)
	return httpapi.WriteJSON(w, http.StatusOK, list.Items)
}

func (c collection[T]) get(w http.ResponseWriter, r *http.Request) error {
	object, err := c.in(r).Get(r.Context(), chi.URLParam(r, "name"))
	if err != nil {
		return err
	}
	if pkg, isPackage := any(object).(*types.Package); isPackage && r.URL.Query().Get("raw") != "" {
		return writeLiteral(w, pkg)
	}
	return httpapi.WriteJSON(w, http.StatusOK, object)
}

func writeLiteral(w http.ResponseWriter, pkg *types.Package) error {
	if len(pkg.Spec.Deployment.Literal) == 0 {
		return httpapi.NotFoundf("package %q has no spec.deployment.literal", pkg.Name)
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = w.Write(pkg.Spec.Deployment.Literal) // A client that has left cannot be told.
	return nil
}

func (c collection[T]) create(w http.ResponseWriter, r *http.Request) error {
	object, err := c.read(w, r)
	if err != nil {
		return err
	}
	if err := store.Invalid(c.kind, object.GetName(), faultsOf(object)); err != nil {
		return err
	}
	if object, err = c.in(r).Create(r.Context(), object); err != nil {
		return err
	}
	return writeResult(w, r, http.StatusCreated, object)
}

func (c collection[T]) update(w http.ResponseWriter, r *http.Request) error {
	object, err := c.read(w, r)
	if err != nil {
		return err
	}
	if err := c.validateUpdate(r.Context(), object); err != nil {
		return err
	}
	if object, err = c.in(r).Update(r.Context(), object); err != nil {
		return err
	}
	return writeResult(w, r, http.StatusOK, object)
}

func (c collection[T]) validateUpdate(ctx context.Context, object T) error {
	faults := faultsOf(object)
	if restricted, ok := any(object).(interface{ ValidateUpdate(T) field.ErrorList }); ok && len(faults) == 0 {
		old, err := client.Of[T](c.Client, object.GetNamespace()).Get(ctx, object.GetName())
		if err != nil {
			return err
		}
		faults = restricted.ValidateUpdate(old)
	}
	return store.Invalid(c.kind, object.GetName(), faults)
}

func (c collection[T]) updateStatus(w http.ResponseWriter, r *http.Request) error {
	object, err := c.read(w, r)
	if err != nil {
		return err
	}
	if object, err = c.in(r).UpdateStatus(r.Context(), object); err != nil {
		return err
	}
	return writeResult(w, r, http.StatusOK, object)
}

func (c collection[T]) delete(_ http.ResponseWriter, r *http.Request) error {
	var only metav1.Preconditions
	if uid := k8stypes.UID(r.URL.Query().Get("uid")); uid != "" {
		only.UID = &uid
	}
	if version := r.URL.Query().Get("resourceVersion"); version != "" {
		only.ResourceVersion = &version
	}
	return c.in(r).Delete(r.Context(), chi.URLParam(r, "name"), only)
}

// read decodes the object in the body, and checks that it belongs at the request's URL.
func (c collection[T]) read(w http.ResponseWriter, r *http.Request) (T, error) {
	object := c.kind.New().(T)
	if err := decodeBody(w, r, c.kind, object); err != nil {
		return object, err
	}
	object.SetNamespace(cmp.Or(object.GetNamespace(), namespaceOf(r)))
	version := c.kind.GroupVersionKind().GroupVersion().String()
	switch stated, name := object.GetObjectKind().(*metav1.TypeMeta), chi.URLParam(r, "name"); {
	case stated.Kind != "" && !strings.EqualFold(stated.Kind, c.kind.Name):
		return object, store.BadRequestf("kind is %q, but %s holds objects of kind %s", stated.Kind, c.kind.Path, c.kind.Name)
	case stated.APIVersion != "" && stated.APIVersion != version:
		return object, store.BadRequestf("apiVersion is %q; it must be %s", stated.APIVersion, version)
	case name != "" && name != object.GetName():
		return object, store.BadRequestf("metadata.name is %q, but the URL names %q", object.GetName(), name)
	}
	return object, nil
}

// faultsOf leaves secrets and config maps to the store, which has to check them against what it holds.
func faultsOf(object types.Object) field.ErrorList {
	if resource, isResource := object.(types.Resource); isResource {
		return resource.Validate()
	}
	return nil
}

// writeResult answers a write with the metadata alone, as Fission does, unless the object is preferred.
func writeResult(w http.ResponseWriter, r *http.Request, status int, object types.Object) error {
	if r.Header.Get("Prefer") == wire.PreferObject {
		return httpapi.WriteJSON(w, status, object)
	}
	return httpapi.WriteJSON(w, status, object.(metav1.ObjectMetaAccessor).GetObjectMeta())
}
