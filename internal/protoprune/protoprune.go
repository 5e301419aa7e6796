// Package protoprune reads parts of a protobuf message, and cuts fields out of one, without decoding it.
package protoprune

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Rules say what to cut from messages of one type. What they do not name stays.
type Rules struct {
	// message is the Go type, whose tags give the fields' numbers.
	message reflect.Type
	fields  map[protowire.Number]*Rules

	dropped bool
	// keptNames, unless it is nil, has the names of the entries that stay in a list or a map.
	keptNames []string
}

// For gives rules that cut nothing yet.
func For[Message any]() *Rules { return &Rules{message: reflect.TypeFor[Message]()} }

// Kind names the type of message that the rules are for.
func (r *Rules) Kind() string { return r.message.Name() }

// In gives the rules for a field, by its name in Go. It panics if there is no such field.
func (r *Rules) In(name string) *Rules {
	field, _ := r.message.FieldByName(name)
	_, afterWireType, _ := strings.Cut(field.Tag.Get("protobuf"), ",")
	digits, _, _ := strings.Cut(afterWireType, ",")
	parsed, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		panic(fmt.Sprintf("%s has no protobuf field %s", r.message, name))
	}
	number := protowire.Number(parsed)

	if r.fields == nil {
		r.fields = map[protowire.Number]*Rules{}
	}
	if r.fields[number] == nil {
		message := field.Type
		if message.Kind() == reflect.Slice || message.Kind() == reflect.Pointer {
			message = message.Elem()
		}
		r.fields[number] = &Rules{message: message}
	}
	return r.fields[number]
}

// Drop cuts out whole fields.
func (r *Rules) Drop(names ...string) {
	for _, name := range names {
		r.In(name).dropped = true
	}
}

// KeepNamed cuts the other entries out of a map, or out of a list whose items begin with their name.
func (r *Rules) KeepNamed(names ...string) { r.keptNames = append(r.keptNames, names...) }

// Append adds to out what the rules leave of a message.
func (r *Rules) Append(out, message []byte) ([]byte, error) {
	for len(message) > 0 {
		field, err := firstField(message)
		if err != nil {
			return nil, err
		}
		message = message[len(field.whole):]

		rules := r.fields[field.number]
		switch {
		case rules.cut(field):
		case rules == nil || rules.fields == nil:
			out = append(out, field.whole...)
		default:
			out, err = rules.appendNested(out, field)
			if err != nil {
				return nil, err
			}
		}
	}
	return out, nil
}

func (r *Rules) cut(field wireField) bool {
	if r == nil {
		return false
	}
	if r.keptNames == nil {
		return r.dropped
	}
	const nameField = 1
	name := Field(field.value, nameField)
	return !slices.ContainsFunc(r.keptNames, func(kept string) bool { return kept == string(name) })
}

func (r *Rules) appendNested(out []byte, field wireField) ([]byte, error) {
	out = protowire.AppendTag(out, field.number, protowire.BytesType)
	start := len(out)
	out, err := r.Append(out, field.value)
	if err != nil {
		return nil, err
	}
	length := protowire.AppendVarint(make([]byte, 0, 10), uint64(len(out)-start)) //nolint:gosec // It only grew.
	return slices.Insert(out, start, length...), nil
}

// Field gives the content of a string or a nested message, or nil if the message has none of that number.
func Field(message []byte, number protowire.Number) []byte {
	for len(message) > 0 {
		field, err := firstField(message)
		if err != nil {
			return nil
		}
		if field.number == number {
			return field.value
		}
		message = message[len(field.whole):]
	}
	return nil
}

type wireField struct {
	number protowire.Number
	// whole includes the tag. value is nil for a number.
	whole []byte
	value []byte
}

func firstField(message []byte) (wireField, error) {
	number, wireType, tagSize := protowire.ConsumeTag(message)
	if tagSize < 0 {
		return wireField{}, protowire.ParseError(tagSize)
	}

	var value []byte
	var size int
	if wireType == protowire.BytesType {
		value, size = protowire.ConsumeBytes(message[tagSize:])
	} else {
		size = protowire.ConsumeFieldValue(number, wireType, message[tagSize:])
	}
	if size < 0 {
		return wireField{}, protowire.ParseError(size)
	}
	return wireField{number: number, whole: message[:tagSize+size], value: value}, nil
}
