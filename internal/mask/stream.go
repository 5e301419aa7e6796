package mask

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/heliostat/heliostat/internal/clip"
)

// Reach is the length of the longest text that a Stream looks for.
const Reach = 256

// Stream hides values in a text that is read in parts. Its speed hardly depends on how many values there are.
type Stream struct {
	// patterns are sorted by their texts.
	patterns []pattern
	// signs has a bit for the first signLength bytes of each pattern, which rules out most positions in a text at once.
	signs      [1 << 10]uint64
	signLength int
}

// pattern is a text in which the bytes from start to end are secret.
type pattern struct {
	text       []byte
	start, end int
}

// Variable is a secret value, with its name.
type Variable struct {
	Name  string
	Value string
}

// NewStream hides what New does. Several variables may have one name.
func NewStream(variables []Variable) *Stream {
	s := &Stream{signLength: shortest}
	for _, variable := range variables {
		for pair := range slices.Chunk(afterName(variable.Name, variable.Value), 2) {
			before, after, _ := strings.Cut(pair[1], hidden)
			s.add(pattern{text: []byte(pair[0]), start: len(before), end: len(pair[0]) - len(after)})
		}
		for _, spelling := range spellings(variable.Value) {
			for _, piece := range cut(spelling) {
				s.add(pattern{text: []byte(piece), end: len(piece)})
			}
		}
	}

	slices.SortStableFunc(s.patterns, func(a, b pattern) int { return bytes.Compare(a.text, b.text) })
	s.patterns = slices.CompactFunc(s.patterns, func(a, b pattern) bool { return bytes.Equal(a.text, b.text) })
	s.patterns = slices.Clone(s.patterns) // frees the room that the repeats took
	for _, p := range s.patterns {
		word, bit := s.signOf(p.text)
		s.signs[word] |= bit
	}
	return s
}

func (s *Stream) add(p pattern) {
	if len(p.text) > Reach || p.end <= p.start {
		return
	}
	s.signLength = min(s.signLength, len(p.text))
	s.patterns = append(s.patterns, p)
}

func (s *Stream) signOf(text []byte) (word, bit uint64) {
	var padded [8]byte
	if len(text) < len(padded) {
		copy(padded[:], text)
		text = padded[:]
	}
	const spread = 0x9e3779b97f4a7c15 // Fibonacci hashing
	first := binary.LittleEndian.Uint64(text) << (64 - 8*s.signLength)
	hash := (first ^ first>>32) * spread >> 48
	return hash >> 6, 1 << (hash & 63)
}

// Append adds text[from:to] to out, with the values hidden. The rest of the text shows values that straddle either
// end, so it should begin Reach bytes before from, and to should leave out what is Unfinished.
func (s *Stream) Append(out, text []byte, from, to int) []byte {
	if len(s.patterns) == 0 {
		return append(out, text[from:to]...)
	}

	done := from
	for i := 0; i < to && i+s.signLength <= len(text); i++ {
		if word, bit := s.signOf(text[i:]); s.signs[word]&bit == 0 {
			continue
		}
		found, isFound := s.longestAt(text[i:])
		start := i + found.start
		end := min(i+found.end, to)
		if !isFound || end <= done || start >= to {
			continue
		}
		// Values that touch or overlap, as the pieces of a long one do, share one mark.
		if start > done || done == from {
			out = append(out, text[done:max(start, done)]...)
			out = append(out, hidden...)
		}
		done = end
	}
	return append(out, text[done:to]...)
}

// AppendRest is like Append for a text that has ended, perhaps in the middle of a value.
func (s *Stream) AppendRest(out, text []byte, from int) []byte {
	unfinished := s.Unfinished(text)
	if unfinished < shortest {
		return s.Append(out, text, from, len(text))
	}
	out = s.Append(out, text, from, max(len(text)-unfinished, from))
	return append(bytes.TrimSuffix(out, []byte(hidden)), hidden...)
}

// Unfinished is how many bytes at a text's end may be the start of a value.
func (s *Stream) Unfinished(text []byte) int {
	for length := min(len(text), Reach); length > 0 && len(s.patterns) > 0; length-- {
		end := text[len(text)-length:]
		next, isWhole := s.search(end)
		if isWhole {
			next++
		}
		if next < len(s.patterns) && bytes.HasPrefix(s.patterns[next].text, end) {
			return length
		}
	}
	return 0
}

// Text hides the values in a short text, and what is left of one beside a clip.Gap.
func (s *Stream) Text(text string) string {
	if len(s.patterns) == 0 || text == "" {
		return text
	}

	parts := strings.SplitN(text, clip.Gap, maxGaps)
	for i, part := range parts {
		var out []byte
		from := 0
		if i > 0 {
			from = s.leftOver(part)
		}
		if from > 0 {
			out = []byte(hidden)
		}
		if i < len(parts)-1 {
			parts[i] = string(s.AppendRest(out, []byte(part), from))
		} else {
			parts[i] = string(s.Append(out, []byte(part), from, len(part)))
		}
	}
	return strings.ToValidUTF8(strings.Join(parts, clip.Gap), "")
}

// maxGaps bounds the work for a text that has many of its own.
const maxGaps = 8

// leftOver is how many bytes at a text's start are the end of a value.
func (s *Stream) leftOver(text string) int {
	longest := 0
	for _, p := range s.patterns {
		longest = max(longest, overlap(string(p.text), text))
	}
	return longest
}

// longestAt finds the longest pattern that a text starts with. That is the last one which sorts before the text, or
// else it is within what those two have in common.
func (s *Stream) longestAt(text []byte) (pattern, bool) {
	for len(text) >= s.signLength {
		at, isWhole := s.search(text)
		if isWhole {
			return s.patterns[at], true
		}
		if at == 0 {
			break
		}
		before := s.patterns[at-1].text
		common := 0
		for common < min(len(before), len(text)) && before[common] == text[common] {
			common++
		}
		text = text[:common]
	}
	return pattern{}, false
}

func (s *Stream) search(text []byte) (int, bool) {
	compare := func(p pattern, text []byte) int { return bytes.Compare(p.text, text) }
	return slices.BinarySearchFunc(s.patterns, text, compare)
}
