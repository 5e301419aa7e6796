// Package clip shortens text from outside to what the API server will store.
package clip

import "strings"

// Text cuts text to at most limit bytes, on a character boundary.
func Text(text string, limit int) string {
	const ellipsis = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}
