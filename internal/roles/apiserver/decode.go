package apiserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

const (
	// maxBodySize has room for a package with two full literals, in base64.
	maxBodySize = 2 << 20
	// maxNativeBodySize has room for 1 MiB of text in which every character is escaped.
	maxNativeBodySize = 8 << 20
	// maxDrained is how much of a body that is too large is read, so that its sender gets to see the reply.
	maxDrained = 64 << 20
)

// decodeBody fills in object from the request. A field that is not known draws a Warning header.
func decodeBody(w http.ResponseWriter, r *http.Request, kind kinds.Kind, object types.Object) error {
	defer r.Body.Close()
	limit := maxBodySize
	if kind.Native() {
		limit = maxNativeBodySize
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, int64(limit)+1))
	if err != nil {
		return store.BadRequestf("the body did not arrive: %v", err)
	}
	if len(body) > limit {
		_, _ = io.CopyN(io.Discard, r.Body, maxDrained)
		return tooLarge(object, limit)
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if _, isPackage := object.(*types.Package); !isPackage && !kind.Native() { // Those are large, and have no quantities.
		if err := kinds.CheckExponents(body, kind.New()); err != nil {
			return store.BadRequestf("%s", explain(err, body, kind))
		}
	}
	if err := json.Unmarshal(body, object); err != nil {
		return store.BadRequestf("%s", explain(err, body, kind))
	}
	strict := json.NewDecoder(bytes.NewReader(body))
	strict.DisallowUnknownFields()
	if err := strict.Decode(kind.New()); err != nil {
		w.Header().Set("Warning", fmt.Sprintf("299 - %+.200q", strings.TrimPrefix(err.Error(), "json: ")+" was dropped"))
	}
	return nil
}

func tooLarge(object types.Object, limit int) error {
	message := fmt.Sprintf("the body is larger than %d MiB, a fixed limit; keep large data in an archive", limit>>20)
	if _, isPackage := object.(*types.Package); isPackage {
		message += fmt.Sprintf("; spec.deployment.literal and spec.source.literal can hold %d bytes each", types.MaxLiteralSize)
	}
	return store.Errorf(http.StatusRequestEntityTooLarge, metav1.StatusReasonRequestEntityTooLarge, "%s", message)
}

func explain(err error, body []byte, kind kinds.Kind) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && kind.Native() { // Its text quotes a character.
		return fmt.Sprintf("the body is not valid JSON, at byte %d", syntax.Offset)
	} else if ok {
		return fmt.Sprintf("the body is not valid JSON: %v, at byte %d", syntax, syntax.Offset)
	}
	return cmp.Or(kind.Misfit(body), "the body must be a JSON object: a "+kind.Name)
}
