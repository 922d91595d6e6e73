package shelf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"example.com/fission-bundle/internal/depot"
)

// MaxS3Size is the most that S3 takes in one request.
const MaxS3Size = 5 << 30

// S3Config locates a bucket.
type S3Config struct {
	// Endpoint is the service's URL.
	Endpoint, Bucket string
	// Region is asked of the bucket if it is empty.
	Region, Prefix string
	// These are the only credentials that are tried: none are looked up.
	AccessKey, SecretKey, SessionToken string
}

type bucket struct {
	client       *minio.Client
	name, folder string
}

// S3 returns the shelf in a bucket, which must exist by the time that it is used.
func S3(config S3Config) (Shelf, error) {
	endpoint, err := url.Parse(strings.TrimSuffix(config.Endpoint, "/"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.String() != endpoint.Scheme+"://"+endpoint.Host {
		return nil, errors.New("the S3 endpoint must be a URL with only a host and perhaps a port, such as https://s3.eu-west-1.amazonaws.com")
	}
	if err := s3utils.CheckValidBucketName(config.Bucket); err != nil {
		return nil, fmt.Errorf("%q cannot be the name of a bucket: %w", config.Bucket, err)
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:  credentials.NewStaticV4(config.AccessKey, config.SecretKey, config.SessionToken),
		Secure: endpoint.Scheme == "https", Region: config.Region, MaxRetries: 3,
	})
	if err != nil {
		return nil, fmt.Errorf("cannot use the S3 endpoint: %w", err)
	}
	return bucket{client, config.Bucket, path.Join("/", config.Prefix, Folder)[1:] + "/"}, nil
}

func (b bucket) String() string {
	return "bucket " + path.Join(b.name, strings.TrimSuffix(b.folder, Folder+"/")) + " at " + b.client.EndpointURL().String()
}

// Put sends one request, read straight from the file: there are then no part buffers, and no parts
// for a crash to leave behind. S3 checks it against its MD5.
func (b bucket) Put(ctx context.Context, id string, file *os.File) error {
	info, err := file.Stat()
	if err == nil {
		err = b.checkLayout(ctx)
	}
	if err != nil {
		return err
	}
	_, err = b.client.PutObject(ctx, b.name, b.folder+id, io.NewSectionReader(file, 0, info.Size()), info.Size(),
		minio.PutObjectOptions{DisableMultipart: true, SendContentMd5: true, DisableContentSha256: true})
	return err
}

func (b bucket) Open(ctx context.Context, id string) (io.ReadCloser, int64, error) {
	content, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.folder+id, minio.GetObjectOptions{})
	return content, info.Size, b.explain(ctx, err)
}

func (b bucket) Stat(ctx context.Context, id string) (depot.Entry, error) {
	info, err := b.client.StatObject(ctx, b.name, b.folder+id, minio.StatObjectOptions{})
	return depot.Entry{ID: id, Size: info.Size, Stored: info.LastModified}, b.explain(ctx, err)
}

// explain tells a missing archive from a missing bucket, which the reply to a HEAD does not.
func (b bucket) explain(ctx context.Context, err error) error {
	if minio.ToErrorResponse(err).Code != minio.NoSuchKey {
		return err
	}
	if err := b.Check(ctx); err != nil {
		return err
	}
	return fs.ErrNotExist
}

func (b bucket) List(ctx context.Context) ([]depot.Entry, error) {
	if err := b.checkLayout(ctx); err != nil {
		return nil, err
	}
	entries := []depot.Entry{}
	for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.folder}) {
		if info.Err != nil {
			return nil, info.Err
		}
		if id := strings.TrimPrefix(info.Key, b.folder); depot.IsID(id) {
			entries = append(entries, depot.Entry{ID: id, Size: info.Size, Stored: info.LastModified})
		}
	}
	return entries, ctx.Err() // The iterator ends quietly with its context.
}

func (b bucket) Remove(ctx context.Context, id string) error {
	if err := b.checkLayout(ctx); err != nil {
		return err
	}
	return b.client.RemoveObject(ctx, b.name, b.folder+id, minio.RemoveObjectOptions{})
}

func (b bucket) Check(ctx context.Context) error { return b.checkLayout(ctx) }

// checkLayout lists, which a policy can allow for the prefix alone.
func (b bucket) checkLayout(ctx context.Context) error {
	marks := strings.TrimSuffix(b.folder, Folder+"/") + newerMark
	for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: marks, MaxKeys: 1}) {
		if info.Err != nil {
			return info.Err
		}
		return fmt.Errorf("they have format %.20s, and this fission-bundle knows only format 1; run a newer one", strings.TrimPrefix(info.Key, marks))
	}
	return ctx.Err()
}
