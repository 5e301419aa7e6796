package projectfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/heliostat/heliostat/internal/yamlkeys"
)

const (
	namespaceKey = "namespace"
	mapType      = "stringToString"
	// createPrefix begins the name of a section whose shorter name belongs to a flag.
	createPrefix = "create-"
)

// layers are the settings that the file has for one command.
type layers struct {
	shared []Setting
	own    []Setting
}

// layersOf notes the faults in what the file has for one section's command.
func (f *File) layersOf(section string) layers {
	var found layers
	flags := f.rules.Sections[section]
	for _, entry := range f.yaml.Entries("", f.yaml.Root) {
		_, isSection := f.rules.Sections[entry.Name]
		switch {
		case entry.Name == section:
			found.own = f.sectionSettings(entry)
		case isSection:
			continue
		case f.rules.Sections[createPrefix+entry.Name] != nil && entry.Value.Kind == yaml.MappingNode:
			f.yaml.Fault(entry.Key, "takes a name, and is not a section: the section is "+createPrefix+entry.Name)
		case flags.Lookup(entry.Name) != nil:
			found.shared = append(found.shared, f.settingOf(entry, flags.Lookup(entry.Name))...)
		case len(f.sectionsWith(entry.Name)) == 0:
			sections := slices.Collect(maps.Keys(f.rules.Sections))
			f.yaml.Unknown(entry, append(f.keysOf(sections...), sections...))
		}
	}

	f.checkTogether(found.shared)
	f.checkTogether(found.own)
	return found
}

func (f *File) sectionSettings(section yamlkeys.Entry) []Setting {
	var settings []Setting
	for _, entry := range f.yaml.Entries(section.Key, section.Value) {
		flag := f.rules.Sections[section.Name].Lookup(entry.Name)
		others := f.sectionsWith(entry.Name)
		switch {
		case flag != nil:
			settings = append(settings, f.settingOf(entry, flag)...)
		case len(others) > 0:
			f.yaml.Fault(entry.Key, "is not for this section: move it to "+strings.Join(others, " or "))
		default:
			f.yaml.Unknown(entry, f.keysOf(section.Name))
		}
	}
	return settings
}

func (f *File) sectionsWith(flag string) []string {
	sections := slices.Sorted(maps.Keys(f.rules.Sections))
	return slices.DeleteFunc(sections, func(section string) bool { return f.rules.Sections[section].Lookup(flag) == nil })
}

func (f *File) keysOf(sections ...string) []string {
	var keys []string
	for _, section := range sections {
		f.rules.Sections[section].VisitAll(func(flag *pflag.Flag) {
			if f.rules.Refusal(flag.Name) == "" {
				keys = append(keys, flag.Name)
			}
		})
	}
	return keys
}

func (f *File) checkTogether(settings []Setting) {
	for i, setting := range settings {
		at := slices.IndexFunc(settings[:i], func(earlier Setting) bool { return f.rules.Exclude(earlier, setting) })
		if at >= 0 {
			const format = "cannot be used with %s: remove one, or move the other commands' settings to their own sections"
			f.yaml.Fault(setting.key, fmt.Sprintf(format, settings[at].key))
		}
	}
}

// settingOf gives one setting, or none for a key that has no value or has a fault.
func (f *File) settingOf(entry yamlkeys.Entry, flag *pflag.Flag) []Setting {
	if refusal := f.rules.Refusal(flag.Name); refusal != "" {
		f.yaml.Fault(entry.Key, fmt.Sprintf("%s: give --%s on the command line", refusal, flag.Name))
		return nil
	}
	if yamlkeys.IsNull(entry.Value) {
		return nil
	}

	values, ok := f.valuesOf(entry, flag)
	if !ok {
		return nil
	}
	for i, value := range values {
		if err := f.rules.Check(flag.Name, value); err != nil {
			f.yaml.Fault(entry.Key, err.Error())
		}
		if !f.rules.IsPath(flag) || !isLocal(value) {
			continue
		}

		located, err := f.Locate(value)
		if err == nil {
			err = f.checkPathOf(flag.Name, located)
		}
		if err != nil {
			f.yaml.Fault(entry.Key, fmt.Sprintf("%q %v: give --%s on the command line", value, err, flag.Name))
		}
		values[i] = located
	}
	return []Setting{{Flag: flag, Values: values, key: entry.Key}}
}

// valuesOf reads a value of the flag's type.
func (f *File) valuesOf(entry yamlkeys.Entry, flag *pflag.Flag) ([]string, bool) {
	var value any
	var ok bool
	switch kind := flag.Value.Type(); {
	case isList(flag):
		return f.yaml.Texts(entry), true
	case kind == mapType:
		return f.pairsOf(entry)
	case kind == "bool":
		value, ok = f.yaml.Bool(entry)
	case kind == "int32":
		value, ok = f.yaml.Integer(entry, 32)
	case kind == "int" || kind == "int64":
		value, ok = f.yaml.Integer(entry, strconv.IntSize)
	case kind == "float64":
		value, ok = f.yaml.Number(entry)
	case kind == "duration":
		value, ok = f.yaml.Duration(entry)
	case entry.Value.Kind == yaml.MappingNode && strings.Contains(flag.Usage, "JSON"):
		value, ok = f.jsonOf(entry)
	default:
		value, ok = f.yaml.Text(entry)
	}
	return []string{fmt.Sprint(value)}, ok
}

func (f *File) pairsOf(entry yamlkeys.Entry) ([]string, bool) {
	if entry.Value.Kind != yaml.MappingNode {
		f.yaml.Fault(entry.Key, "must be a mapping of keys to values")
		return nil, false
	}
	return f.yaml.Texts(entry), true
}

// jsonOf lets a flag that takes JSON be written as YAML.
func (f *File) jsonOf(entry yamlkeys.Entry) (string, bool) {
	var fields map[string]any
	decodeErr := entry.Value.Decode(&fields)
	text, encodeErr := json.Marshal(fields)
	if decodeErr != nil || encodeErr != nil {
		f.yaml.Fault(entry.Key, "cannot be written as JSON: give each key once, and put keys that are numbers in quotes")
		return "", false
	}
	return string(text), true
}

func isList(flag *pflag.Flag) bool {
	_, isSlice := flag.Value.(pflag.SliceValue)
	return isSlice
}

// Namespace is that of a section, or else the shared one, or empty. It minds no fault in any other key.
func (f *File) Namespace(section string) (string, error) {
	scratch := *f.yaml
	entries := scratch.Entries("", f.yaml.Root)
	if at := slices.IndexFunc(entries, func(entry yamlkeys.Entry) bool { return entry.Name == section }); at >= 0 {
		entries = append(entries, scratch.Entries(section, entries[at].Value)...)
	}

	namespace := ""
	for _, entry := range entries {
		if entry.Name != namespaceKey || yamlkeys.IsNull(entry.Value) {
			continue
		}
		namespace, _ = f.yaml.Text(entry)
		if err := f.rules.Check(namespaceKey, namespace); err != nil {
			f.yaml.Fault(entry.Key, err.Error())
		}
	}
	return namespace, f.yaml.Err()
}
