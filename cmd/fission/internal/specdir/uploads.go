package specdir

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/fission-bundle/cmd/fission/internal/spelling"
	"example.com/fission-bundle/types"
)

const (
	uploadScheme = "archive://"
	// OwnRoot stands for the spec directory, whatever its name, at the start of an upload's rootdir.
	OwnRoot = "$SPECDIR"
)

// Upload is an ArchiveUploadSpec: the files that make up one archive.
type Upload struct {
	Name    string   `json:"name"`
	RootDir string   `json:"rootdir,omitempty"`
	Include []string `json:"include"`
	Exclude []string `json:"exclude,omitempty"`
	Source  `json:"-"`
}

// Archive is how a package refers to the upload.
func (u *Upload) Archive() types.Archive {
	return types.Archive{Type: types.ArchiveURL, URL: uploadScheme + u.Name}
}

// UploadIn returns the name of the upload that an archive refers to, if it does to one.
func UploadIn(archive *types.Archive) (name string, refers bool) {
	return strings.CutPrefix(archive.URL, uploadScheme)
}

// Slot is one of a package's two archives.
type Slot struct {
	// Name is that of its field.
	Name string
	*types.Archive
}

// Slots returns a package's archives, to read or change. Other kinds have none.
func Slots(object types.Object) []Slot {
	pkg, isPackage := object.(*types.Package)
	if !isPackage {
		return nil
	}
	return []Slot{{"source", &pkg.Spec.Source}, {"deployment", &pkg.Spec.Deployment}}
}

// UsedUploads returns those that packages refer to. It adds the problems of the missing and the unused.
func (d *Dir) UsedUploads() (uploads []*Upload) {
	used := map[string]bool{}
	for _, resource := range d.Resources {
		for _, slot := range Slots(resource.Object) {
			name, refers := UploadIn(slot.Archive)
			if used[name] = used[name] || refers; !refers || d.byName[name] != nil || d.incomplete {
				continue
			}
			advice := ""
			if len(d.Problems) < suggestedMost {
				advice = spelling.Suggestion(name, "", slices.Sorted(maps.Keys(d.byName)))
			}
			d.Problems.Errorf(resource.At("spec."+slot.Name+".url"), "%s refers to archive %q, and no ArchiveUploadSpec has that name%s", resource.Key, name, advice)
		}
	}
	for _, upload := range d.Uploads {
		if used[upload.Name] {
			uploads = append(uploads, upload)
		} else if !d.incomplete {
			d.Problems.Warnf(upload.At("name"), "no package uses archive %q", upload.Name)
		}
	}
	return uploads
}

// Parent is the directory that holds the spec directory.
func (d *Dir) Parent() string { return filepath.Join(d.Path, "..") }

// Root is the directory that an upload's globs start from.
func (d *Dir) Root(u *Upload) string {
	if below, own := strings.CutPrefix(u.RootDir, OwnRoot); own {
		return filepath.Join(d.Path, below)
	}
	root := filepath.Join(d.Parent(), u.RootDir)
	if _, err := os.Stat(u.RootDir); filepath.IsAbs(u.RootDir) || err == nil && !exists(root) { // Fission starts from the working directory.
		return filepath.Clean(u.RootDir)
	}
	return root
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Globs returns the upload's includes as paths.
func (d *Dir) Globs(u *Upload) (globs []string) {
	for _, glob := range u.Include {
		if glob = strings.TrimSpace(glob); !filepath.IsAbs(glob) {
			glob = filepath.Join(d.Root(u), glob)
		}
		globs = append(globs, glob)
	}
	return globs
}

// Files is what an upload's globs come to.
type Files struct {
	Paths []string
	// Lone says that the only path is a file to take as it is.
	Lone     bool
	Excluded func(path string) bool
}

// Match finds an upload's files. If there are none, it has added a problem that says why.
func (d *Dir) Match(u *Upload) (files Files) {
	root := d.Root(u)
	var idle Problems
	for i, glob := range d.Globs(u) {
		at, stated := u.At(fmt.Sprintf("include[%d]", i)), u.Include[i]
		matches, err := matchBelow(root, glob)
		switch {
		case err != nil || strings.TrimSpace(stated) == "":
			d.Problems.Errorf(at, "archive %q: %q is not a glob", u.Name, stated)
			return Files{}
		case len(matches) == 0 && strings.Contains(stated, `\`):
			idle.Warnf(at, "archive %q: %q matches no file in %s; write / between directories", u.Name, stated, absolute(root))
		case len(matches) == 0:
			idle.Warnf(at, "archive %q: %q matches no file in %s", u.Name, stated, absolute(root))
		}
		files.Paths = append(files.Paths, matches...)
	}
	slices.Sort(files.Paths)
	files.Paths = slices.Compact(files.Paths)
	for _, problem := range idle {
		problem.Warning = len(files.Paths) > 0
		d.Problems = append(d.Problems, problem)
	}
	if len(u.Include) == 0 {
		d.Problems.Errorf(u.At("include"), "archive %q has no include; list its files, directories or globs there", u.Name)
	}
	if len(files.Paths) == 0 {
		return Files{}
	}
	// What is excluded counts here, so that the archive is a zip whenever Fission's would be.
	info, err := os.Stat(files.Paths[0])
	files.Lone, files.Excluded = len(files.Paths) == 1 && err == nil && !info.IsDir(), d.exclusion(u, files.Paths)
	if !slices.ContainsFunc(files.Paths, func(path string) bool { return !files.Excluded(path) }) {
		d.Problems.Errorf(u.At("exclude"), "archive %q excludes all that it includes", u.Name)
		return Files{}
	}
	return files
}

// matchBelow keeps brackets in the name of the root from being read as a glob.
func matchBelow(root, glob string) ([]string, error) {
	if exists(glob) { // A name that exists means itself, even one such as [id].js.
		return []string{glob}, nil
	}
	if rest, below := strings.CutPrefix(glob, root+"/"); below {
		glob = strings.NewReplacer(`\`, `\\`, "[", `\[`, "*", `\*`, "?", `\?`).Replace(root) + "/" + rest
	}
	return filepath.Glob(glob)
}

// exclusion also covers Git's files, which differ in every checkout, and the spec directory, which may hold secrets.
func (d *Dir) exclusion(u *Upload, included []string) func(string) bool {
	var excluded patterns
	for i, line := range u.Exclude {
		if err := excluded.add(line); err != nil {
			d.Problems.Errorf(u.At(fmt.Sprintf("exclude[%d]", i)), "archive %q: %v", u.Name, err)
		}
	}
	workDir, _ := os.Getwd() // Without one, no relative path has matched.
	full := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(workDir, path)
	}
	root, specs := full(d.Root(u)), filepath.Clean(full(d.Path))
	return func(path string) bool {
		if filepath.Base(path) == ".git" || full(path) == specs && !slices.Equal(included, []string{path}) {
			return true
		} else if len(excluded) == 0 {
			return false
		}
		name, _ := filepath.Rel(root, full(path)) // Both are absolute.
		info, err := os.Stat(path)
		return name != "." && excluded.cover(name, err == nil && info.IsDir())
	}
}

func absolute(path string) string {
	full, _ := filepath.Abs(path)
	return cmp.Or(full, path)
}
