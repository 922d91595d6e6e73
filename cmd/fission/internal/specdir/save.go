package specdir

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// Saved says which file an object has been written to.
type Saved struct {
	Key
	File string
}

// fields returns a changed object's document. One that stated no namespace still does not.
func (d *Draft) fields(c *change, object types.Object) Fields {
	if c.replaced == nil && !d.NamesNamespace || c.replaced != nil && c.replaced.lines["metadata.namespace"] == 0 {
		object = object.DeepCopyObject().(types.Object)
		DropNamespace(object)
	}
	return FieldsOf(object)
}

// newUploads returns the documents of those that an object brings, and that have not been taken yet.
func (d *Draft) newUploads(object types.Object) (documents []Fields) {
	for _, slot := range Slots(object) {
		if i := slices.IndexFunc(d.uploads, func(u *Upload) bool { return u.Archive().URL == slot.URL }); i >= 0 {
			documents, d.uploads = append(documents, FieldsOf(d.uploads[i])), slices.Delete(d.uploads, i, i+1)
		}
	}
	return documents
}

// Show returns the changed documents, with null for each of a secret's values.
func (d *Draft) Show() string {
	var documents []Fields
	for _, c := range d.changes {
		object := c.object.DeepCopyObject().(types.Object)
		kinds.Conceal(object)
		documents = append(append(documents, d.newUploads(object)...), d.fields(c, object))
	}
	return Render(documents...)
}

// fileEdit is what is to become of one file.
type fileEdit struct {
	// replaced has the new text of documents, by how many lines come before them.
	replaced map[int]string
	added    []Fields
	private  bool
}

// Save writes the changes. An update stays in its file, whose comments and other documents are kept.
func (d *Draft) Save() (saved []Saved, err error) {
	edits := map[string]*fileEdit{}
	edit := func(file string) *fileEdit {
		edits[file] = cmp.Or(edits[file], &fileEdit{replaced: map[int]string{}})
		return edits[file]
	}
	for _, c := range d.changes {
		file := d.fileFor(c)
		e := edit(file)
		e.added, e.private = append(e.added, d.newUploads(c.object)...), e.private || c.Kind.Name == "Secret"
		if c.replaced == nil {
			e.added = append(e.added, d.fields(c, c.object))
		} else {
			e.replaced[c.replaced.document.before] = c.replaced.revise(d.fields(c, c.replaced.Object), d.fields(c, c.object))
		}
		saved = append(saved, Saved{c.Key, file})
	}
	for _, upload := range d.abandonedUploads() {
		edit(upload.File).replaced[upload.document.before] = ""
	}
	for _, file := range slices.Sorted(maps.Keys(edits)) {
		if err := edits[file].apply(file); err != nil {
			return nil, err
		}
	}
	return saved, nil
}

// fileFor puts a new package with the function that it is made for.
func (d *Draft) fileFor(c *change) string {
	if c.replaced != nil {
		return c.replaced.File
	}
	for _, other := range d.changes {
		if fn, isFunction := other.object.(*types.Function); isFunction && c.Key == KeyFor[*types.Package](fn.Namespace, fn.Spec.Package.PackageRef.Name) {
			return d.fileFor(other)
		}
	}
	return filepath.Join(d.dir.Path, FileName(c.Key))
}

// abandonedUploads are those that the changes leave with no package.
func (d *Draft) abandonedUploads() (uploads []*Upload) {
	before, after := map[string]bool{}, map[string]bool{}
	note := func(used map[string]bool, object types.Object) {
		for _, slot := range Slots(object) {
			used[slot.URL] = true
		}
	}
	for _, declared := range d.dir.Resources {
		now, _ := d.find(declared.Key)
		note(before, declared.Object)
		note(after, now)
	}
	for _, c := range d.changes {
		note(after, c.object)
	}
	return slices.DeleteFunc(slices.Clone(d.dir.Uploads), func(u *Upload) bool { return !before[u.Archive().URL] || after[u.Archive().URL] })
}

func (e *fileEdit) apply(file string) error {
	old, mode, lineEnd := "", fs.FileMode(0o644), "\n"
	if info, err := os.Stat(file); err == nil {
		if old, err = readText(file); err != nil {
			return errors.New(file + ": " + err.Error())
		}
		if content, _ := os.ReadFile(file); slices.Contains(content, '\r') { // It has just been read.
			lineEnd = "\r\n"
		}
		if file, err = filepath.EvalSymlinks(file); err != nil {
			return err
		}
		mode = info.Mode().Perm()
	}
	if e.private {
		mode &= 0o600
	}
	var text strings.Builder
	for _, document := range split(old) {
		part, replaced := e.replaced[document.before]
		if !replaced {
			part = document.text
		}
		if text.WriteString(part); part != "" && !strings.HasSuffix(part, "\n") {
			text.WriteString("\n")
		}
	}
	if text.Len() > 0 && len(e.added) > 0 {
		text.WriteString("---\n")
	}
	if text.WriteString(Render(e.added...)); text.Len() == 0 {
		return os.Remove(file)
	}
	// A failure must not leave half a file.
	draft := filepath.Join(filepath.Dir(file), ".fission-"+rand.Text())
	err := os.WriteFile(draft, []byte(strings.ReplaceAll(text.String(), "\n", lineEnd)), mode)
	if err == nil {
		err = os.Rename(draft, file)
	}
	if err != nil {
		_ = os.Remove(draft) // It may not have been made.
	}
	return err
}
