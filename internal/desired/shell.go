package desired

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	shells            = []string{"sh", "bash", "dash", "zsh"}
	shellScriptOption = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
)

// shell is the command of a container whose first argument is shell text.
func (b Builder) shell() []string {
	if b.Config.LoginShell {
		return []string{"/bin/bash", "-cl", "--"}
	}
	return []string{"/bin/bash", "-c", "--"}
}

// joinCommand joins words unquoted, as manifests expect, but keeps the script of `sh -c SCRIPT` in one piece.
func joinCommand(words []string) string {
	end := len(words) - 1
	if endsInShellScript(words) && !hasOwnQuotes(words[end]) {
		words = append(slices.Clone(words[:end]), shellQuote(words[end]))
	}

	// A trailing newline or semicolon, as a YAML block leaves, would make the && after it a syntax error.
	joined := strings.TrimSpace(strings.Join(words, " "))
	if strings.HasSuffix(joined, `\;`) {
		return joined
	}
	return strings.TrimSuffix(joined, ";")
}

// endsInShellScript reports whether a command has the form `sh -c SCRIPT` or `sh -c -- SCRIPT`.
func endsInShellScript(words []string) bool {
	if len(words) < 3 || !slices.Contains(shells, path.Base(words[0])) {
		return false
	}
	option := slices.IndexFunc(words, shellScriptOption.MatchString)
	if option < 1 {
		return false
	}
	operands := words[option+1:]
	if len(operands) > 0 && operands[0] == "--" {
		operands = operands[1:]
	}
	return len(operands) == 1
}

func hasOwnQuotes(text string) bool {
	if len(text) < 2 {
		return false
	}
	opensWithQuote := text[0] == '\'' || text[0] == '"'
	return opensWithQuote && text[len(text)-1] == text[0]
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
