package runner

import (
	"context"
	"errors"
	"net"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/types"
)

// Fetcher turns an empty runtime into one function's.
type Fetcher interface {
	// Specialize can be called once. If it fails, the runtime is of no more use.
	Specialize(ctx context.Context, s Specialization) error
}

// Specialization is all that a fetcher needs, so that it has to ask no store.
type Specialization struct {
	// Load is for the runtime. The fetcher fills in the path.
	Load        types.FunctionLoadRequest `json:"load"`
	Revision    string                    `json:"revision"`
	Deployment  types.Archive             `json:"deployment,omitzero"`
	KeepArchive bool                      `json:"keepArchive,omitempty"`
}

// Content says what a specialized instance runs.
type Content struct {
	Function string       `json:"function"`
	UID      k8stypes.UID `json:"uid"`
	Revision string       `json:"revision"`
}

// Content is what an instance holds after this specialization.
func (s *Specialization) Content() Content {
	return Content{s.Load.FunctionMetadata.Name, s.Load.FunctionMetadata.UID, s.Revision}
}

// Errors of Specialize that say nothing against the function's code, or nothing yet.
var (
	// ErrAlreadyDead means that the runtime had ended before it read the request.
	ErrAlreadyDead = errors.New("the runtime had already ended")
	// ErrNoAnswer means that the runtime hung up while it was loading.
	ErrNoAnswer = errors.New("the runtime ended while loading the code")
)

// Site is where a fetcher works.
type Site struct {
	// CodeRoot is the directory that the runtime reads code from.
	CodeRoot string
	// Runtime is an open connection to the runtime, which the fetcher uses and closes.
	Runtime net.Conn
}

// CodeName is the name, in the code root, at which a runtime of that version expects its code.
func CodeName(environmentVersion int) string {
	if environmentVersion == 1 {
		return "user"
	}
	return "deployarchive"
}
