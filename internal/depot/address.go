// Package depot is how the rest of the platform names stored archives, and calls the storage role
// that keeps them.
package depot

import (
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"
	"time"

	"example.com/fission-bundle/types"
)

// Paths on the storage role's listener.
const (
	// ArchivesPath is the same on the apiserver, which relays it.
	ArchivesPath = "/v2/archives"
	// FissionPath is Fission's protocol. The apiserver has it below /proxy/storage.
	FissionPath = "/v1/archive"
	// LinksPath is followed by a sealed [Grant], and needs no token.
	LinksPath = "/storage/v1/links"
	CheckPath = "/storage/v1/check"
)

const storedPrefix = "fission://archives/"

// Entry describes a stored archive.
type Entry struct {
	// ID is the SHA-256 of the content, in lower-case hexadecimal.
	ID     string    `json:"id"`
	Size   int64     `json:"size"`
	Stored time.Time `json:"stored,omitzero"`
	// UsedBy names what refers to the archive. Only a list has it.
	UsedBy []string `json:"usedBy,omitempty"`
}

// IsID reports whether text has the form of an archive's ID.
func IsID(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == 32 && text == strings.ToLower(text)
}

// Stored returns the archive that refers to a stored one.
func Stored(id string) types.Archive {
	return types.Archive{Type: types.ArchiveURL, URL: storedPrefix + id, Checksum: types.Checksum{Type: types.ChecksumSHA256, Sum: id}}
}

// IDIn returns the ID in a URL that names a stored archive, in our form or in Fission's.
func IDIn(address string) (id string, stored bool) {
	id, ours := strings.CutPrefix(address, storedPrefix)
	if !ours {
		parsed, err := url.Parse(address)
		if err != nil || !strings.HasSuffix(parsed.Path, FissionPath) {
			return "", false
		}
		id = parsed.Query().Get("id")
	}
	if id = strings.ToLower(id); !IsID(id) {
		return "", false
	}
	return id, true
}

// Locate says where the content of an archive with a URL is. The ID is empty for an outside URL
// with no checksum, and the origin for a stored archive.
func Locate(archive types.Archive) (id, origin string, err error) {
	stated := strings.ToLower(archive.Checksum.Sum)
	if stated != "" && !IsID(stated) {
		return "", "", fmt.Errorf("the checksum %.80q is not a SHA-256, which is 64 hexadecimal digits", stated)
	}
	if id, stored := IDIn(archive.URL); stored {
		if stated != "" && stated != id {
			return "", "", fmt.Errorf("the stored archive has checksum %s, not the stated %s; correct or remove the checksum", id, stated)
		}
		return id, "", nil
	}
	if parsed, err := url.Parse(archive.URL); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", "", fmt.Errorf("an archive's URL must start with http:// or https://, or be %sSHA256 as 'fission archive get-url' prints it", storedPrefix)
	}
	return stated, archive.URL, nil
}
