package manifest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/heliostat/heliostat/internal/validate"
)

// Schemas is a JSON object with the OpenAPI schema of each kind. `make generate` writes it.
//
//go:embed schemas.json
var Schemas []byte

type schema struct {
	Type        string             `json:"type"`
	Format      string             `json:"format"`
	Pattern     string             `json:"pattern"`
	Properties  map[string]*schema `json:"properties"`
	Required    []string           `json:"required"`
	Items       *schema            `json:"items"`
	Values      *schema            `json:"additionalProperties"`
	Enum        []any              `json:"enum"`
	Default     any                `json:"default"`
	Minimum     *float64           `json:"minimum"`
	IntOrString bool               `json:"x-kubernetes-int-or-string"`
}

var schemas = sync.OnceValue(func() (kinds map[string]*schema) {
	if err := json.Unmarshal(Schemas, &kinds); err != nil {
		panic(err) // the file is generated
	}
	text, anything := &schema{Type: "string"}, &schema{}
	metadata := &schema{Type: "object", Properties: map[string]*schema{
		"name": text, "generateName": text, "namespace": text, "labels": {Type: "object", Values: text}, "annotations": {Type: "object", Values: text},
	}}
	for name := range strings.FieldsSeq("uid resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds ownerReferences finalizers managedFields selfLink") {
		metadata.Properties[name] = anything
	}
	for _, kind := range kinds {
		kind.Properties["metadata"] = metadata
	}
	return kinds
})

// unknown words a misspelt name, with the nearest right one.
func unknown[V any](name string, known map[string]V) string {
	distance := func(other string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(other))
	}
	nearest := slices.MinFunc(slices.Sorted(maps.Keys(known)), func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) > max(len(name), len(nearest))/2 {
		return fmt.Sprintf("%q is unknown here, and may be indented wrongly; the nearest name is %q", name, nearest)
	}
	return fmt.Sprintf("%q is unknown: did you mean %q?", name, nearest)
}

func typeOf(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case float64:
		if value != math.Trunc(value) {
			return "number"
		}
	case nil:
		return "null"
	}
	return "integer"
}

var typeCures = map[string]string{
	"string": "text: put it in quotes", "integer": "a whole number, with no quotes", "number": "a number, with no quotes",
	"boolean": "true or false, with no quotes", "object": "a mapping of keys to values", "array": "a list: start each item with -",
}

// apply fills in a value's defaults, and lists its faults. It quotes no value, since one may be a secret.
func (s *schema) apply(path string, value any) (faults validate.Findings) {
	fault := func(format string, args ...any) validate.Findings {
		return validate.Findings{{Field: path, Message: fmt.Sprintf(format, args...)}}
	}
	text, _ := value.(string)
	number, _ := value.(int64)
	switch kind := typeOf(value); {
	case s.IntOrString && kind != "integer" && kind != "string":
		return fault(`must be a whole number or text: put it in quotes, as in "0.5"`)
	case s.Type != "" && s.Type != kind && (s.Type != "number" || kind != "integer"):
		return fault("must be %s", typeCures[s.Type])
	case len(s.Enum) > 0 && !slices.Contains(s.Enum, value):
		return fault("must be one of %v", s.Enum)
	case s.Minimum != nil && kind == "integer" && float64(number) < *s.Minimum:
		return fault("must be %v or more", *s.Minimum)
	case s.Format == "int32" && number != int64(int32(number)):
		return fault("must be at most %d", math.MaxInt32)
	case s.IntOrString && s.Pattern != "" && kind == "string" && !regexp.MustCompile(s.Pattern).MatchString(text):
		return fault("is no quantity: write it as in 2, 500m or 4Gi")
	}
	if items, ok := value.([]any); ok && s.Items != nil {
		for i, item := range items {
			faults = append(faults, s.Items.apply(fmt.Sprintf("%s[%d]", path, i), item)...)
		}
	}
	if fields, ok := value.(map[string]any); ok {
		return s.applyFields(strings.TrimPrefix(path+".", "."), fields)
	}
	return faults
}

func (s *schema) applyFields(prefix string, fields map[string]any) (faults validate.Findings) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch field := s.Properties[name]; {
		case fields[name] == nil && (field != nil || s.Values != nil || name == "creationTimestamp"):
			delete(fields, name)
		case field != nil:
			faults = append(faults, field.apply(prefix+name, fields[name])...)
		case s.Values != nil:
			faults = append(faults, s.Values.apply(prefix+name, fields[name])...)
		case len(s.Properties) > 0:
			faults = append(faults, validate.Finding{Field: prefix + name, Message: unknown(name, s.Properties)})
		}
	}
	for name, field := range s.Properties {
		if fields[name] == nil && field.Default != nil {
			fields[name] = field.Default
		}
	}
	for _, name := range s.Required {
		if fields[name] == nil && !slices.ContainsFunc(faults, func(f validate.Finding) bool { return strings.HasSuffix(f.Message, `"`+name+`"?`) }) {
			faults = append(faults, validate.Finding{Field: prefix + name, Message: "is missing: add it"})
		}
	}
	return faults
}
