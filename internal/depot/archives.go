package depot

import (
	"context"
	"io"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/store/rest"
)

// Archives calls [ArchivesPath], on the apiserver or on the storage role.
type Archives struct{ Listener *rest.Client }

func about(method, id string) rest.Request {
	return rest.Request{Method: method, Path: ArchivesPath + "/" + url.PathEscape(id)}
}

// Upload stores content. Its size is zero, and its ID empty, if they are not known.
func (a Archives) Upload(ctx context.Context, content io.Reader, size int64, id string) (entry Entry, err error) {
	call := rest.Request{Method: http.MethodPost, Path: ArchivesPath, Content: content, Size: size}
	if id != "" {
		call.Query = url.Values{"id": {id}}
	}
	_, err = a.Listener.Do(ctx, call, &entry)
	return entry, err
}

// Keep reports whether an archive is stored, and if so starts its grace period afresh, so that it
// is still there when a package comes to refer to it.
func (a Archives) Keep(ctx context.Context, id string) (bool, error) {
	call := about(http.MethodPost, id)
	call.Path += "/keep"
	_, err := a.Listener.Do(ctx, call, nil)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// Open returns an archive's content, which the caller closes, and its size.
func (a Archives) Open(ctx context.Context, id string) (io.ReadCloser, int64, error) {
	reply, err := a.Listener.Open(ctx, about(http.MethodGet, id))
	if err != nil {
		return nil, 0, err
	}
	return reply.Body, reply.ContentLength, nil
}

// List returns every archive, in the order of the IDs.
func (a Archives) List(ctx context.Context) (entries []Entry, err error) {
	_, err = a.Listener.Do(ctx, rest.Request{Method: http.MethodGet, Path: ArchivesPath}, &entries)
	return entries, err
}

// Delete removes an archive that nothing refers to.
func (a Archives) Delete(ctx context.Context, id string) error {
	_, err := a.Listener.Do(ctx, about(http.MethodDelete, id), nil)
	return err
}
