package builderenv

// Where Fission's builders listen, and share files with their fetchers.
const (
	Port      = 8001
	SharedDir = "/packages"
)

// CleanPath takes a DELETE, with the name of what to remove from the shared directory in "name".
const CleanPath = "/clean"

// LiveType is the media type to accept for a log as it is written. A builder that knows it answers
// with 200 and Lines, one a line. Fission's do not.
const LiveType = "application/x-ndjson"

// Request is the body of a POST to the root, which runs a build.
type Request struct {
	// Source is a name in the shared directory.
	Source  string `json:"srcPkgFilename"`
	Command string `json:"command"`
}

// Reply comes with 200, with 400 for a bad request, or with 500 for a build that has failed.
type Reply struct {
	// Artifact is a name in the shared directory.
	Artifact string `json:"artifactFilename"`
	Logs     string `json:"buildLogs"`
}

// Line is a part of a live reply. The last has the artifact's name.
type Line struct {
	Log      []byte `json:"log,omitempty"`
	Artifact string `json:"artifactFilename,omitempty"`
	Error    string `json:"error,omitempty"`
}
