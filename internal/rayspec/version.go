package rayspec

import (
	"regexp"

	"k8s.io/apimachinery/pkg/util/version"
)

// VersionAtLeast is false for a version that is absent or cannot be read.
func VersionAtLeast(rayVersion, least string) bool {
	parsed, err := version.ParseGeneric(rayVersion)
	return err == nil && parsed.AtLeast(version.MustParseGeneric(least))
}

var stockImage = regexp.MustCompile(`(?:^|/)rayproject/ray(?:-ml|-llm)?:(\d+\.\d+\.\d+)`)

// StockImageVersion is the version in the tag of one of Ray's own images, or empty.
func StockImageVersion(image string) string {
	if tag := stockImage.FindStringSubmatch(image); tag != nil {
		return tag[1]
	}
	return ""
}
