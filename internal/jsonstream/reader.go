// Package jsonstream picks values out of JSON from an untrusted source, in constant memory.
//
// Package encoding/json holds a whole value, and each whole string, even of fields that it then drops. Decoding tiny
// elements can also take a hundred times their size.
package jsonstream

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/heliostat/heliostat/internal/clip"
)

const (
	// MaxName bounds a key that is read, a number, and a string that Fields reads.
	MaxName  = 512
	maxDepth = 200
	// bytesPerValue bounds the number of values, and so the work. Real answers have about 30 bytes for each.
	bytesPerValue = 16
)

// ErrMisfit means that a value had another type than was asked for. It was skipped, and the rest was read.
var ErrMisfit = errors.New("a value in the JSON has the wrong type")

var errSyntax = errors.New("the text is not JSON")

// LimitError says which limit the JSON is past.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// Reader reads one JSON value. Each of its methods consumes the value that comes next, and takes null for empty.
type Reader struct {
	source   *io.LimitedReader
	in       *bufio.Reader
	maxBytes int
	values   int
	depth    int
	misfit   bool
	scratch  [utf8.UTFMax]byte
}

// NewReader reads at most maxBytes, which is a whole number of MiB.
func NewReader(from io.Reader, maxBytes int) *Reader {
	source := &io.LimitedReader{R: from, N: int64(maxBytes)}
	return &Reader{source: source, in: bufio.NewReader(source), maxBytes: maxBytes}
}

// Size is the number of bytes taken from the source so far.
func (r *Reader) Size() int { return r.maxBytes - int(r.source.N) }

// Values is the number of values met so far, at every depth.
func (r *Reader) Values() int { return r.values }

// Misfit is ErrMisfit if any value so far had the wrong type, or else nil.
func (r *Reader) Misfit() error {
	if r.misfit {
		return ErrMisfit
	}
	return nil
}

// AtList reports whether the next value is a list.
func (r *Reader) AtList() bool {
	first, err := r.peek()
	return err == nil && first == '['
}

// Items calls read for each item of a list. It skips an item that read leaves.
func (r *Reader) Items(read func() error) error {
	if found, err := r.enter('['); !found {
		return err
	}
	return r.elements(']', io.Discard, func() error { return r.readOrSkip(read) })
}

// Members calls read for each member of an object. It skips a value that read leaves.
func (r *Reader) Members(read func(key string) error) error {
	if found, err := r.enter('{'); !found {
		return err
	}
	return r.elements('}', io.Discard, func() error {
		key, err := r.key()
		if err != nil {
			return err
		}
		return r.readOrSkip(func() error { return read(key) })
	})
}

// Fields says, by key, where the members of an object go: into a *string, which keeps at most MaxName bytes, into
// a pointer to a number or a bool, into further Fields, or to a func() error that reads the value.
type Fields map[string]any

// Fields reads the wanted members of an object, and skips the others.
func (r *Reader) Fields(wanted Fields) error {
	return r.Members(func(key string) error {
		switch target := wanted[key].(type) {
		case nil:
			return nil
		case Fields:
			return r.Fields(target)
		case func() error:
			return target()
		case *string:
			return r.Text(target, MaxName/2, MaxName/2)()
		default:
			return r.scalar(target)
		}
	})
}

// Text gives a function that reads a string. Of a long one it keeps so many bytes of the start and of the end,
// around clip.Gap.
func (r *Reader) Text(target *string, start, end int) func() error {
	return func() error {
		text := clip.Ends{Start: start, End: end}
		err := r.WriteText(&text)
		*target = text.String()
		return err
	}
}

// WriteText writes the characters of a string.
func (r *Reader) WriteText(to io.Writer) error {
	if found, err := r.enter('"'); !found {
		return err
	}
	return r.characters(to, r.decodeEscape)
}

func (r *Reader) key() (string, error) {
	if err := r.expect('"'); err != nil {
		return "", err
	}
	key := &shortText{}
	if err := r.characters(key, r.decodeEscape); err != nil {
		return "", err
	}
	return strings.ToValidUTF8(string(*key), "?"), r.expect(':')
}

func (r *Reader) scalar(target any) error {
	first, err := r.peek()
	if err != nil {
		return err
	}
	if !isLiteral(first) {
		r.misfit = true
		return nil
	}

	text := &shortText{}
	if err := r.Copy(text); err != nil {
		return err
	}
	if err := json.Unmarshal(*text, target); err != nil {
		r.misfit = true
	}
	return nil
}

func (r *Reader) readOrSkip(read func() error) error {
	before := r.values
	if err := read(); err != nil || r.values > before {
		return err
	}
	return r.Copy(io.Discard)
}

// enter consumes the first byte of a value if it is the wanted one. Otherwise it skips the value.
func (r *Reader) enter(wanted byte) (found bool, err error) {
	first, err := r.peek()
	if err != nil {
		return false, err
	}
	if first == wanted {
		r.discard(1)
		err := r.count()
		return err == nil, err
	}

	if start, _ := r.in.Peek(len("null")); string(start) != "null" {
		r.misfit = true
	}
	return false, r.Copy(io.Discard)
}

func (r *Reader) count() error {
	r.values++
	if most := r.maxBytes / bytesPerValue; r.values > most {
		return LimitError(fmt.Sprintf("it has more than %d values", most))
	}
	return nil
}

// shortText is a writer that refuses more than MaxName bytes.
type shortText []byte

func (t *shortText) Write(more []byte) (int, error) {
	if len(*t)+len(more) > MaxName {
		return 0, LimitError(fmt.Sprintf("it has a name or a number of more than %d bytes", MaxName))
	}
	*t = append(*t, more...)
	return len(more), nil
}
