package yamlkeys

import (
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// Each method here gives an entry's value, or notes a fault and gives false. No fault quotes a value.

// Text is a value as it was typed.
func (f *File) Text(entry Entry) (string, bool) {
	switch {
	case entry.Value.Kind != yaml.ScalarNode:
		f.Fault(entry.Key, "must be one value, and not a list or a mapping: put it in quotes if it is text")
		return "", false
	case IsNull(entry.Value):
		f.Fault(entry.Key, `has no value: give it one, or "" for empty text`)
		return "", false
	case entry.Value.Style == 0 && strings.IndexAny(entry.Value.Value, "“”‘’") == 0:
		f.Fault(entry.Key, "is in curly quotes: use straight ones")
		return "", false
	}
	return entry.Value.Value, true
}

// Bool also takes yes, no, on and off.
func (f *File) Bool(entry Entry) (value, ok bool) {
	if entry.Value.Style != 0 || entry.Value.Decode(&value) != nil {
		f.Fault(entry.Key, "must be true or false, with no quotes")
		return false, false
	}
	return value, true
}

// Integer is a whole number that fits in so many bits.
func (f *File) Integer(entry Entry, bits int) (int64, bool) {
	var value int64
	number, isNumber := numberIn(entry.Value)
	if !isNumber || entry.Value.Decode(&value) != nil || float64(value) != number {
		f.Fault(entry.Key, "must be a whole number, with no quotes")
		return 0, false
	}
	if most := int64(1)<<(bits-1) - 1; value > most || value < -most {
		f.Fault(entry.Key, fmt.Sprintf("must be at most %d", most))
		return 0, false
	}
	return value, true
}

// Number may have a fraction.
func (f *File) Number(entry Entry) (float64, bool) {
	number, isNumber := numberIn(entry.Value)
	if !isNumber {
		f.Fault(entry.Key, "must be a number, with no quotes")
	}
	return number, isNumber
}

func numberIn(node *yaml.Node) (float64, bool) {
	var number float64
	err := node.Decode(&number)
	return number, err == nil
}

// Duration is not negative.
func (f *File) Duration(entry Entry) (time.Duration, bool) {
	duration, err := time.ParseDuration(entry.Value.Value)
	if err != nil || duration < 0 {
		f.Fault(entry.Key, "must be a length of time with its unit: write it as in 90s, 30m or 2h")
		return 0, false
	}
	return duration, true
}

// Texts is the values of a setting that can be repeated: one value, a list, or a mapping, whose entries become
// NAME=VALUE. It leaves out those with a fault.
func (f *File) Texts(entry Entry) []string {
	items := []Entry{entry}
	switch entry.Value.Kind {
	case yaml.SequenceNode:
		items = f.Items(entry.Key, entry.Value)
	case yaml.MappingNode:
		items = f.Entries(entry.Key, entry.Value)
	}

	var texts []string
	for _, item := range items {
		text, ok := f.Text(item)
		if entry.Value.Kind == yaml.MappingNode {
			text = item.Name + "=" + text
		}
		if ok {
			texts = append(texts, text)
		}
	}
	return texts
}
