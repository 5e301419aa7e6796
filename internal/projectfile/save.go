package projectfile

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const heading = "# Flags for `kubectl ray`. Paths are relative to this file, and the command line wins over it.\n"

// Savable gives as much of a typed setting as the file may hold.
func (f *File) Savable(setting Setting) Setting {
	setting.Values = slices.DeleteFunc(slices.Clone(setting.Values), func(value string) bool {
		isPath := f.rules.IsPath(setting.Flag) && isLocal(value)
		isOutside := isPath && (value == "-" || f.checkPathOf(setting.Flag.Name, value) != nil)
		return isOutside || f.rules.Refusal(setting.Flag.Name) != "" || f.rules.Check(setting.Flag.Name, value) != nil
	})
	return setting
}

// Save writes savable settings to a section, over those that they would have won over. It keeps the rest of the file,
// with its comments. The namespace is shared, so that the other commands find what this one makes.
func (f *File) Save(section string, settings []Setting) error {
	before := f.layersOf(section).own
	kept := f.below(settings, before)

	for _, old := range before {
		remaining := valuesFor(old, kept)
		isRewritten := len(valuesFor(old, settings)) > 0 && old.Flag.Name != namespaceKey
		if len(remaining) < len(old.Values) && !isRewritten {
			f.write(f.sectionNode(section), Setting{Flag: old.Flag, Values: remaining})
		}
	}
	for _, setting := range settings {
		setting.Values = slices.Concat(valuesFor(setting, kept), setting.Values)
		if setting.Flag.Name == namespaceKey {
			f.write(f.yaml.Root, setting)
		} else {
			f.write(f.sectionNode(section), setting)
		}
	}
	return f.writeFile()
}

// valuesFor is what some settings have for the flag of another.
func valuesFor(setting Setting, among []Setting) []string {
	at := slices.IndexFunc(among, func(other Setting) bool { return other.Flag == setting.Flag })
	if at < 0 {
		return nil
	}
	return among[at].Values
}

// sectionNode makes the section a mapping of its own, if it is not one yet.
func (f *File) sectionNode(section string) *yaml.Node {
	node := valueNode(f.yaml.Root, section)
	switch node.Kind {
	case yaml.MappingNode:
		return node
	case yaml.AliasNode:
		*node = yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "<<"}, new(*node)}}
	default:
		*node = yaml.Node{Kind: yaml.MappingNode}
	}
	return node
}

// valueNode adds the key if the mapping lacks it.
func valueNode(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	value := &yaml.Node{}
	mapping.Content = append(mapping.Content, textNode(key), value)
	return value
}

// write removes the key of a setting that has no values.
func (f *File) write(mapping *yaml.Node, setting Setting) {
	node := valueNode(mapping, setting.Flag.Name)
	if len(setting.Values) == 0 {
		at := slices.Index(mapping.Content, node)
		mapping.Content = slices.Delete(mapping.Content, at-1, at+1)
		return
	}

	written := f.nodeOf(setting)
	written.Anchor = node.Anchor
	if written.Kind == yaml.ScalarNode {
		written.LineComment = node.LineComment
	}
	*node = *written
}

func (f *File) nodeOf(setting Setting) *yaml.Node {
	var values []*yaml.Node
	for _, value := range setting.Values {
		if f.rules.IsPath(setting.Flag) && isLocal(value) {
			value, _ = f.relative(value)
		}
		values = append(values, textNode(value))
	}

	switch kind := setting.Flag.Value.Type(); {
	case isList(setting.Flag):
		return &yaml.Node{Kind: yaml.SequenceNode, Content: values}
	case kind == mapType:
		mapping := &yaml.Node{Kind: yaml.MappingNode}
		for _, pair := range setting.Values {
			name, value, _ := strings.Cut(pair, "=")
			mapping.Content = append(mapping.Content, textNode(name), textNode(value))
		}
		return mapping
	case kind != "string":
		values[0].Tag = "" // a number or a boolean, which takes no quotes
	}
	return values[0]
}

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func (f *File) writeFile() error {
	var text bytes.Buffer
	switch isNew := f.yaml.Root.Line == 0; {
	case isNew && strings.TrimSpace(f.text) == "":
		text.WriteString(heading)
	case isNew:
		text.WriteString(strings.TrimSpace(f.text) + "\n") // the parser drops the comments of a file with no keys
	}

	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(f.yaml.Document); err != nil {
		return err
	}

	// A root follows no link out of the project.
	project, err := os.OpenRoot(f.Dir())
	if err != nil {
		return err
	}
	defer project.Close()
	return project.WriteFile(filepath.Base(f.Path), text.Bytes(), 0o644)
}
