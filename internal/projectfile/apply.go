package projectfile

import (
	"encoding/csv"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Typed lists the flags on the command line. Call it before Apply, which sets more.
func Typed(flags *pflag.FlagSet) []Setting {
	var typed []Setting
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			typed = append(typed, Setting{Flag: flag, Values: typedValues(flags, flag)})
		}
	})
	return typed
}

func typedValues(flags *pflag.FlagSet, flag *pflag.Flag) []string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	if flag.Value.Type() != mapType {
		return []string{flag.Value.String()}
	}

	var pairs []string
	entries, _ := flags.GetStringToString(flag.Name)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		pairs = append(pairs, name+"="+entries[name])
	}
	return pairs
}

// Apply checks the whole file, and sets the flags of a section's command as if they had been typed. The command line
// wins over the section, and the section over the shared keys. It returns what it took from the file.
func (f *File) Apply(section string) ([]Setting, error) {
	for _, other := range slices.Sorted(maps.Keys(f.rules.Sections)) {
		f.layersOf(other)
	}
	if err := f.yaml.Err(); err != nil {
		return nil, err
	}

	flags := f.rules.Sections[section]
	typed := Typed(flags)
	found := f.layersOf(section)
	own := f.below(typed, found.own)
	shared := f.below(slices.Concat(typed, own), found.shared)

	for _, setting := range slices.Concat(own, shared) {
		if err := setting.apply(); err != nil {
			f.yaml.Fault(setting.key, err.Error())
		}
	}
	return slices.Concat(shared, own), f.yaml.Err()
}

// below is what remains of some settings under others that win over them.
func (f *File) below(upper, lower []Setting) []Setting {
	taken := map[string]bool{}
	for _, setting := range upper {
		for _, value := range setting.Values {
			taken[f.subject(setting.Flag, value)] = true
		}
	}

	var remaining []Setting
	for _, setting := range lower {
		isExcluded := slices.ContainsFunc(upper, func(winner Setting) bool { return f.rules.Exclude(winner, setting) })
		isRepeated := slices.ContainsFunc(upper, func(winner Setting) bool { return winner.Flag == setting.Flag })
		setting.Values = slices.DeleteFunc(slices.Clone(setting.Values), func(value string) bool {
			if subject := f.subject(setting.Flag, value); subject != "" {
				return taken[subject]
			}
			return isRepeated
		})
		if !isExcluded && len(setting.Values) > 0 {
			remaining = append(remaining, setting)
		}
	}
	return remaining
}

func (f *File) subject(flag *pflag.Flag, value string) string {
	if flag.Value.Type() == mapType {
		name, _, _ := strings.Cut(value, "=")
		return flag.Name + " " + name
	}
	return f.rules.Subject(flag.Name, value)
}

// apply puts a list's values before those that the flag has.
func (s Setting) apply() error {
	wasSet := s.Flag.Changed
	s.Flag.Changed = true

	if list, ok := s.Flag.Value.(pflag.SliceValue); ok {
		if !wasSet {
			return list.Replace(s.Values)
		}
		return list.Replace(slices.Concat(s.Values, list.GetSlice()))
	}
	for _, value := range s.Values {
		if s.Flag.Value.Type() == mapType {
			value = asCSV(value)
		}
		if err := s.Flag.Value.Set(value); err != nil {
			return err
		}
	}
	return nil
}

// asCSV writes a pair twice, because pflag strips the quotes from one that stands alone, and reads two as they are.
func asCSV(pair string) string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{{pair, pair}})
	return line.String()
}
