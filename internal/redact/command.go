package redact

import (
	"regexp"
	"strings"
)

var (
	// otherSecretName adds to what the plugin warns of, since hiding too much costs little here.
	otherSecretName = regexp.MustCompile(
		`(?i)((^|[_-])(credentials?|authorization|signature|sig|dsn|pwd|pass|account[_-]?key|connection[_-]?string)|password)$`)

	// assignment matches NAME=value and --name value. The value may be quoted.
	assignment = regexp.MustCompile(`(?:([\w-]+)=|(--[\w-]+) +)`)
	valueAfter = regexp.MustCompile(`^(?:"([^"]*)"|'([^']*)'|([^\s&;"']+))`)
	// userInURL matches user:password@, and a long token that stands for both.
	userInURL = regexp.MustCompile(`://(?:[^/@\s:]*:([^/@\s]+)|([^/@\s:]{16,}))@`)
)

// hideInCommand hides what a command or a URL gives under a name that looks secret.
func (c *Copy) hideInCommand(text string) string {
	text = userInURL.ReplaceAllStringFunc(text, func(match string) string {
		password := strings.Join(userInURL.FindStringSubmatch(match)[1:], "")
		if isVariable(password) {
			return match
		}
		c.remember("password", password)
		return strings.TrimSuffix(match, password+"@") + hidden + "@"
	})

	var kept strings.Builder
	for {
		at := assignment.FindStringIndex(text)
		if at == nil {
			return kept.String() + text
		}
		name := strings.TrimRight(text[at[0]:at[1]], "= ")
		kept.WriteString(text[:at[1]])
		text = text[at[1]:]

		found := valueAfter.FindStringSubmatch(text)
		if found == nil || !looksSecret(name) {
			continue
		}
		value := strings.Join(found[1:], "")
		if isVariable(value) || strings.HasPrefix(value, "--") {
			continue
		}
		c.remember(name, value)
		kept.WriteString(hidden)
		text = text[len(found[0]):]
	}
}

// isVariable reports whether a shell or Ray fills the value in.
func isVariable(value string) bool { return strings.HasPrefix(value, "$") }
