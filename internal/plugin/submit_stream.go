package plugin

import (
	"io"
	"strings"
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
	// last is the end of what was passed on.
	last string
}

// restart tells the writer that the stream starts again.
func (w *resumingWriter) restart() { w.seen = 0 }

func (w *resumingWriter) Write(text []byte) (int, error) {
	repeated := min(max(w.written-w.seen, 0), len(text))
	fresh := text[repeated:]
	w.seen += len(text)
	w.written += len(fresh)
	w.last = endOf(w.last + string(fresh))

	_, err := w.out.Write(fresh)
	return len(text), err
}

func endOf(text string) string { return text[max(len(text)-overlap, 0):] }

// finishWith passes on the part of the stream's tail that comes after what was last passed on.
func (w *resumingWriter) finishWith(tail string) {
	tail = streamLineEnds.Replace(tail)
	if at := strings.LastIndex(tail, w.last); at >= 0 && w.last != "" {
		tail = tail[at+len(w.last):]
	}
	_, _ = io.WriteString(w.out, tail)
}
