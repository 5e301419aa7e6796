package historyserver

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
)

func (s *server) runs(_ context.Context, c call) (any, error) {
	query, err := queryOfRuns(c.query)
	if err != nil {
		return nil, err
	}
	return s.store.List(c.key.Namespace, query), nil
}

func (s *server) record(ctx context.Context, c call) (any, error) {
	record, err := s.store.Get(ctx, c.key)
	record.Attempts = neverNil(record.Attempts)
	record.Pods = neverNil(record.Pods)
	record.Events = neverNil(record.Events)
	record.Usage = neverNil(record.Usage)
	return record, err
}

func (s *server) objects(ctx context.Context, c call) (any, error) {
	objects, err := s.store.Objects(ctx, c.key)
	if errors.Is(err, historystore.ErrNotFound) {
		return history.Objects{Items: []json.RawMessage{}}, nil // they are stored after the record
	}
	objects.Items = neverNil(objects.Items)
	return objects, err
}

// neverNil spares clients a null in place of an empty list.
func neverNil[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
