// Package userenv is what a user adds to the environment of Ray's processes: variables, Secrets and volumes.
package userenv

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/heliostat/heliostat/internal/codestore"
)

var (
	// usualName is unlikely to be a secret that was typed in the place of a name, so an error may quote it.
	usualName     = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
	nameOfSecret  = regexp.MustCompile(`(?i)(^|[_-])(token|secret|password|passwd|(api|access|secret|private)[_-]?key)$`)
	passwordInURL = regexp.MustCompile(`://[^/@\s]*:[^/@\s]+@`)
)

// Flags are the values of --env, --env-file, --secret and --volume, as they were typed.
type Flags struct {
	Env      []string `json:"env"`
	EnvFiles []string `json:"env-file"`
	Secrets  []string `json:"secret"`
	Volumes  []string `json:"volume"`
	// BelowFiles are those of Env and Secrets that give way to EnvFiles, as a project's settings do to a flag.
	BelowFiles []string
}

// Env is what the flags ask for. Its zero value adds nothing.
type Env struct {
	// SecretName is the Secret that holds the hidden variables for pods. It is empty if there are none.
	SecretName string
	Warnings   []string

	// plain may be written in an object, and hidden may not. No name is in more than one of plain, hidden and keys.
	plain  map[string]string
	hidden map[string]string
	keys   map[string]secretKey
	// wholeSecrets give a variable for each of their keys.
	wholeSecrets []string
	volumes      []volume
	// isReused tells that the Secret called SecretName exists.
	isReused bool
}

// secretKey is one entry of a Secret.
type secretKey struct {
	secret string
	key    string
}

// Read parses the flags and reads the files that they name. lookup reads the user's own environment. No error quotes
// a variable's value.
func (f Flags) Read(lookup func(name string) (string, bool)) (*Env, error) {
	e := &Env{plain: map[string]string{}, hidden: map[string]string{}, keys: map[string]secretKey{}}

	// A later setting replaces an earlier one, so the files come first.
	var faults []error
	for _, path := range f.EnvFiles {
		faults = append(faults, inFlag("--env-file", e.addFile(path)))
	}
	givesWay := func(text string) bool {
		name, _, isVariable := strings.Cut(text, "=")
		_, isInFiles := e.hidden[name]
		return isVariable && isInFiles && slices.Contains(f.BelowFiles, text)
	}
	secrets := slices.DeleteFunc(slices.Clone(f.Secrets), givesWay)
	variables := slices.DeleteFunc(slices.Clone(f.Env), givesWay)

	for _, text := range secrets {
		faults = append(faults, inFlag("--secret", e.addSecret(text)))
	}
	for _, text := range variables {
		faults = append(faults, inFlag("--env", e.addVariable(text, lookup)))
	}
	for _, text := range f.Volumes {
		faults = append(faults, inFlag("--volume", e.addVolume(text)))
	}
	faults = append(faults, codestore.CheckEnv(e.hidden))
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}

	if len(e.hidden) > 0 {
		e.SecretName = codestore.NewEnvName()
	}
	return e, nil
}

func inFlag(flag string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %w", flag, err)
}

// CheckVariable says what is wrong with the form of one --env.
func CheckVariable(text string) error {
	name, _, _ := strings.Cut(text, "=")
	if !isVariableName(name) {
		return errors.New("has a name that is not valid: write NAME=VALUE, with letters, digits and '_' in the name")
	}
	return nil
}

func isVariableName(name string) bool {
	return len(validation.IsEnvVarName(name)) == 0 && len(validation.IsConfigMapKey(name)) == 0
}

// NamesASecret reports whether a name, such as HF_TOKEN, suggests that its value is a secret.
func NamesASecret(name string) bool { return nameOfSecret.MatchString(name) }

func (e *Env) addVariable(text string, lookup func(string) (string, bool)) error {
	if err := CheckVariable(text); err != nil {
		return err
	}
	name, value, hasValue := strings.Cut(text, "=")
	e.forget(name)

	if hasValue {
		e.plain[name] = value
		looksSecret := NamesASecret(name) || passwordInURL.MatchString(value)
		if looksSecret && value != "" {
			e.warn("the value of %s is plain text to all who may read the object: export it and give --env %s, "+
				"or use --env-file", name, name)
		}
		return nil
	}

	value, isSet := lookup(name)
	switch {
	case isSet:
		e.hidden[name] = value
		return nil
	case usualName.MatchString(name):
		return fmt.Errorf("%s is not set in your environment: export it, or write %s=VALUE", name, name)
	}
	return errors.New("names a variable that is not set in your environment: export it, or write NAME=VALUE")
}

// CheckSecret says what is wrong with the form of one --secret.
func CheckSecret(text string) error {
	return (&Env{keys: map[string]secretKey{}}).addSecret(text)
}

func (e *Env) addSecret(text string) error {
	// The text is not quoted, since other tools take a secret's value in this place.
	malformed := errors.New("does not name a Secret: write NAME for all its keys, or VARIABLE=NAME/KEY for one. " +
		"To pass a value of your own, use --env-file")

	variable, reference, isOneKey := strings.Cut(text, "=")
	if !isOneKey {
		if !isObjectName(text) {
			return malformed
		}
		if !slices.Contains(e.wholeSecrets, text) {
			e.wholeSecrets = append(e.wholeSecrets, text)
		}
		return nil
	}

	secret, key, _ := strings.Cut(reference, "/")
	if !isVariableName(variable) || !isObjectName(secret) || len(validation.IsConfigMapKey(key)) > 0 {
		return malformed
	}
	e.forget(variable)
	e.keys[variable] = secretKey{secret: secret, key: key}
	return nil
}

func isObjectName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func (e *Env) forget(name string) {
	delete(e.plain, name)
	delete(e.hidden, name)
	delete(e.keys, name)
}

func (e *Env) warn(format string, args ...any) {
	e.Warnings = append(e.Warnings, fmt.Sprintf(format, args...))
}

func sortedKeys[V any](entries map[string]V) []string { return slices.Sorted(maps.Keys(entries)) }
