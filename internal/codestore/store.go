// Package codestore keeps users' code, and the variables that go with it, in immutable Secrets of their namespace.
package codestore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// MaxSize is the largest package that is stored.
	MaxSize = 8 << 20

	chunksAtOnce = 4
)

// The errors that callers tell apart, with errors.Is.
var (
	ErrTooLarge = fmt.Errorf("is larger than the limit of %d MiB for stored code", MaxSize>>20)
	ErrMissing  = errors.New("is not stored in this namespace")
	ErrDamaged  = errors.New("is not what was stored under that name")
)

// Store is the stored code of one namespace.
type Store struct {
	// Reader must read from the API server, since no cache holds these Secrets.
	Reader client.Reader
	// Writer may be nil in a Store that only reads.
	Writer    client.Writer
	Namespace string
}

// Stored is the outcome of Put.
type Stored struct {
	Digest string
	// AlreadyThere tells that nothing had to be uploaded.
	AlreadyThere bool
}

// Put stores a package, or whichever of its chunks are missing. The package is then kept for at least an hour.
func (s Store) Put(ctx context.Context, data []byte) (Stored, error) {
	if len(data) > MaxSize {
		return Stored{}, fmt.Errorf("the package %w", ErrTooLarge)
	}
	if len(data) == 0 {
		return Stored{}, errors.New("the package is empty")
	}

	digest := Digest(data)
	uploaded := make([]bool, countChunks(len(data)))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(chunksAtOnce)
	for index := range uploaded {
		group.Go(func() error {
			chunk := s.chunk(digest, data, index)
			_, err := s.keepSecret(ctx, chunk.Name)
			if !apierrors.IsNotFound(err) {
				return err
			}
			uploaded[index] = true
			return client.IgnoreAlreadyExists(s.Writer.Create(ctx, chunk))
		})
	}
	if err := group.Wait(); err != nil {
		return Stored{}, fmt.Errorf("storing the package: %w", err)
	}
	return Stored{Digest: digest, AlreadyThere: !slices.Contains(uploaded, true)}, nil
}

func (s Store) chunk(digest string, data []byte, index int) *corev1.Secret {
	start := index * chunkSize
	end := min(start+chunkSize, len(data))
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   s.Namespace,
			Name:        nameOfChunk(digest, index),
			Labels:      map[string]string{Label: "code"},
			Annotations: map[string]string{annotationSize: strconv.Itoa(len(data))},
		},
		Type:      codeType,
		Immutable: new(true),
		Data:      map[string][]byte{chunkKey: data[start:end]},
	}
}

func (s Store) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.Namespace, Name: name}
}

// sizeOf reads a package's size from one of its chunks.
func sizeOf(chunk client.Object) (int, error) {
	size, err := strconv.Atoi(chunk.GetAnnotations()[annotationSize])
	if err != nil || size < 1 || size > MaxSize {
		return 0, fmt.Errorf("the Secret %s %w", chunk.GetName(), ErrDamaged)
	}
	return size, nil
}

// orMissing turns the API server's NotFound into ErrMissing.
func orMissing(err error, secretName string) error {
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("the Secret %s %w", secretName, ErrMissing)
	}
	return err
}
