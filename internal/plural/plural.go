// Package plural writes a count with its noun.
package plural

import "fmt"

// Count gives "1 file" or "2 files". The noun is singular, and its plural ends in s.
func Count[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
