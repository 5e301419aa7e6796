package validate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Finding is one thing to say about one field. Its message is printed after the field's path, which is often
// the message's subject. It never quotes a value that could be a secret.
type Finding struct {
	Field   string
	Message string
}

// Findings is a list of findings in the order of discovery.
type Findings []Finding

func (f *Findings) add(path *field.Path, format string, args ...any) {
	*f = append(*f, Finding{Field: path.String(), Message: fmt.Sprintf(format, args...)})
}

func (f Findings) String() string {
	lines := make([]string, len(f))
	for i, finding := range f {
		lines[i] = finding.Field + ": " + finding.Message
	}
	return strings.Join(lines, "; ")
}

// Under reports whether any finding is at or below a path.
func (f Findings) Under(path *field.Path) bool {
	prefix := path.String()
	return slices.ContainsFunc(f, func(finding Finding) bool { return strings.HasPrefix(finding.Field, prefix) })
}

// OnlyUnder reports whether every finding is at or below a path.
func (f Findings) OnlyUnder(path *field.Path) bool {
	prefix := path.String()
	return !slices.ContainsFunc(f, func(finding Finding) bool { return !strings.HasPrefix(finding.Field, prefix) })
}

// Result is everything that there is to say about a spec.
type Result struct {
	// Faults make the spec invalid.
	Faults Findings
	// Warnings are about things that are allowed, and unlikely to do what was meant.
	Warnings Findings
}
