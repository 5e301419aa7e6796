package historypull

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"strings"
	"time"

	"github.com/heliostat/heliostat/internal/ray"
)

// answerTimeout is how long an agent may take to begin its answer.
const answerTimeout = 5 * time.Second

// route is a way to the log directory of one node. A file that is not there is ray.ErrUnreadable.
type route interface {
	// list gives the entries of a directory, with the directory in front. A subdirectory's ends with a slash.
	list(ctx context.Context, dir string, most int) ([]string, error)
	// listAll goes into subdirectories too.
	listAll(ctx context.Context, dir string, most int) ([]string, error)
	// peek measures a file, and gives what it has of a short range.
	peek(ctx context.Context, name string, from, to int64) (glimpse, error)
	open(ctx context.Context, name string, from, to int64) (io.ReadCloser, error)
}

type glimpse struct {
	data []byte
	size int64
	// version changes when the file does.
	version uint32
}

// byAgent asks the pod itself.
type byAgent struct{ ray.Agent }

func (a byAgent) list(ctx context.Context, dir string, most int) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return a.ListDirectory(ctx, dir, most)
}

func (a byAgent) listAll(ctx context.Context, dir string, most int) ([]string, error) {
	names, err := a.list(ctx, dir, most)
	for i := 0; i < len(names) && err == nil; i++ {
		if below, isDirectory := strings.CutSuffix(names[i], "/"); isDirectory {
			var more []string
			more, err = a.list(ctx, below, most-len(names))
			names = append(names, more...)
		}
	}
	return names, err
}

func (a byAgent) peek(ctx context.Context, name string, from, to int64) (glimpse, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()

	// A range cannot be empty.
	part, err := a.Open(ctx, name, from, max(to, from+1))
	if err != nil {
		return glimpse{}, err
	}
	defer part.Close()

	data, err := io.ReadAll(io.LimitReader(part, to-from+1))
	data = data[:min(int64(len(data)), to-from)]
	return glimpse{data: data, size: part.FileSize, version: crc32.ChecksumIEEE([]byte(part.Version))}, err
}

func (a byAgent) open(ctx context.Context, name string, from, to int64) (io.ReadCloser, error) {
	return a.Open(ctx, name, from, to)
}

// byHead asks the dashboard, which gives neither sizes nor offsets. Each call reads a file from its start.
type byHead struct {
	head ray.Client
	node string
}

func (h byHead) list(ctx context.Context, dir string, most int) ([]string, error) {
	return h.head.ListDirectory(ctx, h.node, dir, most)
}

func (h byHead) listAll(ctx context.Context, dir string, most int) ([]string, error) {
	return h.head.ListFiles(ctx, h.node, dir, most)
}

func (h byHead) peek(ctx context.Context, name string, from, to int64) (glimpse, error) {
	// The head would wait a minute for a node that hangs.
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	stall := time.AfterFunc(stallTimeout, func() { abort(errStalled) })
	defer stall.Stop()

	var data strings.Builder
	wanted := &window{from: from, to: to, out: &data}
	sum := crc32.NewIEEE()
	err := h.head.CopyFile(ctx, h.node, name, io.MultiWriter(wanted, sum, progress{stall: stall}))
	if err != nil {
		return glimpse{}, whyCutShort(ctx, err)
	}
	return glimpse{data: []byte(data.String()), size: wanted.position, version: sum.Sum32()}, nil
}

// progress is a writer that puts a stall off.
type progress struct{ stall *time.Timer }

func (p progress) Write(more []byte) (int, error) {
	p.stall.Reset(stallTimeout)
	return len(more), nil
}

func (h byHead) open(ctx context.Context, name string, from, to int64) (io.ReadCloser, error) {
	reader, writer := io.Pipe()
	go func() {
		writer.CloseWithError(h.head.CopyFile(ctx, h.node, name, &window{from: from, to: to, out: writer}))
	}()

	// An empty read returns once the range is reached, so that the way there does not count as a stall.
	if _, err := reader.Read(nil); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return reader, nil
}

// window is a writer that passes on one range of what it is given.
type window struct {
	from, to int64
	out      io.Writer
	position int64
}

func (w *window) Write(more []byte) (int, error) {
	start := max(w.from-w.position, 0)
	end := min(w.to-w.position, int64(len(more)))
	w.position += int64(len(more))
	if start >= end {
		return len(more), nil
	}
	_, err := w.out.Write(more[start:end])
	return len(more), err
}
