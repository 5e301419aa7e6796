package userenv

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/compose-spec/compose-go/v2/dotenv"

	"github.com/heliostat/heliostat/internal/manifest"
)

const (
	maxFileSize = 1 << 20
	// maskedDollar hides each $ from the parser, which would take the rest of a password for a variable's name.
	maskedDollar = "\x00"
)

var lineOfError = regexp.MustCompile(`^line \d+`)

func (e *Env) addFile(path string) error {
	variables, err := readDotenv(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}

	if len(variables) == 0 {
		e.warn("%s has no variables", path)
	}
	for _, name := range sortedKeys(variables) {
		e.hidden[name] = variables[name]
		if strings.Contains(variables[name], "${") {
			e.warn("%s: the value of %s has ${...}, which is passed as text and not expanded", path, name)
		}
	}
	return nil
}

func readDotenv(path string) (map[string]string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is no such file: create it, with a NAME=VALUE on each line")
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()

	data, err := io.ReadAll(io.LimitReader(manifest.Text(file), maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("it is larger than %d MiB: mount large values as files, with --volume", maxFileSize>>20)
	}
	return parseDotenv(string(data))
}

// parseDotenv expands no variable. Its errors quote nothing of the text.
func parseDotenv(text string) (map[string]string, error) {
	if !utf8.ValidString(text) || strings.Contains(text, maskedDollar) {
		return nil, errors.New("it is not UTF-8 text: save it as UTF-8")
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "$", maskedDollar).Replace(text) + "\n"

	// With no $ in the text, the parser looks up only a word that stands alone on its line.
	hasLoneWord := false
	variables, err := dotenv.ParseWithLookup(strings.NewReader(text), func(string) (string, bool) {
		hasLoneWord = true
		return "", false
	})
	if err != nil {
		return nil, withoutText(err)
	}
	if hasLoneWord {
		return nil, errors.New("a line has no '=': write NAME=VALUE, and put a value of several lines in quotes")
	}

	for name, value := range variables {
		if !isVariableName(name) {
			return nil, errors.New("a variable's name is not valid: use letters, digits and '_', and start with a letter")
		}
		if strings.HasPrefix(value, "#") && hasOnlyComment(text, name) {
			value = ""
		}
		variables[name] = strings.ReplaceAll(value, maskedDollar, "$")
	}
	return variables, nil
}

// hasOnlyComment finds a line such as `KEY= # fill this in`, whose comment the parser takes for the value.
func hasOnlyComment(text, name string) bool {
	return regexp.MustCompile(`(?m)(^|\s)` + regexp.QuoteMeta(name) + `[ \t]*=[ \t]+#`).MatchString(text)
}

// withoutText replaces the parser's error, which quotes the line.
func withoutText(err error) error {
	if strings.Contains(err.Error(), ": unterminated quoted value") {
		return errors.New("a value's opening quote is never closed: close it")
	}
	line := lineOfError.FindString(err.Error())
	if line == "" {
		line = "a line"
	}
	return fmt.Errorf("%s is not NAME=VALUE: correct it, or start it with # if it is a comment", line)
}
