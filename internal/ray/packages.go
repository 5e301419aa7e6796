package ray

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// An upload first gets a short turn. If that is not enough, it starts again among the slow ones, where it delays no
// head that is well.
const (
	quickUploads = 4
	quickTurn    = 5 * time.Second
	slowUploads  = 4
	slowTurn     = time.Minute
)

var errUploadTooSlow = errors.New("the upload took too long")

func packagePath(name string) string { return "/api/packages/gcs/" + url.PathEscape(name) }

// Package is a file that a runtime environment names as gcs://Name.
type Package struct {
	Name string
	// Open is called only if the head lacks the package. If the content fails before its end, Ray stores none of it.
	Open func(ctx context.Context) (content io.Reader, size int, err error)
}

// Uploader streams packages to heads, a few at a time.
type Uploader struct {
	quick *turns
	slow  *turns
}

// NewUploader makes an Uploader with turns of its own.
func NewUploader() Uploader {
	return Uploader{quick: newTurns(quickUploads), slow: newTurns(slowUploads)}
}

// Provide makes sure that a head has a package, and keeps it for the next ten minutes.
func (u Uploader) Provide(ctx context.Context, head Client, p Package) error {
	err := head.providePackage(ctx, p, u.quick, quickTurn)
	if errors.Is(err, errUploadTooSlow) {
		return head.providePackage(ctx, p, u.slow, slowTurn)
	}
	return err
}

func (c Client) providePackage(ctx context.Context, p Package, queue *turns, timeout time.Duration) error {
	err := c.pinPackage(ctx, p.Name)
	// A proxy on the way may answer 404 too.
	if !answered(err, http.StatusNotFound, "does not exist") {
		return err
	}

	endTurn, err := queue.take(ctx)
	if err != nil {
		return ctx.Err()
	}
	err = c.uploadPackage(ctx, p, timeout)
	endTurn()
	if err != nil {
		return err
	}

	// The first pin may have run out during the wait for a turn.
	return c.pinPackage(ctx, p.Name)
}

func (c Client) pinPackage(ctx context.Context, name string) error {
	return c.get(ctx, packagePath(name), ignoreBody)
}

func (c Client) uploadPackage(ctx context.Context, p Package, timeout time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errUploadTooSlow)
	defer cancel()

	err := c.putPackage(ctx, p)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c Client) putPackage(ctx context.Context, p Package) error {
	content, size, err := p.Open(ctx)
	if err != nil {
		return err
	}

	source := &watchedReader{source: content}
	put := request{
		method:     http.MethodPut,
		path:       packagePath(p.Name),
		stream:     source,
		streamSize: size,
		timeout:    uploadTimeout,
	}
	err = c.call(ctx, put, ignoreBody)
	if failure := source.failure.Load(); failure != nil {
		return *failure
	}
	return err
}

// watchedReader keeps its source's error, which a request would report as a broken connection.
type watchedReader struct {
	source  io.Reader
	failure atomic.Pointer[error]
}

func (r *watchedReader) Read(into []byte) (int, error) {
	count, err := r.source.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		r.failure.Store(new(err))
	}
	return count, err
}
