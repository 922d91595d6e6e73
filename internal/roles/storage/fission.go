package storage

import (
	"net/http"
	"strconv"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
)

// The names in Fission's upload.
const (
	formField  = "uploadfile"
	sizeHeader = "X-File-Size"
)

// createFromForm is Fission's upload. The form is read as a stream.
func (s *Storage) createFromForm(w http.ResponseWriter, r *http.Request) error {
	var size int64
	if stated := r.Header.Get(sizeHeader); stated != "" {
		var err error
		if size, err = strconv.ParseInt(stated, 10, 64); err != nil || size < 0 {
			return store.BadRequestf("%s must be the file's size in bytes", sizeHeader)
		}
	}
	if size > s.config.MaxSize {
		return s.tooLarge()
	}
	form, err := r.MultipartReader()
	if err != nil {
		return store.BadRequestf("the body must be a multipart form, with the archive in the field %q", formField)
	}
	for {
		part, err := form.NextPart()
		if err != nil {
			return store.BadRequestf("the form has no field %q, which must hold the archive", formField)
		}
		if part.FormName() != formField {
			continue
		}
		entry, err := s.upload(r.Context(), part, size, "")
		if err != nil {
			return err
		}
		return httpapi.WriteJSON(w, http.StatusOK, map[string]string{"id": entry.ID})
	}
}

// listIDs is Fission's list.
func (s *Storage) listIDs(w http.ResponseWriter, r *http.Request) error {
	entries, err := s.config.Shelf.List(r.Context())
	if err != nil {
		return s.unusable(err)
	}
	ids := make([]string, len(entries))
	for i, entry := range entries {
		ids[i] = entry.ID
	}
	return httpapi.WriteJSON(w, http.StatusOK, ids)
}
