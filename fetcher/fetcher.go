// Package fetcher puts a function's code where an empty runtime reads it, and asks the runtime to
// load it. Package bundle wires it up; other programs have no use for it.
package fetcher

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"example.com/fission-bundle/internal/archive"
	"example.com/fission-bundle/internal/runner"
)

var errUsed = errors.New("this instance has already been specialized")

type fetcher struct {
	site runner.Site
	used atomic.Bool
}

// New returns the fetcher of one runtime.
func New(site runner.Site) runner.Fetcher { return &fetcher{site: site} }

func (f *fetcher) Specialize(ctx context.Context, s runner.Specialization) error {
	if f.used.Swap(true) {
		return errUsed
	}
	defer f.site.Runtime.Close()
	s.Load.FilePath = filepath.Join(f.site.CodeRoot, runner.CodeName(s.Load.EnvVersion))
	if err := place(ctx, s); err != nil {
		return err
	}
	return load(ctx, f.site.Runtime, s.Load)
}

// place writes the code at its path. The runtime does not look there before it is asked to load.
func place(ctx context.Context, s runner.Specialization) error {
	code := s.Deployment.Literal
	if stated := s.Deployment.Checksum.Sum; stated != "" {
		if sum := sha256.Sum256(code); !strings.EqualFold(hex.EncodeToString(sum[:]), stated) {
			return fmt.Errorf("the package's deployment has checksum %x, not the stated %s; correct or remove the checksum", sum, stated)
		}
	}
	if archive.IsZip(code) && !s.KeepArchive {
		return archive.Unpack(ctx, bytes.NewReader(code), int64(len(code)), s.Load.FilePath)
	}
	return os.WriteFile(s.Load.FilePath, code, 0o755)
}
