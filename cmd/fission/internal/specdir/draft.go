package specdir

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// Draft is a spec directory in the place of a platform's store, so that a command which creates or
// updates resources can work on files. It keeps the changes until Save. It is for one goroutine.
type Draft struct {
	dir *Dir
	// NamesNamespace says that new documents state their namespace.
	NamesNamespace bool
	// Redeclares allows creating what the directory has already, for a draft that is only shown.
	Redeclares bool

	changes []*change
	uploads []*Upload
}

var _ store.Backend = (*Draft)(nil)

type change struct {
	Key
	object types.Object
	// replaced is nil for a new resource.
	replaced *Resource
}

// Draft starts a draft of the directory.
func (d *Dir) Draft() *Draft { return &Draft{dir: d} }

// EmptyDraft starts a draft of a directory that does not exist.
func EmptyDraft(options Options) *Draft { return newDir(options).Draft() }

// Changed returns the keys of what has been created or updated.
func (d *Draft) Changed() (keys []Key) {
	for _, c := range d.changes {
		keys = append(keys, c.Key)
	}
	return keys
}

func (d *Draft) find(key Key) (types.Object, *change) {
	if i := slices.IndexFunc(d.changes, func(c *change) bool { return c.Key == key }); i >= 0 {
		return d.changes[i].object, d.changes[i]
	} else if declared := d.dir.Find(key); declared != nil {
		return declared.Object, nil
	}
	return nil, nil
}

// Get implements [store.Backend].
func (d *Draft) Get(_ context.Context, kind kinds.Kind, namespace, name string) (types.Object, error) {
	key := Key{kind, namespace, name}
	object, _ := d.find(key)
	if object == nil {
		return nil, store.Errorf(http.StatusNotFound, metav1.StatusReasonNotFound, "%s is not in the spec directory %s%s", key, d.dir.Path, d.dir.nearest(key))
	}
	object = object.DeepCopyObject().(types.Object)
	object.SetUID(k8stypes.UID(key.String())) // Commands tell by it that an object is stored.
	return object, nil
}

// List implements [store.Backend], without selectors.
func (d *Draft) List(ctx context.Context, kind kinds.Kind, namespace string, _ metav1.ListOptions) (objects []types.Object, _ string, _ error) {
	keys := slices.DeleteFunc(d.Changed(), func(key Key) bool { return d.dir.Find(key) != nil })
	for _, declared := range d.dir.Resources {
		keys = append(keys, declared.Key)
	}
	for _, key := range keys {
		if key.Kind == kind && (namespace == metav1.NamespaceAll || namespace == key.Namespace) {
			object, _ := d.Get(ctx, kind, key.Namespace, key.Name) // It is there.
			objects = append(objects, object)
		}
	}
	return objects, "", nil
}

// Create implements [store.Backend].
func (d *Draft) Create(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	key := KeyOf(kind, object)
	if declared := d.dir.Find(key); declared != nil && !d.Redeclares {
		return nil, store.Errorf(http.StatusConflict, metav1.StatusReasonAlreadyExists,
			"%s is declared already, at %s; edit it there, or use the update command with --spec", key, declared.Position)
	}
	return d.put(ctx, &change{Key: key}, object)
}

// Update implements [store.Backend].
func (d *Draft) Update(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	key := KeyOf(kind, object)
	old, c := d.find(key)
	if old == nil {
		return d.Get(ctx, kind, key.Namespace, key.Name)
	} else if c == nil {
		c = &change{Key: key, replaced: d.dir.Find(key)}
	}
	object = object.DeepCopyObject().(types.Object)
	kinds.Settle(object, old)
	return d.put(ctx, c, object)
}

func (d *Draft) put(ctx context.Context, c *change, object types.Object) (types.Object, error) {
	object = Plain(c.Kind, object)
	if err := store.Invalid(c.Kind, c.Name, Faults(object, nil)); err != nil {
		return nil, err
	}
	if err := d.checkClaims(c.Key, object); err != nil && !d.Redeclares {
		return nil, err
	}
	if c.object = object; !slices.Contains(d.changes, c) {
		d.changes = append(d.changes, c)
	}
	return d.Get(ctx, c.Kind, c.Namespace, c.Name)
}

func (d *Draft) checkClaims(key Key, object types.Object) error {
	for _, claim := range kinds.Claims(object) {
		for _, other := range d.dir.Resources {
			if other.Key != key && slices.Contains(kinds.Claims(other.Object), claim) {
				return fmt.Errorf("%s, at %s, already serves %s; change it, or choose another path, method or host", other.Key, other.AtPath(), claim)
			}
		}
	}
	return nil
}

// UpdateStatus implements [store.Backend]. Files have no status.
func (d *Draft) UpdateStatus(_ context.Context, _ kinds.Kind, object types.Object) (types.Object, error) {
	return object, nil
}

// Delete implements [store.Backend], to take back a Create.
func (d *Draft) Delete(_ context.Context, kind kinds.Kind, namespace, name string, _ metav1.Preconditions) error {
	key := Key{kind, namespace, name}
	if _, c := d.find(key); c == nil || c.replaced != nil {
		return fmt.Errorf("to delete %s from the specs, edit its file", key)
	}
	d.changes = slices.DeleteFunc(d.changes, func(c *change) bool { return c.Key == key })
	return nil
}

// Watch implements [store.Backend].
func (d *Draft) Watch(context.Context, kinds.Kind, string, metav1.ListOptions) (watch.Interface, error) {
	return nil, errors.New("a spec directory cannot be watched for resources")
}

// Upload declares an archive of files, by globs that start from the working directory.
func (d *Draft) Upload(globs []string) (types.Archive, error) {
	upload := &Upload{}
	for _, glob := range globs {
		include, err := filepath.Rel(absolute(d.dir.Parent()), absolute(glob))
		if err != nil {
			return types.Archive{}, err
		}
		upload.Include = append(upload.Include, include)
	}
	for _, same := range slices.Concat(d.dir.Uploads, d.uploads) {
		if same.RootDir == "" && slices.Equal(same.Include, upload.Include) {
			return same.Archive(), nil
		}
	}
	stem := strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(upload.Include[0]), "-"), "-")
	upload.Name = strings.TrimPrefix(fmt.Sprintf("%.40s-%.3x", stem, sha256.Sum256([]byte(strings.Join(upload.Include, "\n")))), "-")
	for d.dir.byName[upload.Name] != nil { // Its globs have been edited since it got the name.
		upload.Name += "x"
	}
	d.uploads = append(d.uploads, upload)
	return upload.Archive(), nil
}
