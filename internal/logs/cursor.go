package logs

import (
	"encoding/base64"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const cursorVersion = 1

// cursor is the whole state of a reading, so the store keeps none.
type cursor struct {
	Version int    `json:"v"`
	Store   string `json:"s"`
	// Lines with numbers above Head are yet to be read, as they arrived. Those that arrived before
	// the time AsOf all have numbers up to Head.
	Head int64 `json:"h"`
	AsOf int64 `json:"a"`
	// Time and Number place the last line read, while others up to Head remain. Time is 0 otherwise.
	Time   int64 `json:"t,omitempty"`
	Number int64 `json:"n,omitempty"`
	// After is that of the first query. Later ones may lack it.
	After int64 `json:"f,omitempty"`
	// Removed is how many lines the function had lost for size, as of the last page.
	Removed int64 `json:"r,omitempty"`
}

func (c cursor) String() string {
	data, _ := json.Marshal(c) // It has only numbers and a string.
	return base64.RawURLEncoding.EncodeToString(data)
}

func parseCursor(text string) (c cursor, err error) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || json.Unmarshal(data, &c) != nil || c.Version != cursorVersion || min(c.Head, c.AsOf, c.Time, c.Number, c.After) < 0 {
		return c, apierrors.NewBadRequest("the cursor is not one that this log store gives; pass that of the last page unchanged, or begin again without one")
	}
	return c, nil
}
