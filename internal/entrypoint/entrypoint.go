// Package entrypoint finds what in a job's entrypoint means one thing under KubeRay and another here.
//
// KubeRay pastes the entrypoint into its submitter's script. That shell takes away one layer of quotes and
// backslashes, `ray job submit` joins the words again and quotes those that hold a space, and the cluster's shell
// reads the result. Here only the cluster's shell reads the entrypoint.
package entrypoint

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxLength bounds the parser's stack, which grows with each level of nesting. A longer entrypoint is not examined.
const maxLength = 16 << 10

var backslashEscape = regexp.MustCompile(`\\(.)`)

// word is one word of a command.
type word struct {
	// typed is the word as it was written.
	typed string
	// value is what one shell leaves of it. Substitutions stay as they were written.
	value string
}

// parse gives the entrypoint's statements, or none if a shell could not read it.
func parse(entrypoint string) []*syntax.Stmt {
	if len(entrypoint) > maxLength {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(entrypoint), "")
	if err != nil {
		return nil
	}
	return file.Stmts
}

// SplitsInSubmitter reports whether KubeRay's submitter would itself run or redirect a part of the entrypoint.
func SplitsInSubmitter(entrypoint string) bool {
	statements := parse(entrypoint)
	if len(statements) != 1 {
		return len(statements) > 1
	}

	only := statements[0]
	call, isCall := only.Cmd.(*syntax.CallExpr)
	if !isCall || len(only.Redirs) > 0 || only.Background {
		return true
	}
	substitutes := false
	syntax.Walk(call, func(node syntax.Node) bool {
		if _, ok := node.(*syntax.CmdSubst); ok {
			substitutes = true
		}
		return !substitutes
	})
	return substitutes
}

// firstCommand gives the words of the only command that KubeRay passes through both shells.
func firstCommand(entrypoint string) []word {
	statements := parse(entrypoint)
	if len(statements) == 0 {
		return nil
	}

	command := statements[0].Cmd
	for {
		chain, isChain := command.(*syntax.BinaryCmd)
		if !isChain {
			break
		}
		command = chain.X.Cmd
	}
	call, isCall := command.(*syntax.CallExpr)
	if !isCall {
		return nil
	}

	var words []word
	for _, argument := range call.Args {
		words = append(words, word{typed: textOf(argument, entrypoint), value: valueOf(argument.Parts, entrypoint)})
	}
	return words
}

func textOf(node syntax.Node, entrypoint string) string {
	end := min(int(node.End().Offset()), len(entrypoint))
	start := min(int(node.Pos().Offset()), end)
	return entrypoint[start:end]
}

func valueOf(parts []syntax.WordPart, entrypoint string) string {
	var value strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value.WriteString(backslashEscape.ReplaceAllString(part.Value, "$1"))
		case *syntax.SglQuoted:
			value.WriteString(part.Value)
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				value.WriteString(textOf(inner, entrypoint))
			}
		default:
			value.WriteString(textOf(part, entrypoint))
		}
	}
	return value.String()
}
