package apiv1

import (
	"errors"
	"strings"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/ray"
)

const (
	maxLog  = 16 << 20
	logNote = "\n[The API server has cut this log at 16 MiB. `ray job logs` gives all of it.]\n"
)

var errLogIsFull = errors.New("the log is longer than an answer may be")

// logStart is a writer that keeps the start of a log. Clients print a log by offset, so its end would be no use to them.
type logStart struct {
	reserve ray.Reserve
	text    strings.Builder
	isCut   bool
}

func (l *logStart) Write(more []byte) (int, error) {
	kept := more[:min(len(more), maxLog-l.text.Len())]
	if err := l.reserve(clip.StoredSize(string(kept))); err != nil {
		return 0, err
	}
	l.text.Write(kept)

	if len(kept) < len(more) {
		l.isCut = true
		return len(kept), errLogIsFull
	}
	return len(kept), nil
}

func (l *logStart) String() string {
	text := strings.ToValidUTF8(l.text.String(), "?")
	if l.isCut {
		return text + logNote
	}
	return text
}
