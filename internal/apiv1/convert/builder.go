// Package convert turns the v1 API's messages into Ray objects, and back. It needs no API server.
package convert

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/computetemplate"
	"github.com/heliostat/heliostat/internal/validate"
)

const (
	// maxQuoted bounds a user's text in a fault.
	maxQuoted = 100
	// maxQuantity bounds a quantity's text, since parsing a long one takes time.
	maxQuantity = 64
)

// Fault says what is wrong with one field of a request.
type Fault struct {
	Field   string
	Message string
}

func (f *Fault) Error() string { return f.Field + ": " + f.Message }

// Templates has compute templates by their names.
type Templates map[string]*computetemplate.Template

// Inputs are what an object is made from, besides its message.
type Inputs struct {
	// Namespace is the request's, which the message must repeat.
	Namespace string
	// Templates has those of TemplateNames. One that does not exist is nil or absent.
	Templates Templates
	Now       time.Time
}

// builder makes an object from a message. It goes on after a fault, and keeps the first.
type builder struct {
	Inputs
	fault error
}

func (b *builder) refuse(path *field.Path, format string, args ...any) {
	if b.fault == nil {
		b.fault = &Fault{Field: path.String(), Message: fmt.Sprintf(format, args...)}
	}
}

func (b *builder) require(path *field.Path, value, cure string) {
	if value == "" {
		b.refuse(path, "is empty: %s", cure)
	}
}

// check refuses a value with what one of Kubernetes' rules has to say about it.
func (b *builder) check(path *field.Path, value string, rule func(string) []string) {
	if complaints := rule(value); len(complaints) > 0 {
		b.refuse(path, "%s is not valid: %s", quote(value), complaints[0])
	}
}

// oneOf accepts the empty value too.
func (b *builder) oneOf(path *field.Path, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		b.refuse(path, "is %s: use one of %s", quote(value), strings.Join(allowed, ", "))
	}
}

// enum refuses a number that has no name. Protobuf lets those through.
func (b *builder) enum(path *field.Path, value protoreflect.Enum) {
	values := value.Descriptor().Values()
	if values.ByNumber(value.Number()) == nil {
		b.refuse(path, "is %d: use 0 to %d", value.Number(), values.Len()-1)
	}
}

func (b *builder) notNegative(path *field.Path, value int32) {
	if value < 0 {
		b.refuse(path, "is %d: use 0 or more", value)
	}
}

func (b *builder) quantity(path *field.Path, text string) resource.Quantity {
	if len(text) > maxQuantity || !validate.IsQuantity(text) {
		b.refuse(path, "%s is not a valid quantity: write it as in 2, 500m or 4Gi", quote(text))
		return resource.Quantity{}
	}
	return resource.MustParse(text)
}

// amount widens a number by way of its text, so that 0.1 does not become 0.10000000149.
func (b *builder) amount(path *field.Path, narrow float32) float64 {
	wide, _ := strconv.ParseFloat(fmt.Sprint(narrow), 64)
	if !isAmount(wide) {
		b.refuse(path, "is %v: use 0 or more", narrow)
		return 0
	}
	return wide
}

func isAmount(number float64) bool { return number >= 0 && !math.IsInf(number, 0) }

func quote(text string) string { return strconv.Quote(clip.Text(text, maxQuoted)) }

// sortedKeys gives maps an order, so that the same message always makes the same pods.
func sortedKeys[Value any](entries map[string]Value) []string {
	return slices.Sorted(maps.Keys(entries))
}

// unlessZero is nil for a zero value, which in a message stands for "not set".
func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// keyOf looks a value up in a table of enums. It is the zero key if the table lacks the value.
func keyOf[Key, Value comparable](table map[Key]Value, wanted Value) Key {
	for key, value := range table {
		if value == wanted {
			return key
		}
	}
	var zero Key
	return zero
}
