package yamlerror

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown is the message for a misspelt name. It offers the nearest of the known ones, of which there must be some.
func Unknown(name string, known []string) string {
	distance := func(other string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(other))
	}
	candidates := slices.Sorted(slices.Values(known))
	nearest := slices.MinFunc(candidates, func(a, b string) int { return distance(a) - distance(b) })

	if distance(nearest) > max(len(name), len(nearest))/2 {
		return fmt.Sprintf("%q is unknown here, and may be indented wrongly; the nearest name is %q", name, nearest)
	}
	return fmt.Sprintf("%q is unknown: did you mean %q?", name, nearest)
}
