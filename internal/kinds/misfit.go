package kinds

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Misfit names the field that keeps a JSON object from decoding as this kind, and says why. It is
// empty if no field is to blame.
func (k Kind) Misfit(document []byte) string {
	path, err := locate(document, 0, func(part any) error {
		document, _ := json.Marshal(part) // It came from JSON.
		if err := CheckExponents(document, k.New()); err != nil {
			return err
		}
		return json.Unmarshal(document, k.New())
	})
	if path == "" {
		return ""
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if k.Native() {
			mismatch.Value, _, _ = strings.Cut(mismatch.Value, " ") // A number is followed by its digits.
		}
		return fmt.Sprintf("%s: a JSON %.40s does not fit a field of type %v", path[1:], mismatch.Value, mismatch.Type)
	}
	return fmt.Sprintf("%s: %.200v", path[1:], err)
}

// locate finds the path of the part of a value that decode refuses, by trying each part alone.
// encoding/json names no field for a bad base64 text, time or quantity.
func locate(value json.RawMessage, depth int, decode func(any) error) (path string, err error) {
	var members map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case depth > 16:
	case json.Unmarshal(value, &members) == nil && decode(struct{}{}) == nil:
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if alone := func(part any) error { return decode(map[string]any{name: part}) }; alone(members[name]) != nil {
				path, err = locate(members[name], depth+1, alone)
				return "." + name + path, err
			}
		}
	case json.Unmarshal(value, &items) == nil && decode([]any{}) == nil:
		alone := func(part any) error { return decode([]any{part}) }
		if i := slices.IndexFunc(items, func(item json.RawMessage) bool { return alone(item) != nil }); i >= 0 {
			path, err = locate(items[i], depth+1, alone)
			return fmt.Sprintf("[%d]%s", i, path), err
		}
	}
	return "", decode(value)
}
