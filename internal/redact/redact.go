// Package redact takes secret values out of Ray objects, so that a copy may be kept for longer than the object.
package redact

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/boundedyaml"
	"github.com/heliostat/heliostat/internal/mask"
	"github.com/heliostat/heliostat/internal/userenv"
)

const (
	hidden = "***"
	// longestSetting spares values such as "1" and "false", which tell a reader much and an attacker nothing.
	longestSetting = 5
	// longestAnnotation keeps notes, and not the documents that tools store in annotations.
	longestAnnotation = 200
)

// Copy is an object without its secret values.
type Copy struct {
	// Fields is the object, as it is in JSON.
	Fields map[string]any
	// Secrets are the values that no other text may hold either.
	Secrets []mask.Variable
}

// Object hides the value of every environment variable, and whatever else looks like a secret.
func Object(object client.Object) (*Copy, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	fields["apiVersion"] = rayv1.GroupVersion.String()
	fields["kind"] = apply.KindOf(object)

	c := &Copy{Fields: fields}
	c.hideIn("", fields)
	return c, nil
}

// JSON also masks the values that are known from elsewhere in the status and in commands, which may quote them.
func (c *Copy) JSON(hide func(string) string) (json.RawMessage, error) {
	maskTexts("", c.Fields, hide)
	return json.Marshal(c.Fields)
}

// hideIn gives what takes the place of a field's value.
func (c *Copy) hideIn(name string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		c.hideInMapping(name, value)
	case []any:
		c.hideInList(name, value)
	case string:
		return c.hideInText(name, value)
	}
	return value
}

func (c *Copy) hideInMapping(name string, fields map[string]any) {
	for key, value := range fields {
		switch {
		case name == "env_vars":
			fields[key] = c.hideVariable(key, value, true)
		case name == "annotations" && isDocument(value):
			fields[key] = hidden
		case key == "value" && looksSecret(name):
			fields[key] = c.hideVariable(name, value, true)
		default:
			fields[key] = c.hideIn(key, value)
		}
	}
}

func (c *Copy) hideInList(name string, items []any) {
	previous := ""
	for i, item := range items {
		pair, _ := item.(map[string]any)
		word, isWord := item.(string)
		switch {
		case pair["name"] != nil && pair["value"] != nil:
			// This is a container's variable, or a header of a probe.
			variable, _ := pair["name"].(string)
			pair["value"] = c.hideVariable(variable, pair["value"], looksSecret(variable))
		case isWord && strings.HasPrefix(previous, "--") && looksSecret(previous):
			items[i] = c.hideVariable(previous, word, true)
		default:
			items[i] = c.hideIn(name, item)
		}
		previous = word
	}
}

func (c *Copy) hideInText(name, text string) string {
	switch {
	case name == "runtimeEnvYAML" || name == "serveConfigV2":
		return c.hideInYAML(text)
	case text != "" && looksSecret(name) && !isReference(name):
		c.remember(name, text)
		return hidden
	}
	return c.hideInCommand(text)
}

// hideVariable hides all but a short setting. Only a value that is secret everywhere is masked in other texts.
func (c *Copy) hideVariable(name string, value any, isSecretEverywhere bool) any {
	text, isText := value.(string)
	if !isText {
		encoded, _ := json.Marshal(value) // it has come from JSON
		text = string(encoded)
	}
	if len(text) <= longestSetting && !looksSecret(name) {
		return value
	}

	c.hideInCommand(text)
	if isSecretEverywhere {
		c.remember(name, text)
	}
	return hidden
}

func (c *Copy) hideInYAML(text string) string {
	const unreadable = "# It was not recorded, because it is not valid YAML and may hold secrets.\n"
	converted, err := boundedyaml.ToJSON(text)
	if err != nil {
		return unreadable
	}
	var document map[string]any
	if err := json.Unmarshal([]byte(converted), &document); err != nil {
		return unreadable
	}

	c.hideInMapping("", document)
	redacted, err := yaml.Marshal(document)
	if err != nil {
		return unreadable
	}
	return string(redacted)
}

func (c *Copy) remember(name, value string) {
	c.Secrets = append(c.Secrets, mask.Variable{Name: name, Value: value})
}

func looksSecret(name string) bool {
	return userenv.NamesASecret(name) || otherSecretName.MatchString(name)
}

// isReference tells the fields of a spec that name a Secret from those that hold one.
func isReference(name string) bool { return name == "envSecret" || name == "secret" }

func isDocument(value any) bool {
	text, _ := value.(string)
	return len(text) > longestAnnotation || strings.ContainsAny(text, "{\n")
}

// freeText has the fields in which a value may be quoted. Names and images are left alone, whatever they equal.
var freeText = []string{"message", "exception", "entrypoint", "command", "args", "runtimeEnvYAML", "serveConfigV2"}

func maskTexts(name string, value any, hide func(string) string) any {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			value[key] = maskTexts(key, inner, hide)
		}
	case []any:
		for i, inner := range value {
			value[i] = maskTexts(name, inner, hide)
		}
	case string:
		if slices.Contains(freeText, name) {
			return hide(value)
		}
	}
	return value
}
