package jsonstream

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Copy writes a value as it was sent, without the white space. It checks the structure, and not the spelling of
// numbers and escapes.
func (r *Reader) Copy(to io.Writer) error {
	first, err := r.peek()
	if err != nil {
		return err
	}
	if err := r.count(); err != nil {
		return err
	}

	switch {
	case first == '"':
		return r.copyString(to)
	case first == '[':
		return r.copyElements(to, ']', func() error { return r.Copy(to) })
	case first == '{':
		return r.copyElements(to, '}', func() error { return r.copyMember(to) })
	case isLiteral(first):
		return r.copyWhile(to, &literalBytes)
	default:
		return errSyntax
	}
}

func (r *Reader) copyElements(to io.Writer, closing byte, element func() error) error {
	if err := r.copyBytes(to, 1); err != nil {
		return err
	}
	return r.elements(closing, to, element)
}

func (r *Reader) copyMember(to io.Writer) error {
	if err := r.require('"'); err != nil {
		return err
	}
	if err := r.copyString(to); err != nil {
		return err
	}
	if err := r.require(':'); err != nil {
		return err
	}
	if err := r.copyBytes(to, 1); err != nil {
		return err
	}
	return r.Copy(to)
}

func (r *Reader) copyString(to io.Writer) error {
	if err := r.copyBytes(to, 1); err != nil {
		return err
	}
	if err := r.characters(to, r.copyEscape); err != nil {
		return err
	}
	_, err := io.WriteString(to, `"`)
	return err
}

// elements reads a list or an object from after its opening. It writes the commas and the closing.
func (r *Reader) elements(closing byte, to io.Writer, element func() error) error {
	r.depth++
	defer func() { r.depth-- }()
	if r.depth > maxDepth {
		return LimitError(fmt.Sprintf("it is nested more than %d deep", maxDepth))
	}

	for done := 0; ; done++ {
		next, err := r.peek()
		if err != nil {
			return err
		}
		if next == closing {
			return r.copyBytes(to, 1)
		}
		if done > 0 {
			if next != ',' {
				return errSyntax
			}
			if err := r.copyBytes(to, 1); err != nil {
				return err
			}
		}
		if err := element(); err != nil {
			return err
		}
	}
}

// characters reads a string from after its opening quote.
func (r *Reader) characters(to io.Writer, escape func(io.Writer) error) error {
	for {
		if err := r.copyWhile(to, &plainBytes); err != nil {
			return err
		}
		next, err := r.ahead(1)
		if err != nil {
			return err
		}
		if next[0] == '"' {
			r.discard(1)
			return nil
		}
		if err := escape(to); err != nil {
			return err
		}
	}
}

func (r *Reader) copyEscape(to io.Writer) error { return r.copyBytes(to, len(`\n`)) }

func (r *Reader) decodeEscape(to io.Writer) error {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	escape, err := r.ahead(len(`\n`))
	if err != nil {
		return err
	}
	if i := strings.IndexByte(letters, escape[1]); i >= 0 {
		r.discard(len(escape))
		return r.writeRune(to, rune(meanings[i]))
	}

	character, found := r.codeAhead()
	if !found {
		return errSyntax
	}
	r.discard(codeLength)
	if !utf16.IsSurrogate(character) {
		return r.writeRune(to, character)
	}

	second, _ := r.codeAhead()
	character = utf16.DecodeRune(character, second)
	if character != utf8.RuneError {
		r.discard(codeLength)
	}
	return r.writeRune(to, character)
}

const codeLength = len(`\u00e9`)

// codeAhead is the value of the \u escape that comes next, if one does.
func (r *Reader) codeAhead() (code rune, found bool) {
	escape, err := r.ahead(codeLength)
	if err != nil || string(escape[:2]) != `\u` {
		return 0, false
	}
	var value [2]byte
	_, err = hex.Decode(value[:], escape[2:])
	return rune(value[0])<<8 | rune(value[1]), err == nil
}

func (r *Reader) writeRune(to io.Writer, character rune) error {
	_, err := to.Write(utf8.AppendRune(r.scratch[:0], character))
	return err
}

// byteSet tells, by its value, whether a byte is in the set.
type byteSet [256]bool

var (
	spaceBytes   = setOf(func(b byte) bool { return strings.IndexByte(" \t\r\n", b) >= 0 })
	plainBytes   = setOf(func(b byte) bool { return b != '"' && b != '\\' })
	literalBytes = setOf(func(b byte) bool { return strings.IndexByte("0123456789+-.Eaeflnrstu", b) >= 0 })
)

func setOf(has func(byte) bool) byteSet {
	var set byteSet
	for b := range set {
		set[b] = has(byte(b))
	}
	return set
}

// isLiteral reports whether a byte can be part of a number, true, false or null.
func isLiteral(b byte) bool { return literalBytes[b] }

// copyWhile copies up to the first byte that is not in the set, or to the end of the text.
func (r *Reader) copyWhile(to io.Writer, set *byteSet) error {
	for {
		buffered, err := r.ahead(max(r.in.Buffered(), 1))
		if errors.Is(err, io.ErrUnexpectedEOF) && r.depth == 0 {
			return nil
		}
		if err != nil {
			return err
		}

		run := 0
		for run < len(buffered) && set[buffered[run]] {
			run++
		}
		if run == 0 {
			return nil
		}
		if err := r.copyBytes(to, run); err != nil || run < len(buffered) {
			return err
		}
	}
}

func (r *Reader) copyBytes(to io.Writer, count int) error {
	next, err := r.ahead(count)
	if err != nil {
		return err
	}
	_, err = to.Write(next)
	r.discard(count)
	return err
}

// require checks the next byte after any white space, and leaves it unread.
func (r *Reader) require(wanted byte) error {
	next, err := r.peek()
	if err == nil && next != wanted {
		return errSyntax
	}
	return err
}

// expect is require, but consumes the byte.
func (r *Reader) expect(wanted byte) error {
	if err := r.require(wanted); err != nil {
		return err
	}
	r.discard(1)
	return nil
}

// peek is the next byte after any white space.
func (r *Reader) peek() (byte, error) {
	if err := r.copyWhile(io.Discard, &spaceBytes); err != nil {
		return 0, err
	}
	next, err := r.ahead(1)
	if err != nil {
		return 0, err
	}
	return next[0], nil
}

// ahead gives the next bytes, and leaves them unread.
func (r *Reader) ahead(count int) ([]byte, error) {
	next, err := r.in.Peek(count)
	if !errors.Is(err, io.EOF) {
		return next, err
	}
	if r.source.N == 0 {
		return nil, LimitError(fmt.Sprintf("it is longer than %d MiB", r.maxBytes>>20))
	}
	return nil, io.ErrUnexpectedEOF
}

// discard is for bytes that ahead has shown, and so cannot fail.
func (r *Reader) discard(count int) { _, _ = r.in.Discard(count) }
