package codestore

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"

	corev1 "k8s.io/api/core/v1"
)

// Reader streams a package, and holds one chunk of it at a time. It gives out the last chunk only if the digest is
// right, so whoever expects Size bytes never takes a damaged package for a whole one.
type Reader struct {
	// Size is that of the whole package.
	Size int

	fetch  func(name string) (*corev1.Secret, error)
	digest string
	hash   hash.Hash
	// fetched counts the chunks so far, and unread is what is left of the latest.
	fetched int
	unread  []byte
	err     error
}

// Open reads a package's first chunk. Its errors, and those of Read, can be ErrMissing or ErrDamaged.
func (s Store) Open(ctx context.Context, digest string) (*Reader, error) {
	r := &Reader{digest: digest, hash: sha256.New()}
	r.fetch = func(name string) (*corev1.Secret, error) { return s.readSecret(ctx, name, codeType) }

	first, err := r.fetch(nameOfChunk(digest, 0))
	if err != nil {
		return nil, err
	}
	r.Size, err = sizeOf(first)
	if err != nil {
		return nil, err
	}
	if err := r.take(first); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) Read(buffer []byte) (int, error) {
	if len(r.unread) == 0 && r.err == nil {
		r.err = r.advance()
	}
	if r.err != nil {
		return 0, r.err
	}

	count := copy(buffer, r.unread)
	r.unread = r.unread[count:]
	return count, nil
}

func (r *Reader) advance() error {
	if r.fetched == countChunks(r.Size) {
		return io.EOF
	}
	chunk, err := r.fetch(nameOfChunk(r.digest, r.fetched))
	if err != nil {
		return err
	}
	return r.take(chunk)
}

// take checks the next chunk, and makes it the one to read from.
func (r *Reader) take(chunk *corev1.Secret) error {
	data := chunk.Data[chunkKey]
	if len(data) != min(chunkSize, r.Size-r.fetched*chunkSize) {
		return fmt.Errorf("the Secret %s %w", chunk.Name, ErrDamaged)
	}
	r.hash.Write(data)
	r.fetched++

	isLast := r.fetched == countChunks(r.Size)
	if isLast && shorten(r.hash.Sum(nil)) != r.digest {
		return fmt.Errorf("the package in the Secrets %s%s-* %w", codePrefix, r.digest, ErrDamaged)
	}
	r.unread = data
	return nil
}

// readSecret refuses a Secret of another type, so that the operator reads nothing else on a user's behalf.
func (s Store) readSecret(ctx context.Context, name string, wanted corev1.SecretType) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := s.Reader.Get(ctx, s.key(name), secret); err != nil {
		return nil, orMissing(err, name)
	}
	if secret.Type != wanted {
		return nil, fmt.Errorf("the Secret %s %w: its type is not %s", name, ErrDamaged, wanted)
	}
	return secret, nil
}
