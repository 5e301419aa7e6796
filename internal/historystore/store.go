// Package historystore keeps records in a bucket, which one process writes. docs/history-storage.md has the layout.
package historystore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/heliostat/heliostat/internal/history"
)

var (
	// ErrNotFound is for a record, list or file that is not stored.
	ErrNotFound = errors.New("it is not in the history")
	// ErrNewerFormat is for a record that a later release has written.
	ErrNewerFormat = errors.New("a later release of Heliostat wrote this record: upgrade the recorder to read it")
)

// Store is safe for concurrent use, provided that each record has one writer.
type Store struct {
	bucket *blob.Bucket
	// directory is where the bucket is, if it is on a volume.
	directory string
	index     *index
	growth    *growth
}

// Open reads every summary into memory, so that a list asks nothing of the bucket.
func Open(ctx context.Context, bucket *blob.Bucket) (*Store, error) {
	s := &Store{bucket: bucket, index: newIndex(), growth: &growth{written: map[history.Key]int64{}}}
	if err := s.loadSummaries(ctx); err != nil {
		return nil, fmt.Errorf("reading the history: %w", err)
	}
	return s, nil
}

// Put stores a record and its summary. Call it before storing any of the record's lists or files.
func (s *Store) Put(ctx context.Context, record history.Record) error {
	known, _ := s.index.get(record.Key)
	if known.Format > history.Format {
		return ErrNewerFormat
	}
	record.Format = history.Format
	record.Size = known.Size

	// The summary is last, so that a crash cannot leave a run listed as closed before its record says so.
	if err := s.write(ctx, recordPath(record.Key), record); err != nil {
		return err
	}
	if record.Closed {
		size, err := s.measure(ctx, record.Key)
		if err != nil {
			return err
		}
		record.Size = size
	}
	return s.putSummary(ctx, record.Summary)
}

func (s *Store) putSummary(ctx context.Context, summary history.Summary) error {
	if err := s.write(ctx, summaryPath(summary.Key), summary); err != nil {
		return err
	}
	s.index.put(summary)
	return nil
}

// Get reads a record.
func (s *Store) Get(ctx context.Context, key history.Key) (history.Record, error) {
	var record history.Record
	if err := s.readPart(ctx, key, recordPath(key), &record); err != nil {
		return history.Record{}, err
	}
	known, _ := s.index.get(key)
	record.Size = known.Size
	return record, nil
}

// PutObjects stores a run's objects.
func (s *Store) PutObjects(ctx context.Context, key history.Key, objects history.Objects) error {
	return s.write(ctx, objectsPath(key), objects)
}

// Objects reads a run's objects.
func (s *Store) Objects(ctx context.Context, key history.Key) (history.Objects, error) {
	var objects history.Objects
	err := s.readPart(ctx, key, objectsPath(key), &objects)
	return objects, err
}

// PutList replaces one of an attempt's lists.
func PutList[T any](ctx context.Context, s *Store, at Attempt, name history.ListName, list history.List[T]) error {
	return s.write(ctx, at.listPath(name), list)
}

// GetList reads one of an attempt's lists. One that was never stored is empty.
func GetList[T any](ctx context.Context, s *Store, at Attempt, name history.ListName) (history.List[T], error) {
	list := history.List[T]{Items: []T{}}
	if err := s.checkReadable(at.Key); err != nil {
		return list, err
	}
	err := s.read(ctx, at.listPath(name), &list)
	if errors.Is(err, ErrNotFound) {
		return list, nil
	}
	return list, err
}

// checkReadable keeps a key that came from a request from reaching the bucket, unless it is a record's.
func (s *Store) checkReadable(key history.Key) error {
	known, found := s.index.get(key)
	if !found {
		return ErrNotFound
	}
	if known.Format > history.Format {
		return ErrNewerFormat
	}
	return nil
}

func (s *Store) readPart(ctx context.Context, key history.Key, path string, value any) error {
	if err := s.checkReadable(key); err != nil {
		return err
	}
	return s.read(ctx, path, value)
}

func (s *Store) read(ctx context.Context, path string, value any) error {
	data, err := s.bucket.ReadAll(ctx, path)
	if err != nil {
		return translated(err)
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s %w: %w", path, errDamaged, err)
	}
	return nil
}

var errDamaged = errors.New("is damaged")

func (s *Store) write(ctx context.Context, path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.writeBytes(ctx, path, "application/json", data)
}

func (s *Store) writeBytes(ctx context.Context, path, contentType string, data []byte) error {
	s.growth.add(path, len(data))
	if s.directory != "" {
		return s.writeAndSync(ctx, path, contentType, data)
	}
	return s.bucket.WriteAll(ctx, path, data, &blob.WriterOptions{ContentType: contentType})
}

// remove succeeds if the object has gone already.
func (s *Store) remove(ctx context.Context, path string) error {
	err := translated(s.bucket.Delete(ctx, path))
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// listPageSize is large because the driver for files does not list in the order of the keys, and so skips some between
// pages: "team-a/" comes after "team/" in a directory, and before it as a key.
const listPageSize = 1_000_000

// walk visits every object under a prefix.
func (s *Store) walk(ctx context.Context, prefix string, visit func(*blob.ListObject) error) error {
	for page := blob.FirstPageToken; len(page) > 0; {
		objects, next, err := s.bucket.ListPage(ctx, page, listPageSize, &blob.ListOptions{Prefix: prefix})
		if err != nil {
			return err
		}
		for _, object := range objects {
			if err := visit(object); err != nil {
				return err
			}
		}
		page = next
	}
	return nil
}

func translated(err error) error {
	if gcerrors.Code(err) == gcerrors.NotFound {
		return ErrNotFound
	}
	return err
}
