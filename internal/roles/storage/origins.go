package storage

import (
	"sync"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/types"
)

// origins are the outside URLs that are taken to have had the checksum that they come with. Any other
// is downloaded even if that content is stored, or a new URL with an old checksum would run the old code.
type origins struct{ known sync.Map }

func originKey(id, origin string) string { return id + " " + origin }

func (o *origins) has(grant depot.Grant) bool {
	_, known := o.known.Load(originKey(grant.ID, grant.Origin))
	return known
}

func (o *origins) add(id, origin string) { o.known.Store(originKey(id, origin), nil) }

// trust is for a package or a version from before this process, whose URL may since have changed or gone.
func (o *origins) trust(code *types.PackageSpec) {
	for _, archive := range []types.Archive{code.Source, code.Deployment} {
		if id, origin, err := depot.Locate(archive); err == nil && id != "" && origin != "" {
			o.add(id, origin)
		}
	}
}
