package buildstate

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/types"
)

// BuiltFromAnnotation holds a package's fingerprint as it was when a build gave it its deployment.
// It is no part of the status, since it has to be written together with the spec.
const BuiltFromAnnotation = "fission.io/built-from"

// format is the version of a fingerprint's text and of its digests, which are stored.
const format = "v1"

// fingerprint stands for a package's spec, in the parts that matter apart.
type fingerprint struct {
	inputs
	deployment string
}

// inputs are what a package brings to its build. The environment's builder is not among them: a new
// one must not rebuild, and so roll out, every package at once.
type inputs struct{ source, recipe string }

func fingerprintOf(pkg *types.Package) fingerprint {
	spec := &pkg.Spec
	return fingerprint{inputs{archiveDigest(&spec.Source), digest(spec.Environment.Name, spec.BuildCommand)}, archiveDigest(&spec.Deployment)}
}

func (f fingerprint) String() string {
	return strings.Join([]string{format, f.source, f.recipe, f.deployment}, ":")
}

// parseFingerprint returns zero, which is no package's, for text of any other format.
func parseFingerprint(text string) fingerprint {
	parts := strings.Split(text, ":")
	if len(parts) != 4 || parts[0] != format {
		return fingerprint{}
	}
	return fingerprint{inputs{parts[1], parts[2]}, parts[3]}
}

// checkFormat refuses a package whose build a later release has noted, since this one cannot tell what is due.
func checkFormat(pkg *types.Package) error {
	for _, text := range []string{pkg.Status.Build.Subject, pkg.Annotations[BuiltFromAnnotation]} {
		stored, _, _ := strings.Cut(text, ":")
		if number, err := strconv.Atoi(strings.TrimPrefix(stored, "v")); err == nil && number > 1 && stored[0] == 'v' {
			return fmt.Errorf("its build was noted in format %s, and this release knows only %s; run a newer one, or delete the package and create it again", stored, format)
		}
	}
	return nil
}

func archiveDigest(a *types.Archive) string {
	switch {
	case a.Empty():
		return ""
	case a.OCI != nil && a.OCI.Image != "":
		return digest(a.OCI.Image, a.OCI.SubPath, a.OCI.Digest, "oci")
	}
	return digest(string(a.Literal), a.URL, strings.ToLower(a.Checksum.Sum))
}

func digest(parts ...string) string {
	sum := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

// SameInputs reports whether two states of a package ask for the same build.
func SameInputs(a, b *types.Package) bool { return fingerprintOf(a).inputs == fingerprintOf(b).inputs }

// Deploy gives a package the deployment that was built from its present source.
func Deploy(pkg *types.Package, built types.Archive) {
	pkg.Spec.Deployment = built
	metav1.SetMetaDataAnnotation(&pkg.ObjectMeta, BuiltFromAnnotation, fingerprintOf(pkg).String())
}
