package yamlkeys

import (
	"reflect"
	"slices"
	"strings"
	"time"
)

// Decode fills in a struct, whose json tags are the file's keys, and notes each fault. check may refuse any text, and
// is given the name of its field.
func (f *File) Decode(into any, check func(name, text string) error) {
	d := decoder{File: f, check: check}
	d.fields(Entry{Value: f.Root}, reflect.ValueOf(into).Elem())
}

type decoder struct {
	*File
	check func(name, text string) error
}

func (d decoder) fields(mapping Entry, into reflect.Value) {
	var names []string
	var fields []reflect.Value
	for _, field := range reflect.VisibleFields(into.Type()) {
		if name := field.Tag.Get("json"); name != "" {
			names = append(names, name)
			fields = append(fields, into.FieldByIndex(field.Index))
		}
	}

	for _, entry := range d.Entries(mapping.Key, mapping.Value) {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, entry.Name) })
		if at < 0 {
			d.Unknown(entry, names)
			continue
		}
		entry.Name = names[at]
		d.value(entry, fields[at])
	}
}

func (d decoder) value(entry Entry, into reflect.Value) {
	if IsNull(entry.Value) {
		return
	}

	switch target := into.Addr().Interface().(type) {
	case *string:
		*target, _ = d.Text(entry)
		d.checkAll(entry, *target)
	case *[]string:
		*target = d.Texts(entry)
		d.checkAll(entry, *target...)
	case *bool:
		*target, _ = d.Bool(entry)
	case *int32:
		number, _ := d.Integer(entry, 32)
		*target = int32(number)
	case *time.Duration:
		*target, _ = d.Duration(entry)
	case *map[string]string:
		*target = d.textsByName(entry)
	default:
		d.composite(entry, into)
	}
}

func (d decoder) checkAll(entry Entry, texts ...string) {
	for _, text := range texts {
		if err := d.check(entry.Name, text); err != nil {
			d.Fault(entry.Key, err.Error())
		}
	}
}

// textsByName takes a key with no value for empty text, as a label may be.
func (d decoder) textsByName(mapping Entry) map[string]string {
	texts := map[string]string{}
	for _, entry := range d.Entries(mapping.Key, mapping.Value) {
		texts[entry.Name] = ""
		if !IsNull(entry.Value) {
			texts[entry.Name], _ = d.Text(entry)
		}
	}
	return texts
}

func (d decoder) composite(entry Entry, into reflect.Value) {
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.value(entry, into.Elem())
	case reflect.Slice:
		items := d.Items(entry.Key, entry.Value)
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i, item := range items {
			d.value(item, into.Index(i))
		}
	default:
		d.fields(entry, into)
	}
}
