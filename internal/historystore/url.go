package historystore

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"

	"github.com/heliostat/heliostat/internal/history"
)

const (
	urlForms = "write file:///DIRECTORY, s3://BUCKET, gs://BUCKET or azblob://CONTAINER"
	// probePath is written and deleted at the start, so that a lack of rights shows then and not at the first failure.
	probePath = "probe"
)

// OpenURL opens the store at a URL of gocloud.dev/blob. The program must link the driver of any scheme but file.
func OpenURL(ctx context.Context, address string) (*Store, error) {
	location, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("it is not a URL: " + urlForms)
	}
	bucket, err := openBucket(ctx, location)
	if err != nil {
		return nil, err
	}

	store, err := Open(ctx, bucket)
	if err != nil {
		return nil, err
	}
	if location.Scheme == fileblob.Scheme {
		store.directory = location.Path
	}
	if err := store.probe(ctx); err != nil {
		return nil, fmt.Errorf("the recorder must be able to write and delete there: %w", err)
	}
	return store, nil
}

func openBucket(ctx context.Context, location *url.URL) (*blob.Bucket, error) {
	switch {
	case location.User != nil:
		return nil, errors.New("the URL must not hold credentials: give them in environment variables")
	case !blob.DefaultURLMux().ValidBucketScheme(location.Scheme):
		return nil, fmt.Errorf("the scheme %q is unknown: %s", location.Scheme, urlForms)
	case location.Scheme == fileblob.Scheme:
		return openDirectory(location)
	case location.Host == "":
		return nil, errors.New("the URL names no bucket: " + urlForms)
	case location.Path != "" && location.Path != "/":
		// The drivers would ignore the path, and mix these records with whatever else the bucket has.
		return nil, fmt.Errorf("the URL must not have a path: write ?prefix=%s/", filepath.Clean(location.Path)[1:])
	}
	return blob.OpenBucket(ctx, location.String())
}

func openDirectory(location *url.URL) (*blob.Bucket, error) {
	if location.Host != "" || location.RawQuery != "" || !filepath.IsAbs(location.Path) {
		return nil, errors.New("a directory takes three slashes and no parameters: write file:///DIRECTORY")
	}
	// A file is renamed into place, which works only within one file system.
	options := &fileblob.Options{CreateDir: true, NoTempDir: true, Metadata: fileblob.MetadataDontWrite}
	return fileblob.OpenBucket(location.Path, options)
}

func (s *Store) probe(ctx context.Context) error {
	if err := s.writeBytes(ctx, probePath, "text/plain", []byte("ok")); err != nil {
		return err
	}
	return s.remove(ctx, probePath)
}

// writeAndSync has the bytes on the disk before they replace the old ones, so that a crash of the node keeps either.
func (s *Store) writeAndSync(ctx context.Context, path, contentType string, data []byte) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()

	var file *os.File
	findFile := func(as func(any) bool) error {
		as(&file)
		return nil
	}
	writer, err := s.bucket.NewWriter(ctx, path, &blob.WriterOptions{ContentType: contentType, BeforeWrite: findFile})
	if err != nil {
		return err
	}

	_, err = writer.Write(data)
	if err == nil {
		err = file.Sync()
	}
	if err != nil {
		abandon()
		_ = writer.Close()
		return err
	}
	return writer.Close()
}

// removeDirectories removes what the driver for files leaves when it has deleted all of a record's objects.
func (s *Store) removeDirectories(key history.Key) error {
	if s.directory == "" {
		return nil
	}
	return os.RemoveAll(filepath.Join(s.directory, folderOf(key)))
}
