package runner

import (
	"context"
	"errors"
	"net"
	"time"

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
	Load     types.FunctionLoadRequest `json:"load"`
	Revision string                    `json:"revision"`
	// Deployment is a literal, or a link to the storage role. It is empty if the code is in place.
	Deployment types.Archive `json:"deployment,omitzero"`
	// Origin is a digest of the deployment as the package has it. It is not sent to a fetcher.
	Origin      string `json:"-"`
	KeepArchive bool   `json:"keepArchive,omitempty"`
	// Secrets and Configs are the contents of files, by their paths below those two roots.
	Secrets map[string][]byte `json:"secrets,omitempty"`
	Configs map[string][]byte `json:"configs,omitempty"`
	// Sensitive are the values that came from secrets, for a runner to keep out of its log.
	Sensitive []string `json:"-"`
	// OnLoad, if it is set, is what NoteLoad calls.
	OnLoad func(took time.Duration) `json:"-"`
}

// NoteLoad is for a fetcher to say, before it returns, how long the runtime took over the load
// request, whether or not that succeeded. The rest of its time counts as fetching.
func (s *Specialization) NoteLoad(took time.Duration) {
	if s.OnLoad != nil {
		s.OnLoad(took)
	}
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

// The directories that a runtime has at its root.
const (
	CodeDir    = "userfunc"
	SecretsDir = "secrets"
	ConfigsDir = "configs"
)

// Site is where a fetcher works.
type Site struct {
	// Root holds the directories of code, secrets and config maps. RuntimeRoot is the runtime's path for it.
	Root, RuntimeRoot string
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
