package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"strings"
	"time"

	"example.com/fission-bundle/internal/backup"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/depot/origin"
	"example.com/fission-bundle/internal/depot/shelf"
	"example.com/fission-bundle/internal/remote"
	"example.com/fission-bundle/internal/roles/storage"
	"example.com/fission-bundle/internal/store/rest"
)

// Archives are the settings of the storage role.
type Archives struct {
	// MaxSize is the most bytes in one archive: 2 GiB by default.
	MaxSize int64
	// Grace is how long an archive is kept once nothing uses it: an hour by default.
	Grace time.Duration
	// DownloadTimeout is how long a download from an outside URL may take: 10 minutes by default.
	DownloadTimeout time.Duration
	// S3, if set, has the archives. They then only pass through the data directory.
	S3 *S3
}

// S3 locates a bucket, which must exist. No two platforms may share a bucket and a prefix.
type S3 struct {
	// Endpoint is the service's URL.
	Endpoint, Bucket string
	// Region is asked of the bucket if it is empty. Prefix is a folder in the bucket.
	Region, Prefix string
	// The first two are needed: no credentials are looked up.
	AccessKey, SecretKey, SessionToken string
}

func (a Archives) check() error {
	switch {
	case a.MaxSize < 0:
		return errors.New("--max-archive-size must not be negative")
	case a.Grace != 0 && a.Grace < time.Second:
		return errors.New("--archive-grace must be at least 1s")
	case a.DownloadTimeout < 0:
		return errors.New("--download-timeout must not be negative")
	case a.S3 == nil:
	case a.S3.Bucket == "" || a.S3.Endpoint == "":
		return errors.New("to keep archives on S3, give both --s3-bucket and --s3-endpoint")
	case a.S3.AccessKey == "" || a.S3.SecretKey == "":
		return errors.New("to keep archives on S3, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; no other credentials are looked for")
	case a.MaxSize > shelf.MaxS3Size:
		return fmt.Errorf("on S3, --max-archive-size can be at most %s", depot.FormatSize(shelf.MaxS3Size))
	}
	return nil
}

func (b *bundle) wireStorage(context.Context) error {
	b.archives = &depot.Client{Key: b.roleToken}
	if !b.runs(Storage) {
		if b.Archives != (Archives{}) {
			return errors.New("the flags for archives and S3 are for the storage role; add --storage, or give them to the process that has it")
		}
		listener, err := b.clientOf("--storage-url", b.StorageURL)
		if listener != nil {
			b.archives.Listener, b.archives.LinkBase = remote.BehindService(listener), listener.URL()
		}
		return err
	}
	if err := b.Archives.check(); err != nil {
		return err
	}
	if b.DataDir == "" {
		return errors.New("there is no home directory to keep archives in; give --data-dir")
	}
	unlock, err := b.dir.LockArchives()
	if err != nil {
		return err
	}
	b.atExit(unlock)
	role, err := b.newStorage()
	if err != nil {
		return err
	}
	role.Mount(b.open, b.internal)
	b.offerToBackup(backup.HoldPath, backup.Hold(role.KeepAll, b.keptElsewhere(), b.stopping))
	b.add("storage", func(ctx context.Context, started func()) error {
		// Once it no longer prunes, a successor may start, while slow transfers are still given time.
		defer unlock()
		return role.Run(ctx, started)
	})

	// The roles of this process call it as any other would, so there is one way in.
	b.archives.Listener = rest.Direct(strings.TrimPrefix(b.urls.internal, "http://"), b.roleToken)
	b.atExit(b.archives.Listener.Close)
	b.archives.LinkBase, err = b.linkBase()
	return err
}

func (b *bundle) newStorage() (_ *storage.Storage, err error) {
	config := storage.Config{
		Spool: filepath.Join(b.dir.Archives(), "incoming"), Client: b.client, Mirror: b.mirror, Key: b.roleToken, Metrics: b.metrics, Log: b.Log,
		MaxSize:         cmp.Or(b.Archives.MaxSize, origin.DefaultMaxSize),
		DownloadTimeout: cmp.Or(b.Archives.DownloadTimeout, origin.DefaultTimeout),
		Grace:           cmp.Or(b.Archives.Grace, time.Hour),
	}
	if b.cluster != nil {
		config.Namespaces = b.Kubernetes.Namespaces
	}
	if config.Shelf, err = b.openShelf(); err != nil {
		return nil, err
	}
	return storage.New(config)
}

func (b *bundle) openShelf() (shelf.Shelf, error) {
	if s3 := b.Archives.S3; s3 != nil {
		return shelf.S3(shelf.S3Config(*s3))
	}
	root := b.dir.Archives()
	if b.cluster != nil { // Else a run with --kubeconfig would prune what the directory's own packages need.
		root = filepath.Join(root, "kubernetes")
	}
	directory, err := shelf.Directory(root)
	if err != nil {
		return nil, fmt.Errorf("cannot keep archives: %w; name another directory with --data-dir", err)
	}
	return directory, nil
}

// linkBase is where fetchers reach this process, or empty if they cannot.
func (b *bundle) linkBase() (string, error) {
	if b.cluster == nil {
		return b.urls.internal, nil
	}
	address, err := b.advertisedAddress()
	if bound, _ := netip.ParseAddrPort(address); err != nil || bound.Addr().IsLoopback() {
		return "", err
	}
	return "http://" + address, nil
}
