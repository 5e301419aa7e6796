// Package yamlkeys reads a file of settings key by key, so that all its faults can be given at once, each with its
// file, its key and its cure. A value is taken as it was typed: 2.50 and no are not 2.5 and false where text is wanted.
package yamlkeys

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/heliostat/heliostat/internal/yamlerror"
)

// MaxSize is the largest file that is read.
const MaxSize = 1 << 20

// File is one parsed file, and the faults that have been found in it so far.
type File struct {
	Name string
	// Document holds Root, and the comments around it.
	Document *yaml.Node
	// Root is a mapping, which is empty for an empty file.
	Root   *yaml.Node
	faults []error
}

// Parse takes text that holds one YAML mapping, or nothing.
func Parse(name, text string) (*File, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("%s: is larger than %d MiB: keep only settings in it", name, MaxSize>>20)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)

	documents, err := documentsIn(text)
	if err != nil {
		return nil, syntaxError(name, text, err)
	}
	if len(documents) > 1 {
		return nil, fmt.Errorf("%s: holds several YAML documents: keep one", name)
	}

	document := &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	if len(documents) == 1 {
		document = documents[0]
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return nil, syntaxError(name, text, errors.New("is not a mapping: write each setting as in `image: my/ray`"))
	}
	return &File{Name: name, Document: document, Root: document.Content[0]}, nil
}

// documentsIn leaves out the empty ones.
func documentsIn(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		document := &yaml.Node{}
		err := decoder.Decode(document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		if !IsNull(document.Content[0]) {
			documents = append(documents, document)
		}
	}
}

// syntaxError gives the parser's own words only where the text has no slip that explains them.
func syntaxError(name, text string, err error) error {
	file := &File{Name: name}
	for _, slip := range yamlerror.Slips(text) {
		file.Fault("", slip)
	}
	if len(file.faults) > 0 {
		return file.Err()
	}

	if words, isParsers := strings.CutPrefix(err.Error(), "yaml: "); isParsers {
		return fmt.Errorf("%s: is not valid YAML (%s): check the indentation there, "+
			"and put a value in quotes if it has ': ' or starts with a symbol", name, words)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Fault notes what is wrong at a key, or with "" in the file as a whole. The same fault is noted once.
func (f *File) Fault(key, message string) {
	if key != "" {
		message = key + ": " + message
	}
	fault := errors.New(f.Name + ": " + message)
	if !slices.ContainsFunc(f.faults, func(known error) bool { return known.Error() == fault.Error() }) {
		f.faults = append(f.faults, fault)
	}
}

// Err joins the faults. It is nil if there are none.
func (f *File) Err() error { return errors.Join(f.faults...) }

// Entry is one key of a mapping.
type Entry struct {
	Name string
	// Key is the whole path, as in worker-groups[0].cpu.
	Key   string
	Value *yaml.Node
}

// Entries lists a mapping's entries in the file's order, with aliases and merges resolved. Null has none.
func (f *File) Entries(key string, node *yaml.Node) []Entry {
	if IsNull(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		f.Fault(key, "must be a mapping of keys to values")
		return nil
	}

	var values map[string]yaml.Node
	if err := f.withoutRepeats(key, node).Decode(&values); err != nil {
		f.Fault(key, "has a key that is not plain text, or merges what is not a mapping: write it as in `name: value`")
		return nil
	}

	var entries []Entry
	for name, value := range values {
		entries = append(entries, Entry{Name: name, Key: child(key, name), Value: &value})
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(a.Value.Line-b.Value.Line, a.Value.Column-b.Value.Column)
	})
	for i := range entries {
		entries[i].Value = resolve(entries[i].Value)
	}
	return entries
}

func (f *File) withoutRepeats(key string, mapping *yaml.Node) *yaml.Node {
	distinct := &yaml.Node{Kind: yaml.MappingNode}
	seen := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		name := pair[0]
		if seen[name.Value] {
			f.Fault(child(key, name.Value), fmt.Sprintf("is given again on line %d: keep one", name.Line))
			continue
		}
		seen[name.Value] = true
		distinct.Content = append(distinct.Content, pair...)
	}
	return distinct
}

// Items lists the items of a list.
func (f *File) Items(key string, node *yaml.Node) []Entry {
	if node.Kind != yaml.SequenceNode {
		f.Fault(key, "must be a list: start each item with -")
		return nil
	}

	var items []Entry
	for i, item := range node.Content {
		items = append(items, Entry{Key: fmt.Sprintf("%s[%d]", key, i), Value: resolve(item)})
	}
	return items
}

// Unknown notes a misspelt key.
func (f *File) Unknown(entry Entry, known []string) {
	f.Fault(entry.Key, yamlerror.Unknown(entry.Name, known))
}

// IsNull reports whether a key was given no value.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func resolve(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

func child(key, name string) string {
	if key == "" {
		return name
	}
	return key + "." + name
}
