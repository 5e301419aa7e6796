package manifest

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/heliostat/heliostat/internal/validate"
	"github.com/heliostat/heliostat/internal/yamlerror"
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

// schemas gives the schema of each kind, by the kind's name.
var schemas = sync.OnceValue(func() map[string]*schema {
	var kinds map[string]*schema
	if err := json.Unmarshal(Schemas, &kinds); err != nil {
		panic(err) // the file is generated
	}
	for _, kind := range kinds {
		kind.Properties["metadata"] = metadataSchema()
	}
	return kinds
})

// metadataSchema describes what a CRD leaves to the API server.
func metadataSchema() *schema {
	text := &schema{Type: "string"}
	texts := &schema{Type: "object", Values: text}
	anything := &schema{}

	return &schema{Type: "object", Properties: map[string]*schema{
		"name":         text,
		"generateName": text,
		"namespace":    text,
		"labels":       texts,
		"annotations":  texts,

		"uid":                        anything,
		"resourceVersion":            anything,
		"generation":                 anything,
		"creationTimestamp":          anything,
		"deletionTimestamp":          anything,
		"deletionGracePeriodSeconds": anything,
		"ownerReferences":            anything,
		"finalizers":                 anything,
		"managedFields":              anything,
		"selfLink":                   anything,
	}}
}

// unknown is the message for a misspelt name.
func unknown[V any](name string, known map[string]V) string {
	return yamlerror.Unknown(name, slices.Collect(maps.Keys(known)))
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
	"string":  "text: put it in quotes",
	"integer": "a whole number, with no quotes",
	"number":  "a number, with no quotes",
	"boolean": "true or false, with no quotes",
	"object":  "a mapping of keys to values",
	"array":   "a list: start each item with -",
}

// apply fills in a value's defaults, and lists its faults. It quotes no value, since one may be a secret.
func (s *schema) apply(path string, value any) validate.Findings {
	if message := s.faultIn(value); message != "" {
		return faultAt(path, message)
	}

	switch value := value.(type) {
	case []any:
		return s.applyToItems(path, value)
	case map[string]any:
		return s.applyToFields(strings.TrimPrefix(path+".", "."), value)
	}
	return nil
}

// faultIn says what is wrong with a value itself, leaving its items and fields aside. It is empty if nothing is.
func (s *schema) faultIn(value any) string {
	kind := typeOf(value)
	text, isText := value.(string)
	number, _ := value.(int64)

	switch {
	case s.IntOrString && kind != "integer" && kind != "string":
		return `must be a whole number or text: put it in quotes, as in "0.5"`
	case !s.allowsType(kind):
		return "must be " + typeCures[s.Type]
	case len(s.Enum) > 0 && !slices.Contains(s.Enum, value):
		return fmt.Sprintf("must be one of %v", s.Enum)
	case s.Minimum != nil && kind == "integer" && float64(number) < *s.Minimum:
		return fmt.Sprintf("must be %v or more", *s.Minimum)
	case s.Format == "int32" && number != int64(int32(number)):
		return fmt.Sprintf("must be at most %d", math.MaxInt32)
	case s.isQuantity() && isText && !regexp.MustCompile(s.Pattern).MatchString(text):
		return "is not a valid quantity: write it as in 2, 500m or 4Gi"
	}
	return ""
}

func (s *schema) allowsType(kind string) bool {
	integerAsNumber := s.Type == "number" && kind == "integer"
	return s.Type == "" || s.Type == kind || integerAsNumber
}

func (s *schema) isQuantity() bool { return s.IntOrString && s.Pattern != "" }

func (s *schema) applyToItems(path string, items []any) validate.Findings {
	if s.Items == nil {
		return nil
	}

	var faults validate.Findings
	for i, item := range items {
		faults = append(faults, s.Items.apply(fmt.Sprintf("%s[%d]", path, i), item)...)
	}
	return faults
}

func (s *schema) applyToFields(prefix string, fields map[string]any) validate.Findings {
	var faults validate.Findings
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := cmp.Or(s.Properties[name], s.Values)
		// The API server drops a known field that is null. Go clients write a null creationTimestamp into templates.
		mayBeNull := field != nil || name == "creationTimestamp"

		switch {
		case fields[name] == nil && mayBeNull:
			delete(fields, name)
		case field != nil:
			faults = append(faults, field.apply(prefix+name, fields[name])...)
		case len(s.Properties) > 0:
			faults = append(faults, faultAt(prefix+name, unknown(name, s.Properties))...)
		}
	}

	for name, field := range s.Properties {
		if fields[name] == nil && field.Default != nil {
			fields[name] = field.Default
		}
	}

	for _, name := range s.Required {
		if fields[name] == nil && !suggests(faults, name) {
			faults = append(faults, faultAt(prefix+name, "is missing: add it")...)
		}
	}
	return faults
}

// suggests reports whether a fault already offers a name as the cure of a misspelling.
func suggests(faults validate.Findings, name string) bool {
	return slices.ContainsFunc(faults, func(fault validate.Finding) bool {
		return strings.HasSuffix(fault.Message, fmt.Sprintf("did you mean %q?", name))
	})
}
