package jsonstream

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"unicode/utf8"
)

// Canonical gives a value as json.Marshal would write it after decoding it into an any, but with its numbers as they
// were. It builds no tree. It calls grow before it takes more bytes, and stops if that fails.
func (r *Reader) Canonical(grow func(bytes int) error) ([]byte, error) {
	c := &canonical{in: r, grow: grow}
	err := c.value()
	return c.out, err
}

type canonical struct {
	in   *Reader
	grow func(bytes int) error
	out  []byte
}

func (c *canonical) Write(more []byte) (int, error) {
	if err := c.grow(len(more)); err != nil {
		return 0, err
	}
	c.out = append(c.out, more...)
	return len(more), nil
}

func (c *canonical) put(text string) error {
	_, err := io.WriteString(c, text)
	return err
}

func (c *canonical) value() error {
	first, err := c.in.peek()
	if err != nil {
		return err
	}
	switch first {
	case '{':
		return c.object()
	case '[':
		if err := c.in.count(); err != nil {
			return err
		}
		return c.in.copyElements(c, ']', c.value)
	case '"':
		return c.text()
	default:
		return c.in.Copy(c)
	}
}

// member is where a member of an object is in the output.
type member struct {
	key        string
	start, end int
}

func (c *canonical) object() error {
	if err := c.in.count(); err != nil {
		return err
	}
	var members []member
	err := c.in.copyElements(c, '}', func() error {
		key, err := c.in.key()
		if err != nil {
			return err
		}
		start := len(c.out)
		quoted, _ := json.Marshal(key) // a string always encodes
		if err := c.put(string(quoted) + ":"); err != nil {
			return err
		}
		err = c.value()
		members = append(members, member{key: key, start: start, end: len(c.out)})
		return err
	})
	if err == nil {
		c.sort(members)
	}
	return err
}

// sort puts the members of one object in the order of their keys, in place.
func (c *canonical) sort(members []member) {
	byKey := func(a, b member) int { return cmp.Compare(a.key, b.key) }
	if slices.IsSortedFunc(members, byKey) {
		return
	}
	first := members[0].start
	unsorted := slices.Clone(c.out[first:members[len(members)-1].end])
	slices.SortStableFunc(members, byKey)

	at := first
	for i, m := range members {
		if i > 0 {
			at += copy(c.out[at:], ",")
		}
		at += copy(c.out[at:], unsorted[m.start-first:m.end-first])
	}
}

func (c *canonical) text() error {
	if err := c.put(`"`); err != nil {
		return err
	}
	e := &escaper{to: c}
	if err := c.in.WriteText(e); err != nil {
		return err
	}
	if err := e.flush(len(e.pending)); err != nil {
		return err
	}
	return c.put(`"`)
}

// escaper is a writer that escapes a string of any length as json.Marshal does, a piece at a time.
type escaper struct {
	to      io.Writer
	pending []byte
}

func (e *escaper) Write(more []byte) (int, error) {
	const piece = 4 << 10
	e.pending = append(e.pending, more...)
	if len(e.pending) < piece {
		return len(more), nil
	}

	// The last character may not be whole yet.
	end := len(e.pending) - 1
	for end > len(e.pending)-utf8.UTFMax && !utf8.RuneStart(e.pending[end]) {
		end--
	}
	return len(more), e.flush(end)
}

func (e *escaper) flush(end int) error {
	quoted, _ := json.Marshal(string(e.pending[:end])) // a string always encodes
	e.pending = append(e.pending[:0], e.pending[end:]...)
	_, err := e.to.Write(quoted[1 : len(quoted)-1])
	return err
}
