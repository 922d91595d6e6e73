package spec

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"
	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/cmd/fission/internal/archive"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/types"
)

// showDiff prints each change as a unified diff of YAML, and then the summary.
func (p *plan) showDiff() {
	for _, s := range p.steps {
		var next types.Object
		from, to := s.String()+" on the platform", "(deleted)"
		if s.declared != nil {
			next, to = s.next(), s.declared.Position.String()
		}
		switch s.planned {
		case unchanged, rebuilt:
			continue
		case created:
			from = s.String() + " (new)"
		}
		_, changes, _ := bytes.Cut(diff.Diff(from, s.shown(s.stored, nil), to, s.shown(next, s.stored)), []byte("\n"))
		fmt.Fprintln(p.Out, output.Printable(string(changes)))
	}
	p.showSummary(upToDate)
}

func (p *plan) showSummary(ifNothing string) {
	fmt.Fprint(p.Out, cmp.Or(p.summary(func(s *step) verb { return s.planned }, "would be "), ifNothing))
}

// shown is an object as a diff has it. Of a secret's value, it says only whether it differs from that in before.
func (s *step) shown(object, before types.Object) []byte {
	if object == nil {
		return nil
	}
	object = specdir.Plain(s.Kind, object)
	delete(object.GetAnnotations(), annotationDeclared)
	if secret, isSecret := object.(*corev1.Secret); isSecret {
		old, _ := before.(*corev1.Secret)
		for key, value := range secret.Data {
			if secret.Data[key] = []byte("(hidden)"); old != nil && !bytes.Equal(old.Data[key], value) {
				secret.Data[key] = []byte("(hidden, new value)")
			}
		}
	}
	fields := specdir.FieldsOf(object)
	for _, slot := range specdir.Slots(object) {
		if !slot.Empty() && slot.OCI == nil {
			fields["spec"].(specdir.Fields)[slot.Name] = shownCode(slot.Archive, s.planned == updated)
		}
	}
	return []byte(specdir.Render(fields))
}

// shownCode is a description, or on request the lines of code that is one file of text.
func shownCode(code *types.Archive, lines bool) any {
	if len(code.Literal) == 0 {
		return archive.Describe(*code)
	}
	shown := specdir.Fields{"literal": fmt.Sprintf("%s, checksum %.6x", archive.Describe(*code), sha256.Sum256(code.Literal))}
	if lines && utf8.Valid(code.Literal) && !bytes.Contains(code.Literal, []byte{0}) {
		shown["text"] = strings.TrimSpace(output.Printable(string(code.Literal))) + "\n"
	}
	return shown
}
