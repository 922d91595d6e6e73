package apiserver

import (
	"encoding/json"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/wire"
)

// watch streams events, one JSON object a line, until either side ends it.
func (c collection[T]) watch(w http.ResponseWriter, r *http.Request, options metav1.ListOptions) error {
	changes, err := c.in(r).Watch(r.Context(), options)
	if err != nil {
		return err
	}
	defer changes.Stop()
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	stream, lines := http.NewResponseController(w), json.NewEncoder(w)
	// The reply has begun, so from here a failure can only end it. The client resumes.
	for stream.Flush() == nil {
		select {
		case <-c.Stopping:
			return nil
		case event, open := <-changes.ResultChan():
			if !open {
				return nil
			}
			object, err := json.Marshal(event.Object)
			if err != nil || lines.Encode(wire.Event{Type: event.Type, Object: object}) != nil {
				return nil
			}
		}
	}
	return nil
}
