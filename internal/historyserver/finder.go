package historyserver

import (
	"bytes"
	"context"
	"unicode"
	"unicode/utf8"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyapi"
)

const (
	// maxExcerpt is the most of a line that a match shows, and excerptLead how much of that comes before the text.
	maxExcerpt  = 2000
	excerptLead = 200
	// maxHeld is how much of a line is held. A longer one is searched in parts that overlap.
	maxHeld = 64 << 10
	// maxShown bounds the text of all matches together. JSON can take six times as much.
	maxShown = 512 << 10
)

// finder is a writer that finds the lines with a text. It takes the same memory however long the file or a line is.
type finder struct {
	ctx context.Context
	// text is folded.
	text    []byte
	limit   int
	matches history.List[historyapi.Match]
	shown   int

	line int64
	// held is the end of what has come of the current line, and offset is where that starts in the file.
	held   []byte
	offset int64
	// hasMatched tells that an earlier part of the current line has the text.
	hasMatched bool
	folded     []byte
}

func newFinder(ctx context.Context, text string, limit int) *finder {
	return &finder{ctx: ctx, text: fold(nil, []byte(text)), limit: limit, line: 1}
}

// Write stops a search whose caller has gone, which a volume would not.
func (f *finder) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		part, after, isEnd := bytes.Cut(rest[:min(len(rest), maxHeld)], []byte{'\n'})
		rest = rest[min(len(rest), maxHeld)-len(after):]

		f.held = append(f.held, part...)
		if isEnd {
			f.endLine()
		} else if len(f.held) >= maxHeld {
			// A match near the end is left for the next part, which has the text on both its sides.
			f.searchBefore(len(f.held) - maxExcerpt)
			f.drop(len(f.held) - 2*maxExcerpt)
		}
	}
	return len(data), f.ctx.Err()
}

// finish gives the first matches, and the count of all.
func (f *finder) finish() history.List[historyapi.Match] {
	f.endLine()
	f.matches.Items = neverNil(f.matches.Items)
	return f.matches
}

func (f *finder) endLine() {
	f.searchBefore(len(f.held))
	f.drop(len(f.held))
	f.offset++
	f.line++
	f.hasMatched = false
}

func (f *finder) drop(count int) {
	f.held = append(f.held[:0], f.held[count:]...)
	f.offset += int64(count)
}

// searchBefore looks for a match that starts before an index of held.
func (f *finder) searchBefore(end int) {
	if f.hasMatched {
		return
	}
	f.folded = fold(f.folded, f.held)
	at := bytes.Index(f.folded, f.text)
	if at < 0 || at >= end {
		return
	}

	f.hasMatched = true
	f.matches.Total++
	if len(f.matches.Items) < f.limit && f.shown < maxShown {
		from, to := excerpt(f.held, at)
		match := historyapi.Match{Line: f.line, Offset: f.offset + int64(from), Text: string(f.held[from:to])}
		f.matches.Items = append(f.matches.Items, match)
		f.shown += len(match.Text)
	}
}

// excerpt chooses the part of a line to show of a match, and splits no character.
func excerpt(line []byte, at int) (from, to int) {
	if len(line) <= maxExcerpt {
		return 0, len(line)
	}

	from = max(at-excerptLead, 0)
	for from < at && !utf8.RuneStart(line[from]) {
		from++
	}
	to = min(from+maxExcerpt, len(line))
	for to < len(line) && to > at+maxText && !utf8.RuneStart(line[to]) {
		to--
	}
	return from, to
}

// fold copies text into a buffer in lower case. It keeps every offset, so it leaves the few letters whose lower case
// has another length.
func fold(buffer, text []byte) []byte {
	folded := append(buffer[:0], text...)
	for i := 0; i < len(folded); i++ {
		switch b := folded[i]; {
		case 'A' <= b && b <= 'Z':
			folded[i] += 'a' - 'A'
		case b >= utf8.RuneSelf:
			letter, size := utf8.DecodeRune(folded[i:])
			if lower := unicode.ToLower(letter); utf8.RuneLen(lower) == size {
				utf8.EncodeRune(folded[i:], lower)
			}
			i += size - 1
		}
	}
	return folded
}
