package plugin

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/heliostat/heliostat/internal/ray"
)

// overlap is how much text must match to join a saved tail to the stream.
const overlap = 200

// streamLineEnds changes line ends as Ray does in the stream.
var streamLineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// resumingWriter passes on what is new in a stream that can start again from its beginning.
type resumingWriter struct {
	out io.Writer
	// seen counts the bytes since the stream last started.
	seen int
	// written counts the bytes that were passed on.
	written int
	// lines counts the line ends among them.
	lines int
	// last is the end of what was passed on.
	last string

	// busy is held during a write, and guards lastActive. Only idleFor may be called beside a running stream.
	busy       sync.Mutex
	lastActive time.Time
}

// restart tells the writer that the stream starts again.
func (w *resumingWriter) restart() {
	w.seen = 0
	w.lastActive = time.Now()
}

func (w *resumingWriter) Write(text []byte) (int, error) {
	w.busy.Lock()
	defer w.busy.Unlock()

	repeated := min(max(w.written-w.seen, 0), len(text))
	fresh := text[repeated:]
	w.seen += len(text)
	w.written += len(fresh)
	w.lines += bytes.Count(fresh, []byte("\n"))
	w.last = endOf(w.last + string(fresh))

	_, err := w.out.Write(fresh)
	w.lastActive = time.Now()
	return len(text), err
}

// idleFor is how long the stream has been silent. One that waits for a slow reader, such as a pager, is not silent.
func (w *resumingWriter) idleFor() time.Duration {
	if !w.busy.TryLock() {
		return 0
	}
	defer w.busy.Unlock()
	return time.Since(w.lastActive)
}

func endOf(text string) string { return text[max(len(text)-overlap, 0):] }

// restOf is the part of the log's tail that comes after what was passed on. If the two do not meet, it is the
// whole tail, and joins is false.
func (w *resumingWriter) restOf(tail string) (rest string, joins bool) {
	isWholeLog := !ray.MayLackStart(tail)
	tail = streamLineEnds.Replace(tail)
	if isWholeLog && strings.HasSuffix(tail[:min(w.written, len(tail))], w.last) {
		return tail[min(w.written, len(tail)):], true
	}
	if at := strings.LastIndex(tail, w.last); at >= 0 && w.last != "" {
		return tail[at+len(w.last):], true
	}
	// The operator masks secrets in what it saves, which changes the text of a line and leaves the count of lines.
	if isWholeLog {
		lines := slices.Collect(strings.Lines(tail))
		return strings.Join(lines[min(w.lines, len(lines)):], ""), true
	}
	return tail, false
}
