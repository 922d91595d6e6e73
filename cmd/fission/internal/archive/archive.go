// Package archive turns the files and URLs that a user names into a package's archives, and back.
package archive

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"example.com/fission-bundle/internal/archive"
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
}

// Remote reports whether the input names a URL.
func (in Input) Remote() bool {
	return slices.ContainsFunc(in.Paths, func(path string) bool {
		return strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://")
	})
}

// Make returns the archive that the input describes.
func Make(ctx context.Context, in Input) (types.Archive, error) {
	in.Checksum = strings.ToLower(strings.TrimPrefix(in.Checksum, "sha256:"))
	if in.Remote() {
		return remote(ctx, in)
	}
	var content literal
	if err := pack(&content, in); err != nil {
		return types.Archive{}, err
	}
	if sum := sha256.Sum256(content); in.Checksum != "" && in.Checksum != hex.EncodeToString(sum[:]) {
		return types.Archive{}, fmt.Errorf("the archive's SHA-256 is %x, not the given %s", sum, in.Checksum)
	}
	return types.Archive{Type: types.ArchiveLiteral, Literal: content}, nil
}

// Copy writes out the content of an archive that is not empty.
func Copy(ctx context.Context, out io.Writer, archive types.Archive) error {
	switch {
	case len(archive.Literal) > 0:
		_, err := out.Write(archive.Literal)
		return err
	case archive.URL == "":
		return fmt.Errorf("the archive is the image %s; fetch it with a registry client", archive.OCI.Image)
	}
	sum, err := download(ctx, out, archive.URL)
	if stored := archive.Checksum.Sum; err == nil && stored != "" && !strings.EqualFold(sum, stored) {
		return fmt.Errorf("%s has changed: its SHA-256 is %s, and the package expects %s", archive.URL, sum, stored)
	}
	return err
}

// Describe says in a few words what an archive is. It says nothing of an empty one.
func Describe(archive types.Archive) string {
	switch {
	case archive.Empty():
		return ""
	case bytes.HasPrefix(archive.Literal, []byte(zipSignature)):
		return fmt.Sprintf("zip of %d bytes", len(archive.Literal))
	case len(archive.Literal) > 0:
		return fmt.Sprintf("file of %d bytes", len(archive.Literal))
	case archive.URL != "":
		return archive.URL
	}
	return "image " + archive.OCI.Image
}

func pack(out io.Writer, in Input) error {
	if in.Verbatim {
		return copyCode(out, in.Paths[0])
	}
	matches, err := expand(in.Paths)
	if err != nil {
		return err
	}
	if len(matches) == 1 && isZip(matches[0]) {
		return copyCode(out, matches[0])
	}
	return archive.Pack(out, matches)
}

func copyCode(out io.Writer, path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a directory; to zip what is in it, use --deploy '%s/*'", path, strings.TrimRight(path, "/"))
	}
	size, err := copyFile(out, path)
	if err == nil && size == 0 {
		return fmt.Errorf("%s is empty; there is no code to store", path)
	}
	return err
}

func copyFile(out io.Writer, path string) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	size, err = io.Copy(out, file)
	return size, errors.Join(err, file.Close())
}

// literal gathers an inline archive. It refuses to grow too large, so a huge input fails quickly.
type literal []byte

func (l *literal) Write(data []byte) (int, error) {
	if len(*l)+len(data) > types.MaxLiteralSize {
		return 0, fmt.Errorf("the archive is larger than %d KiB, and uploading larger ones is not supported by this version; "+
			"leave out files that the function does not need", types.MaxLiteralSize>>10)
	}
	*l = append(*l, data...)
	return len(data), nil
}

func remote(ctx context.Context, in Input) (types.Archive, error) {
	if len(in.Paths) > 1 {
		return types.Archive{}, errors.New("a URL is a whole archive, and cannot be combined with other URLs or files")
	}
	archive := types.Archive{Type: types.ArchiveURL, URL: in.Paths[0]}
	if in.Checksum == "" && !in.Unverified {
		var err error
		if in.Checksum, err = download(ctx, io.Discard, archive.URL); err != nil {
			return archive, fmt.Errorf("%w; to store the URL without downloading it, give its checksum or --insecure", err)
		}
	}
	if in.Checksum != "" {
		archive.Checksum = types.Checksum{Type: types.ChecksumSHA256, Sum: in.Checksum}
	}
	return archive, nil
}

// download copies what is at a URL, and returns its SHA-256.
func download(ctx context.Context, out io.Writer, url string) (sum string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answered %s", request.URL.Redacted(), reply.Status)
	}
	digest := sha256.New()
	if _, err := io.Copy(io.MultiWriter(out, digest), reply.Body); err != nil {
		return "", fmt.Errorf("cannot download %s: %w", request.URL.Redacted(), err)
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}
