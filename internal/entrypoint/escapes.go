package entrypoint

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	redirection = regexp.MustCompile(`^([12&]?>>?|<)$`)
	// joinedRedirection has its target in the same word.
	joinedRedirection = regexp.MustCompile(`^([12]?>&[12]|[12&]?>>?[/.a-zA-Z][\w/.-]*)$`)
	// joinedOperator is an escaped operator with no space before it, as in `cd src\; make`.
	joinedOperator = regexp.MustCompile(`\\&\\&|\\\|\\\||[^\\]\\;$`)
	// quotedVariable is in capitals, because `$1` and `$name` in single quotes are usually awk's or jq's.
	quotedVariable      = regexp.MustCompile(`^[^']*'[^']*\$\{?[A-Z][A-Z0-9_]+[^']*'[^']*$`)
	escapedSubstitution = regexp.MustCompile("\\$\\\\\\(|^[^'\"]*\\\\`")

	// separatorOption is an option whose value is a character such as ; or |.
	separatorOption = regexp.MustCompile(`^-[dFst]$|^-[^=]*(sep|delim|char)[^=]*$`)
	findActions     = []string{"-exec", "-execdir", "-ok", "-okdir"}
	// takesOperators are the programs whose ordinary arguments look like a shell's syntax.
	takesOperators = []string{"[", "test", "expr", "tr", "grep", "egrep", "sed", "awk", "jq", "envsubst", "tmux", "eval"}
)

// EscapedSyntax names the first piece of a shell's syntax that is quoted or escaped as if to get past KubeRay's
// first shell, and that is therefore plain text here. It is empty if there is none. It never quotes the entrypoint's
// own words, which may hold a secret.
func EscapedSyntax(entrypoint string) string {
	words := firstCommand(entrypoint)
	if len(words) == 0 {
		return ""
	}
	program := path.Base(words[0].value)

	inFindAction := false
	for i, w := range words {
		if slices.Contains(findActions, w.value) {
			inFindAction = true
		}
		if inFindAction && w.value == ";" {
			inFindAction = false
			continue
		}

		isConditional := w.value == "&&" || w.value == "||"
		if slices.Contains(takesOperators, program) && !isConditional {
			continue
		}
		if found := escapedIn(words, i); found != "" {
			return found
		}
	}
	return ""
}

// escapedIn is EscapedSyntax for one of a command's words.
func escapedIn(words []word, at int) string {
	w := words[at]
	// Ray quotes a word that holds a space again, so no shell splits it.
	if w.typed == w.value || strings.ContainsAny(w.value, " \t") {
		return ""
	}
	before := ""
	if at > 0 {
		before = words[at-1].value
	}
	if separatorOption.MatchString(before) || separatorOption.MatchString(strings.TrimRight(w.value, "=;|")) {
		return ""
	}

	// A command or a file follows an operator. An option, or nothing, follows an argument.
	hasOperand := at+1 < len(words) && !strings.HasPrefix(words[at+1].value, "-")
	isOperator := slices.Contains([]string{";", "&&", "||", "|", "&"}, w.value) || redirection.MatchString(w.value)
	isUnquoted := !strings.ContainsAny(w.typed, `'"`)
	isScript := strings.HasPrefix(before, "-") && strings.HasSuffix(before, "c") && !strings.HasPrefix(before, "--")

	switch {
	case isOperator && hasOperand:
		return w.value
	case isUnquoted && joinedRedirection.MatchString(w.value):
		return ">"
	case isUnquoted && joinedOperator.MatchString(w.typed):
		return joinedOperatorIn(w, hasOperand)
	case strings.HasPrefix(w.value, "'"):
		return "'"
	case escapedSubstitution.MatchString(w.typed) && isUnquoted:
		return "$(…)"
	case quotedVariable.MatchString(w.typed) && !isScript:
		return "$"
	}
	return ""
}

func joinedOperatorIn(w word, hasOperand bool) string {
	for _, operator := range []string{"&&", "||"} {
		if strings.Contains(w.value, operator) {
			return operator
		}
	}
	if hasOperand {
		return ";"
	}
	return ""
}
