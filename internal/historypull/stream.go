package historypull

import (
	"context"
	"errors"
	"io"
	"time"
)

// stallTimeout is how long a pod may take over one piece.
const stallTimeout = 10 * time.Second

var (
	errStalled = errors.New("the pod stopped answering")
	errChanged = errors.New("it changed while it was read")
)

// stretch is a range of a file on a pod.
type stretch struct {
	name     string
	from, to int64
}

// stream hands on a stretch in pieces, within the memory that all pulls share. Each piece follows the bytes that the
// last call of use has given back.
func (p *pull) stream(ctx context.Context, by route, wanted stretch, use func(piece []byte) (kept []byte, err error)) error {
	reading, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	stall := time.AfterFunc(stallTimeout, func() { abort(errStalled) })
	defer stall.Stop()
	if _, isSlowToSeek := by.(byHead); isSlowToSeek {
		stall.Stop() // the client has a limit for the whole file
	}
	body, err := by.open(reading, wanted.name, wanted.from, wanted.to)
	if err != nil {
		return whyCutShort(reading, err)
	}
	defer body.Close()

	var kept []byte
	for left := wanted.to - wanted.from; left > 0; left -= pieceSize {
		stall.Stop()
		size := min(left, pieceSize)
		free, err := p.memory.take(ctx, p.at.Namespace, size)
		if err != nil {
			return err
		}

		piece := append(make([]byte, 0, len(kept)+int(size)), kept...)
		stall.Reset(stallTimeout)
		_, err = io.ReadFull(body, piece[len(kept):cap(piece)])
		stall.Stop()
		if err == nil {
			kept, err = use(piece[:cap(piece)])
		} else {
			err = whyCutShort(reading, err)
		}
		free()
		if err != nil {
			return err
		}
	}
	return nil
}

func whyCutShort(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errChanged
	}
	return err
}
