package rayservice

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/heliostat/heliostat/internal/clip"
)

// maxMessage bounds a message in status, in bytes.
const maxMessage = 3000

// minCredential is the length from which a value counts as a credential.
const minCredential = 8

// maxGaps bounds the work on a text. A real one has a gap for each long message that it quotes.
const maxGaps = 64

const hidden = "[hidden]"

// secretWords mark the keys in a Serve config whose values look like credentials.
var secretWords = []string{"token", "secret", "key", "password", "credential"}

// sanitize makes Ray's words fit for status: it hides credentials, and bounds the length.
func (s *snapshot) sanitize(text string) string {
	if text == "" {
		return ""
	}
	return sanitize(text, s.credentials())
}

func sanitize(text string, credentials []string) string {
	if text == "" || text == clip.Gap {
		return text
	}
	for _, credential := range credentials {
		text = strings.ReplaceAll(text, credential, hidden)
	}

	// Ray's words may have been cut already, in the middle of a credential.
	parts := strings.SplitN(text, clip.Gap, maxGaps+1)
	for i := 1; i < len(parts); i++ {
		parts[i-1], parts[i] = hideAroundGap(parts[i-1], parts[i], credentials)
	}
	return shorten(strings.TrimSpace(strings.Join(parts, clip.Gap)))
}

// hideAroundGap hides the longest start of a credential before a gap, and the longest end of one after it.
func hideAroundGap(before, after string, credentials []string) (string, string) {
	const telling = 4 // fewer bytes match by chance
	var start, end int
	for _, credential := range credentials {
		for size := telling; size < len(credential) && size <= max(len(before), len(after)); size++ {
			if strings.HasSuffix(before, credential[:size]) {
				start = max(start, size)
			}
			if strings.HasPrefix(after, credential[len(credential)-size:]) {
				end = max(end, size)
			}
		}
	}

	if start > 0 {
		before = before[:len(before)-start] + hidden
	}
	if end > 0 {
		after = hidden + after[end:]
	}
	return before, after
}

// credentials are those in the spec's Serve config, and in the configs that the clusters last accepted.
func (s *snapshot) credentials() []string {
	credentials := credentialsIn(s.serveConfig)
	for _, m := range s.members() {
		if m.fallback != s.serveConfig {
			credentials = append(credentials, credentialsIn(m.fallback)...)
		}
	}
	return credentials
}

// credentialsIn searches compact JSON by hand, since a regular expression takes seconds over a large config.
func credentialsIn(config string) []string {
	var credentials []string
	for {
		colon := strings.Index(config, `":"`)
		if colon < 0 {
			return credentials
		}
		key := strings.ToLower(config[strings.LastIndexByte(config[:colon], '"')+1 : colon])
		config = config[colon+len(`":`):]
		if !slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(key, word) }) {
			continue
		}

		var value string
		err := json.NewDecoder(strings.NewReader(config)).Decode(&value)
		if err == nil && len(value) >= minCredential {
			credentials = append(credentials, value)
		}
	}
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
