package types

import (
	"encoding/hex"
	"fmt"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Package is code, as source to build or as a deployment to run. Several functions may share one.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=pkg,categories=fission
// +kubebuilder:printcolumn:name=Environment,type=string,JSONPath=`.spec.environment.name`
// +kubebuilder:printcolumn:name=Build,type=string,JSONPath=`.status.buildstatus`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Package struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              PackageSpec   `json:"spec"`
	Status            PackageStatus `json:"status,omitzero"`
}

// PackageSpec is a package's code and the environment it is written for.
type PackageSpec struct {
	Environment EnvironmentReference `json:"environment"`
	// Source is the input of a build.
	Source Archive `json:"source,omitzero"`
	// Deployment is what runs.
	Deployment Archive `json:"deployment,omitzero"`
	// BuildCommand replaces the environment's build command.
	BuildCommand string `json:"buildcmd,omitempty"`
}

// PackageStatus is the state of a package's build.
type PackageStatus struct {
	Status              `json:",inline"`
	BuildStatus         BuildStatus `json:"buildstatus,omitempty"`
	BuildLog            string      `json:"buildlog,omitempty"`
	LastUpdateTimestamp metav1.Time `json:"lastUpdateTimestamp,omitzero"`
	ContentHash         string      `json:"contentHash,omitempty"`
	Build               BuildRecord `json:"build,omitzero"`
}

// BuildRecord is the platform's own note of which build a status describes.
type BuildRecord struct {
	// Subject is a digest of the archives and the settings that the status is about.
	Subject string `json:"subject,omitempty"`
	// ID differs for each run of the build command.
	ID string `json:"id,omitempty"`
	// Attempts counts this run, and those before it that a crash cut short.
	Attempts int `json:"attempts,omitempty"`
	// LogCut is how many bytes the log has lost from its start. If any, its first line says so.
	LogCut int64 `json:"logCut,omitempty"`
}

// BuildStatus is how far a package's build has come.
type BuildStatus string

// The states of a build. BuildNone is that of a package that came with its deployment archive.
const (
	BuildPending   BuildStatus = "pending"
	BuildRunning   BuildStatus = "running"
	BuildSucceeded BuildStatus = "succeeded"
	BuildFailed    BuildStatus = "failed"
	BuildNone      BuildStatus = "none"
)

// Archive is one file or a zip. The field that is filled decides where it is, not Type.
type Archive struct {
	Type ArchiveType `json:"type,omitempty"`
	// Literal is the content itself, in base64.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=string
	Literal  []byte      `json:"literal,omitempty"`
	URL      string      `json:"url,omitempty"`
	Checksum Checksum    `json:"checksum,omitzero"`
	OCI      *OCIArchive `json:"oci,omitempty"`
}

// ArchiveType says where an archive is kept.
type ArchiveType string

// The places where an archive can be.
const (
	ArchiveLiteral ArchiveType = "literal"
	ArchiveURL     ArchiveType = "url"
	ArchiveOCI     ArchiveType = "oci"
)

// MaxLiteralSize is the most bytes that an archive can hold inline.
const MaxLiteralSize = 256 << 10

// Checksum is a digest of an archive.
type Checksum struct {
	Type ChecksumType `json:"type,omitempty"`
	// Sum is in hexadecimal.
	Sum string `json:"sum,omitempty"`
}

// ChecksumType names a digest algorithm.
type ChecksumType string

// ChecksumSHA256 is the only type of checksum.
const ChecksumSHA256 ChecksumType = "sha256"

// OCIArchive is code delivered as a registry image.
type OCIArchive struct {
	Image            string                        `json:"image,omitempty"`
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	SubPath          string                        `json:"subPath,omitempty"`
	Digest           string                        `json:"digest,omitempty"`
}

// Empty reports whether the archive has no content and points at none.
func (a *Archive) Empty() bool { return a.places() == 0 }

func (a *Archive) hasImage() bool { return a.OCI != nil && a.OCI.Image != "" }

func (a *Archive) places() int {
	places := 0
	for _, filled := range []bool{len(a.Literal) > 0, a.URL != "", a.hasImage()} {
		if filled {
			places++
		}
	}
	return places
}

// Observed implements [Resource].
func (p *Package) Observed() *Status { return &p.Status.Status }

// Validate implements [Resource].
func (p *Package) Validate() field.ErrorList {
	c, spec := check(p)
	c.code(spec, &p.Spec)
	return c.errs
}

func (c *checker) code(spec *field.Path, s *PackageSpec) {
	c.reference(spec.Child("environment"), s.Environment.Name, s.Environment.Namespace)
	c.archive(spec.Child("source"), &s.Source)
	c.archive(spec.Child("deployment"), &s.Deployment)
	if s.Source.hasImage() {
		c.forbid(spec.Child("source", "oci"), "source cannot be an image; give a literal or a url")
	}
}

func (c *checker) archive(path *field.Path, a *Archive) {
	oneOf(c, path.Child("type"), a.Type, ArchiveLiteral, ArchiveURL, ArchiveOCI)
	if a.places() > 1 {
		c.forbid(path, "give only one of literal, url and oci")
	}
	if len(a.Literal) > MaxLiteralSize {
		c.forbid(path.Child("literal"),
			fmt.Sprintf("%d bytes is more than the %d that a literal can hold, a fixed limit; upload it as an archive", len(a.Literal), MaxLiteralSize))
	}
	if a.URL != "" {
		if u, err := url.Parse(a.URL); err != nil || u.Scheme == "" {
			c.invalid(path.Child("url"), a.URL, "must be an absolute URL")
		}
	}
	oneOf(c, path.Child("checksum", "type"), a.Checksum.Type, ChecksumSHA256)
	if sum, err := hex.DecodeString(a.Checksum.Sum); a.Checksum.Sum != "" && (err != nil || len(sum) != 32) {
		c.invalid(path.Child("checksum", "sum"), a.Checksum.Sum, "must be 64 hexadecimal digits")
	}
}
