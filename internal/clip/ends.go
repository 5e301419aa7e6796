package clip

import "strings"

// Gap stands where Ends has left text out.
const Gap = "[...]"

// Ends is a writer that keeps both ends of a text of any length, in bounded memory.
type Ends struct {
	// Start and End are how many bytes of each end to keep.
	Start int
	End   int

	kept []byte
	cut  bool
}

// Write never fails.
func (e *Ends) Write(more []byte) (int, error) {
	e.kept = append(e.kept, more...)
	if len(e.kept) > e.Start+2*e.End {
		e.dropMiddle()
	}
	return len(more), nil
}

func (e *Ends) dropMiddle() {
	e.kept = append(e.kept[:e.Start], e.kept[len(e.kept)-e.End:]...)
	e.cut = true
}

// String is what was written, with Gap in place of its middle if it was too long. It is valid UTF-8.
func (e *Ends) String() string {
	if len(e.kept) > e.Start+e.End {
		e.dropMiddle()
	}
	text := string(e.kept)
	if e.cut {
		text = text[:e.Start] + Gap + text[e.Start:]
	}
	return strings.ToValidUTF8(text, "")
}
