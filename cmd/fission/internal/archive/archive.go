// Package archive is the "fission archive" commands. It also turns the files and URLs that a user
// names into a package's archives, and back.
package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/fission-bundle/internal/archive"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/depot/origin"
	"example.com/fission-bundle/types"
)

// Input is what the user has said about one archive.
type Input struct {
	// Paths is files, directories and globs, or else a single URL.
	Paths []string
	// Verbatim takes the only path as a file to store as it is.
	Verbatim bool
	// Checksum is the SHA-256 that the archive must have, if it is not empty.
	Checksum string
	// Unverified leaves a URL without a checksum, and so does not download it.
	Unverified bool
	// Excluded, if set, says which paths to leave out of a zip that is made.
	Excluded func(path string) bool
}

// Remote reports whether the input names a URL.
func (in Input) Remote() bool {
	return slices.ContainsFunc(in.Paths, func(path string) bool {
		scheme, _, isURL := strings.Cut(path, "://")
		return isURL && slices.Contains([]string{"http", "https", "fission"}, scheme)
	})
}

// Make returns the archive that the input describes. If that is too large to be a literal, it
// sees to it that the store has it.
func (s Store) Make(ctx context.Context, in Input) (types.Archive, error) {
	in.Checksum = strings.ToLower(strings.TrimPrefix(in.Checksum, "sha256:"))
	if in.Remote() {
		return s.refer(ctx, in)
	}
	return fromFiles(ctx, in, s.upload)
}

// Preview returns the archive that Make would for files, and stores nothing.
func Preview(ctx context.Context, in Input) (types.Archive, error) {
	return fromFiles(ctx, in, func(context.Context, content) error { return nil })
}

// Supply sees to it that the store has an archive that Preview returned for the input.
func (s Store) Supply(ctx context.Context, in Input, previewed types.Archive) error {
	id, stored := depot.IDIn(previewed.URL)
	if !stored {
		return nil
	}
	if kept, err := s.archives.Keep(ctx, id); kept || err != nil {
		return err
	}
	made, err := s.Make(ctx, in)
	if err == nil && made.URL != previewed.URL {
		return errors.New("its files have changed meanwhile; try again")
	}
	return err
}

func fromFiles(ctx context.Context, in Input, upload func(context.Context, content) error) (types.Archive, error) {
	code, err := gather(ctx, in)
	if err != nil {
		return types.Archive{}, err
	}
	defer code.close()
	switch {
	case in.Checksum != "" && in.Checksum != code.sum:
		return types.Archive{}, fmt.Errorf("the archive's SHA-256 is %s, not the given %s", code.sum, in.Checksum)
	case code.size > types.MaxLiteralSize:
		return depot.Stored(code.sum), upload(ctx, code)
	}
	literal, err := io.ReadAll(code.reader())
	return types.Archive{Type: types.ArchiveLiteral, Literal: literal}, err
}

// refer returns the archive at a URL, with its checksum unless the user declines that.
func (s Store) refer(ctx context.Context, in Input) (types.Archive, error) {
	if len(in.Paths) > 1 {
		return types.Archive{}, errors.New("a URL is a whole archive, and cannot be combined with other URLs or files")
	}
	made := types.Archive{Type: types.ArchiveURL, URL: in.Paths[0], Checksum: types.Checksum{Sum: in.Checksum}}
	id, outside, err := depot.Locate(made)
	switch {
	case err != nil:
		return made, err
	case outside == "":
		return depot.Stored(id), s.require(ctx, id)
	case id == "" && in.Unverified:
		return made, nil
	case id == "":
		code, err := download(ctx, outside, "")
		if err != nil {
			return made, fmt.Errorf("%w; to store the URL without downloading it, give its checksum or --insecure", err)
		}
		defer code.close()
		if err := code.check(); err != nil {
			return made, fmt.Errorf("%s: %w", origin.Redact(outside), err)
		}
		id = code.sum
	}
	made.Checksum = depot.Stored(id).Checksum
	return made, nil
}

// Describe says in a few words what an archive is. It says nothing of an empty one.
func Describe(code types.Archive) string {
	_, stored := depot.IDIn(code.URL)
	switch {
	case code.Empty():
		return ""
	case archive.IsZip(code.Literal):
		return fmt.Sprintf("zip of %d bytes", len(code.Literal))
	case len(code.Literal) > 0:
		return fmt.Sprintf("file of %d bytes", len(code.Literal))
	case stored:
		return code.URL
	case code.URL != "":
		return fmt.Sprintf("%s, checksum %s", origin.Redact(code.URL), cmp.Or(code.Checksum.Sum, "none"))
	}
	return "image " + code.OCI.Image
}
