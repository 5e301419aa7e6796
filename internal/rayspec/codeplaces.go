package rayspec

import (
	"fmt"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
)

// CodePlace is a runtime environment's working_dir, or one of its py_modules.
type CodePlace struct {
	// Field is as in py_modules[0].
	Field string
	// Location is a URI or a path.
	Location string
}

// IsLocal reports whether the place is a path, which someone must upload.
func (p CodePlace) IsLocal() bool { return !strings.Contains(p.Location, "://") }

// CodePlaces lists where a runtime environment takes its code from. It passes over values of the wrong type.
func CodePlaces(runtimeEnv map[string]any) []CodePlace {
	var places []CodePlace
	add := func(field string, value any) {
		if location, _ := value.(string); location != "" {
			places = append(places, CodePlace{Field: field, Location: location})
		}
	}

	add("working_dir", runtimeEnv["working_dir"])
	modules, _ := runtimeEnv["py_modules"].([]any)
	for i, module := range modules {
		add(fmt.Sprintf("py_modules[%d]", i), module)
	}
	return places
}

// StoredCode is the URIs of the stored packages that a job runs from, with spaces between them. It leaves out a URI
// that stands elsewhere in runtimeEnvYAML, as in a comment.
func StoredCode(spec *rayv1.RayJobSpec) string {
	if len(codestore.RefsIn(spec.RuntimeEnvYAML)) == 0 {
		return ""
	}
	runtimeEnv, _ := RuntimeEnv(spec) // the validator reports the error

	var uris []string
	for _, place := range CodePlaces(runtimeEnv) {
		for _, ref := range codestore.RefsIn(place.Location) {
			uris = append(uris, ref.URI())
		}
	}
	return strings.Join(uris, " ")
}
