// Package sidecar is the protocol between the fetcher in a pod and the manager that made the pod.
// Both sides ignore fields that they do not know, so they can be of different releases.
package sidecar

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"time"

	"example.com/fission-bundle/internal/runner"
)

// SettingsFlag is the flag of fission-bundle that carries Settings, as JSON.
const SettingsFlag = "fetcher-settings"

// Settings are all that a fetcher is told when it starts. They are in its pod's spec, and hold no secret.
type Settings struct {
	Port        int `json:"port"`
	RuntimePort int `json:"runtimePort"`
	// CodeRoot is empty beside an image that holds its own code, and so is asked to load none.
	CodeRoot string `json:"codeRoot,omitempty"`
	// Builds is set beside a builder. RuntimePort is then its port, and CodeRoot its shared directory.
	Builds bool `json:"builds,omitempty"`
	// TokenDigest is the Digest of the one token that the fetcher accepts.
	TokenDigest string `json:"tokenDigest"`
	// Nameplate is set in a pod that is started for one function. The fetcher prints it at once.
	Nameplate Nameplate `json:"nameplate,omitzero"`
	// Output is where nameplates are printed. The fetcher's own process sets it.
	Output io.Writer `json:"-"`
}

// The fetcher's routes. All but the last two need the token.
const (
	// StatePath answers a GET with a State.
	StatePath = "/fetcher/v1/state"
	// ListeningPath answers a GET once the runtime takes connections.
	ListeningPath = "/fetcher/v1/listening"
	// SpecializePath takes a POST of an Assignment, and answers with an Outcome.
	SpecializePath = "/fetcher/v1/specialize"
	// BuildPath takes a POST of a BuildRequest, and answers with BuildEvents, one a line.
	BuildPath = "/fetcher/v1/build"
	// ReleasePath takes a POST when no router has a lease on the pod any more.
	ReleasePath = "/fetcher/v1/release"
	// DrainedPath answers a GET when the runtime may be stopped. It is the containers' preStop hook.
	DrainedPath = "/fetcher/v1/drained"
	// IdentityPath answers a GET with the TokenDigest, which no other pod has. Routers ask for it.
	IdentityPath = "/fetcher/v1/identity"
)

// State is what a fetcher has done.
type State struct {
	// Listening says whether the runtime takes connections.
	Listening bool `json:"listening,omitempty"`
	// Used is set once it has been asked to specialize, and Holds once that has succeeded.
	Used  bool           `json:"used,omitempty"`
	Holds runner.Content `json:"holds,omitzero"`
	// PrintsNameplate is false in fetchers of the releases that had no logger.
	PrintsNameplate bool `json:"printsNameplate,omitempty"`
}

// Assignment gives a fetcher its function.
type Assignment struct {
	runner.Specialization
	Nameplate Nameplate `json:"nameplate,omitzero"`
}

// Outcome is the end of a specialization. Its error is empty for a success.
type Outcome struct {
	Error string `json:"error,omitempty"`
	// These stand for the errors of the same names in package runner.
	AlreadyDead bool `json:"alreadyDead,omitempty"`
	NoAnswer    bool `json:"noAnswer,omitempty"`
	// LoadTime is how long the runtime took over the load request.
	LoadTime time.Duration `json:"loadTime,omitempty"`
}

// Token is the credential for one pod's fetcher. Any pool manager with the key can work it out, and
// it opens nothing else.
func Token(key, namespace, pod string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte("fetcher " + namespace + "/" + pod))
	return hex.EncodeToString(mac.Sum(nil))
}

// Digest lets a fetcher recognise a token that it does not hold.
func Digest(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
