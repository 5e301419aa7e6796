package rayservice

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/heliostat/heliostat/internal/clip"
)

// maxMessage bounds a message in status, in bytes.
const maxMessage = 3000

// secretVariable finds in a Serve config the values that look like credentials.
var secretVariable = regexp.MustCompile(`(?i)"[^"]*(?:token|secret|key|password|credential)[^"]*":("(?:[^"\\]|\\.){8,}")`)

// sanitize makes Ray's words fit for status: it hides credentials, and bounds the length.
func (s *snapshot) sanitize(text string) string {
	if text == "" {
		return ""
	}
	for _, credential := range s.credentials() {
		text = strings.ReplaceAll(text, credential, "[hidden]")
	}
	return shorten(strings.TrimSpace(text))
}

// credentials are those in the spec's Serve config, and in the configs that the clusters last accepted.
func (s *snapshot) credentials() []string {
	configs := s.serveConfig
	for _, m := range s.members() {
		configs += m.fallback
	}

	var credentials []string
	for _, match := range secretVariable.FindAllStringSubmatch(configs, -1) {
		var credential string
		if err := json.Unmarshal([]byte(match[1]), &credential); err == nil {
			credentials = append(credentials, credential)
		}
	}
	return credentials
}

// shorten cuts from the middle, because the end of a traceback names the error.
func shorten(text string) string {
	const third = maxMessage / 3
	if len(text) <= maxMessage {
		return text
	}
	start := clip.Text(text, third)
	end := strings.ToValidUTF8(text[len(text)-2*third:], "")
	return start + end
}
