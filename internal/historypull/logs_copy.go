package historypull

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/internal/mask"
	"github.com/heliostat/heliostat/internal/rayerror"
)

const (
	// longestLine is how far a piece's edge is moved so that it falls between lines.
	longestLine = 64 << 10
	// piecesPerSave is how much of a long copy a crash can cost.
	piecesPerSave = 32
)

// errHurry ends a copy that would leave no time for the log's end.
var errHurry = errors.New("the last snapshot is short of time")

// copyRange masks and stores a stretch of a log that reaches to size. Its offsets count across rotations.
func (c *logCopy) copyRange(ctx context.Context, wanted stretch, size int64) error {
	if wanted.to <= wanted.from {
		return nil
	}
	// The bytes before the stretch show a value that straddles its start.
	start := max(wanted.from-mask.Reach, c.Base)
	r := &logReader{logCopy: c, start: start, from: wanted.from, to: wanted.to, size: size}
	onPod := stretch{name: wanted.name, from: start - c.Base, to: wanted.to - c.Base}
	return c.stream(ctx, c.by, onPod, func(text []byte) ([]byte, error) { return r.take(ctx, text) })
}

// logReader cuts a stretch into pieces whose edges are safe to mask at.
type logReader struct {
	*logCopy
	// start is the offset of the next text, and from that of its first byte that is still to be stored.
	start, from int64
	to, size    int64
	pieces      int
}

// take stores most of a text, and gives back the part that the next one must begin with.
func (r *logReader) take(ctx context.Context, text []byte) ([]byte, error) {
	from := int(r.from - r.start)
	if r.pieces == 0 && r.from == r.end && checkOf(text[:from]) != r.Check {
		return nil, errChanged
	}
	if r.pieces == 0 && r.from > r.end {
		from = startOfLine(text, from)
	}
	r.pieces++

	to, data := r.maskPiece(text, from)
	if to > from {
		piece := historystore.Piece{From: r.start + int64(from), To: r.start + int64(to), Data: data}
		piece.Bookmark = history.Bookmark{Base: r.Base, Check: checkOf(text[:to])}
		if err := r.storePiece(ctx, piece); err != nil {
			return nil, err
		}
	}

	isLate := !r.hurry.IsZero() && time.Now().After(r.hurry)
	if isLate && r.size-r.end > 2*pieceSize {
		return nil, errHurry
	}
	kept := max(to-mask.Reach, 0)
	r.from = r.start + int64(to)
	r.start += int64(kept)
	return bytes.Clone(text[kept:]), nil
}

// maskPiece says where a piece ends, and gives its bytes. It holds back what may be the start of a secret value.
func (r *logReader) maskPiece(text []byte, from int) (int, []byte) {
	out := make([]byte, 0, len(text)-from)
	isAtEnd := r.start+int64(len(text)) == r.size
	if isAtEnd && r.isFinal {
		return len(text), withoutEnvVars(r.mask.AppendRest(out, text, from), r.file.Role)
	}

	to := max(len(text)-r.mask.Unfinished(text), from)
	lineStart := from + bytes.LastIndexByte(text[from:to], '\n') + 1
	isShort := lineStart > from && to-lineStart < longestLine
	if isShort && !isAtEnd {
		to = lineStart
	}
	return to, withoutEnvVars(r.mask.Append(out, text, from, to), r.file.Role)
}

// startOfLine is where the next line starts, unless that would lose much of a text.
func startOfLine(text []byte, from int) int {
	near := text[max(from-1, 0):min(from+longestLine, (from+len(text))/2)]
	if at := bytes.IndexByte(near, '\n'); at >= 0 {
		return max(from-1, 0) + at + 1
	}
	return from
}

func (r *logReader) storePiece(ctx context.Context, piece historystore.Piece) error {
	if err := r.store.Append(ctx, r.at, &r.file, piece); err != nil {
		return ofStore(err)
	}
	r.end = piece.To
	r.Bookmark = piece.Bookmark
	r.catalog.put(r.file)
	if r.file.Role != history.SystemLog {
		r.changes.Add(1)
	}

	if r.pieces%piecesPerSave == 0 {
		return r.catalog.save(ctx)
	}
	return nil
}

// withoutEnvVars hides the runtime environments that Ray quotes, since no job's record has those of ray.init() or of
// a task. Ray's own logs quote them in many spellings, so there the rest of the line goes.
func withoutEnvVars(text []byte, role history.FileRole) []byte {
	word := []byte("env_vars")
	if !bytes.Contains(text, word) {
		return text
	}

	out := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		at := bytes.Index(line, word)
		switch {
		case at < 0:
			out = append(out, line...)
		case role == history.SystemLog:
			out = append(out, line[:at+len(word)]...)
			out = append(out, " "+rayerror.Hidden+"\n"...)
		default:
			out = append(out, rayerror.WithoutEnvVars(string(line))...)
		}
	}
	return out
}
