package store

import (
	"encoding/json"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// Normalize returns a copy as it would read back, so that writing the same object again is no
// change. It refuses what would not read back, since it could never be used.
func Normalize(kind kinds.Kind, object types.Object) (types.Object, error) {
	data, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	object = kind.New()
	if err := json.Unmarshal(data, object); err != nil {
		return nil, BadRequestf("the %s cannot be stored: %v", kind.Noun, err)
	}
	object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind())
	kinds.DropEmptySections(object)
	return object, nil
}

// Admit is Normalize for a secret or a config map that is to take the place of old, or of nil. It
// refuses an invalid one, as Kubernetes does.
func Admit(kind kinds.Kind, object, old types.Object) (types.Object, error) {
	object, err := Normalize(kind, object)
	if err != nil {
		return nil, err
	}
	kinds.Settle(object, old)
	object.SetGeneration(0)
	return object, Invalid(kind, object.GetName(), kinds.ValidateNative(object, old))
}
