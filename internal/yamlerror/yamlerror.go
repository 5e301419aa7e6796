// Package yamlerror adds the cause and the cure to errors from reading YAML that people have typed or pasted.
package yamlerror

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

// slips look like good YAML in an editor, and the parser names none of them.
var slips = []struct {
	line *regexp.Regexp
	cure string
}{
	{line: regexp.MustCompile(`^ *\t\s*\S`), cure: "is indented with a tab: use spaces"},
	{line: regexp.MustCompile("^```"), cure: "is a Markdown fence: remove it"},
	{line: regexp.MustCompile(`(^ *|[:-])\x{a0}`), cure: "has a no-break space: use an ordinary one"},
}

// embeddedTypes are the Go names that the decoder puts before the path of a field.
var embeddedTypes = regexp.MustCompile(`^\.?([A-Z]\w*\.)+`)

// Explain improves the error with which a text failed to parse. Otherwise it returns the error as it is.
func Explain(text string, err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		if wanted := describe(mismatch.Type.Kind()); wanted != "" {
			return fmt.Errorf("%s must be %s", embeddedTypes.ReplaceAllString(mismatch.Field, ""), wanted)
		}
	}
	if !strings.Contains(err.Error(), "yaml: ") {
		return err
	}

	if found := Slips(text); len(found) > 0 {
		return fmt.Errorf("%w (%s)", err, found[0])
	}
	return err
}

// Slips gives the first line with each kind of slip, and its cure, for a text that failed to parse.
func Slips(text string) []string {
	var found []string
	seen := map[string]bool{}
	for i, line := range strings.Split(text, "\n") {
		for _, slip := range slips {
			if !seen[slip.cure] && slip.line.MatchString(line) {
				seen[slip.cure] = true
				found = append(found, fmt.Sprintf("line %d of the file %s", i+1, slip.cure))
			}
		}
	}
	return found
}

func describe(kind reflect.Kind) string {
	switch kind {
	case reflect.Int, reflect.Int32, reflect.Int64:
		return "a whole number, with no quotes"
	case reflect.Float32, reflect.Float64:
		return "a number, with no quotes"
	case reflect.Bool:
		return "true or false, with no quotes"
	case reflect.String:
		return "text: put it in quotes"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a mapping"
	default:
		return ""
	}
}
