// Package packed fits a large text into an annotation, as gzip in base64.
package packed

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"strings"
)

// MaxConfig bounds a packed Serve config. It leaves half of an object's 256 KiB of annotations to the rest.
const MaxConfig = 128 << 10

// maxUnpacked is above the size of any object that the API server stores.
const maxUnpacked = 4 << 20

// Pack compresses a text.
func Pack(text string) string {
	var out strings.Builder
	encoder := base64.NewEncoder(base64.StdEncoding, &out)
	zipper := gzip.NewWriter(encoder)

	// Writing to memory cannot fail.
	_, _ = io.WriteString(zipper, text)
	_ = zipper.Close()
	_ = encoder.Close()
	return out.String()
}

// Unpack reverses Pack. The text is empty if Pack did not make the value, or if it is too large.
func Unpack(value string) string {
	decoder := base64.NewDecoder(base64.StdEncoding, strings.NewReader(value))
	unzipper, err := gzip.NewReader(decoder)
	if err != nil {
		return ""
	}

	text, err := io.ReadAll(io.LimitReader(unzipper, maxUnpacked+1))
	if err != nil || len(text) > maxUnpacked {
		return ""
	}
	return string(text)
}
