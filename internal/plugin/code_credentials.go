package plugin

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// credentialPrefix starts the name of each variable that stands in for a credential.
const credentialPrefix = "HELIOSTAT_URL_CREDENTIAL_"

var (
	// urlParts finds a URL's scheme, its user and password, the rest of its address, and its query.
	urlParts = regexp.MustCompile(`([a-zA-Z][\w+.-]*://)(?:([^/?#\s]+)@)?([^?#\s]*)(?:\?([^#\s;]+))?`)
	// endsInVariable matches a password, a token or a query whose secret part the installer takes from a variable.
	endsInVariable = regexp.MustCompile(`(^|[:=])\$\{[A-Z0-9_]+\}$`)
)

// hideCredentials takes the credentials out of the URLs in pip's and uv's requirements. Both installers expand the
// variables that it leaves in their place, whose names start with the prefix, and whose values it returns.
func hideCredentials(env map[string]any, prefix string) map[string]string {
	variables := map[string]string{}
	hide := func(credential string) string {
		name := fmt.Sprint(prefix, len(variables)+1)
		variables[name] = credential
		return "${" + name + "}"
	}

	for _, installer := range []string{"pip", "uv"} {
		requirements := env[installer]
		if options, isMapping := requirements.(map[string]any); isMapping {
			requirements = options["packages"]
		}
		switch lines := requirements.(type) {
		case []string:
			for i, line := range lines {
				lines[i] = replaceCredentials(line, hide)
			}
		case []any:
			for i, item := range lines {
				if line, isText := item.(string); isText {
					lines[i] = replaceCredentials(line, hide)
				}
			}
		}
	}
	return variables
}

// fieldWithCredential names a field of a runtime environment that has a credential in a URL, or is empty.
// It passes over env_vars, which are in an object only because the user put them there.
func fieldWithCredential(env map[string]any) string {
	for _, field := range slices.Sorted(maps.Keys(env)) {
		text := fmt.Sprintln(wordsIn(env[field])...)
		if field != "env_vars" && replaceCredentials(text, func(string) string { return "" }) != text {
			return field
		}
	}
	return ""
}

// wordsIn lists the values within a value of YAML.
func wordsIn(value any) []any {
	var words []any
	switch value := value.(type) {
	case map[string]any:
		for _, inner := range value {
			words = append(words, wordsIn(inner)...)
		}
	case []any:
		for _, inner := range value {
			words = append(words, wordsIn(inner)...)
		}
	case []string:
		words = append(words, strings.Join(value, " "))
	default:
		words = append(words, value)
	}
	return words
}

// replaceCredentials takes each URL's user and password for a credential, and its query, which may be a signature.
func replaceCredentials(text string, replace func(credential string) string) string {
	return urlParts.ReplaceAllStringFunc(text, func(url string) string {
		parts := urlParts.FindStringSubmatch(url)
		scheme := parts[1]
		user := parts[2]
		query := parts[4]

		// Before the @, ssh has the name of an account, and Azure that of a container.
		isOnlyName := !strings.Contains(user, ":") && (strings.Contains(scheme, "ssh") || scheme == "abfss://")
		if user != "" && !isOnlyName && !endsInVariable.MatchString(user) {
			user = replace(user)
		}
		if query != "" && !endsInVariable.MatchString(query) {
			query = replace(query)
		}

		if user != "" {
			user += "@"
		}
		if query != "" {
			query = "?" + query
		}
		return scheme + user + parts[3] + query
	})
}
