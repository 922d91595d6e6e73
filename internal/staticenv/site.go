package staticenv

import (
	"errors"
	"io"
	"io/fs"
	"log"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/wire"
)

const notFoundPage = "404.html"

// site is a loaded package.
type site struct {
	// root is the package. No path or link leads out of it.
	root *os.Root
	// top is the folder that is served, or the one file.
	top string
	// loneName is set if one file answers every path. Only its extension matters.
	loneName string
	tags     tags
	log      *log.Logger
}

// file is an open regular file.
type file struct {
	*os.File
	info fs.FileInfo
	// name decides its type.
	name string
}

func (s *site) Close() error { return s.root.Close() }

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A deployment can change any answer, so caches must ask. The ETag makes that cheap.
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "files can only be read, with GET or HEAD", http.StatusMethodNotAllowed)
		return
	}
	err := s.serve(w, r)
	if errors.Is(err, fs.ErrNotExist) {
		err = s.serveNotFound(w, r)
	}
	if err != nil {
		s.log.Printf("cannot serve %q: %v", r.URL.Path, err)
		http.Error(w, "Internal server error", http.StatusInternalServerError)
	}
}

func (s *site) serve(w http.ResponseWriter, r *http.Request) error {
	found, isIndex, err := s.find(r.URL.Path)
	if err != nil {
		return err
	}
	defer func() { _ = found.Close() }() // It was only read.
	if location := withSlash(r); isIndex && location != "" {
		w.Header().Set("Location", location)
		w.WriteHeader(http.StatusMovedPermanently)
		return nil
	}
	tag, err := s.tags.of(found)
	if err != nil {
		return err
	}
	w.Header().Set("Etag", tag)
	w.Header().Set("Content-Type", contentType(found))
	// No time: zips carry a fixed one, and the time of unpacking differs between instances.
	http.ServeContent(w, r, "", time.Time{}, found.File)
	return nil
}

// find opens the file that a request's path means.
func (s *site) find(asked string) (found file, isIndex bool, err error) {
	if s.loneName != "" {
		found, err = s.open(s.top)
		found.name = s.loneName
		return found, false, err
	}
	for segment := range strings.SplitSeq(asked, "/") {
		if strings.HasPrefix(segment, ".") && segment != ".well-known" {
			return file{}, false, fs.ErrNotExist
		}
	}
	name := path.Join(s.top, asked)
	if !strings.HasSuffix(asked, "/") {
		if found, err = s.open(name); !errors.Is(err, fs.ErrNotExist) {
			return found, false, err
		}
	}
	if found, err = s.open(path.Join(name, "index.html")); errors.Is(err, fs.ErrNotExist) {
		found, err = s.open(path.Join(name, "index.htm"))
	}
	return found, true, err
}

// open gives fs.ErrNotExist for whatever is not a regular file in the package.
func (s *site) open(name string) (file, error) {
	f, err := s.root.Open(name)
	for _, ourFault := range []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.EIO, syscall.EACCES} {
		if errors.Is(err, ourFault) {
			return file{}, err
		}
	}
	if err != nil {
		return file{}, fs.ErrNotExist
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fs.ErrNotExist
	}
	if err != nil {
		return file{}, errors.Join(err, f.Close())
	}
	return file{f, info, name}, nil
}

// withSlash returns where to send a caller who has asked for a folder without the closing slash,
// against which the relative links of its page resolve. It is empty if there is no need.
func withSlash(r *http.Request) string {
	// The router may have taken a prefix off the path.
	target := r.Header.Get("X-Fission-Full-Url")
	if target == "" || strings.HasPrefix(target, wire.FunctionPath+"/") && r.URL.Path == "/" {
		target = r.URL.RequestURI() // A call by name has no form with a slash.
	}
	asked, query, hasQuery := strings.Cut(target, "?")
	if strings.HasSuffix(asked, "/") {
		return ""
	}
	location := "/" + strings.TrimLeft(asked, `/\`) + "/" // Two slashes would name another host.
	if hasQuery {
		location += "?" + query
	}
	return location
}

func (s *site) serveNotFound(w http.ResponseWriter, r *http.Request) error {
	page, err := s.open(path.Join(s.top, notFoundPage))
	if errors.Is(err, fs.ErrNotExist) {
		http.Error(w, "Not found", http.StatusNotFound)
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = page.Close() }() // It was only read.
	w.Header().Set("Content-Type", contentType(page))
	w.Header().Set("Content-Length", strconv.FormatInt(page.info.Size(), 10))
	w.WriteHeader(http.StatusNotFound)
	if r.Method != http.MethodHead {
		_, _ = io.Copy(w, page.File) // The length tells the caller of a failure.
	}
	return nil
}
