// Package yamldoc reads a file of settings that must be one YAML document.
package yamldoc

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// Only gives the text's one document as JSON, or null if it has none. The parser alone would drop a second in silence.
func Only(text []byte) ([]byte, error) {
	// Windows saves files with a byte-order mark, and often as UTF-16, which the splitter of documents cannot read.
	decoded := transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(transform.Nop))

	const empty = "null"
	found := []byte(empty)
	documents := kyaml.NewYAMLReader(bufio.NewReader(decoded))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		if err != nil {
			return nil, err
		}

		converted, err := yaml.YAMLToJSONStrict(document)
		if err != nil {
			return nil, err
		}
		if string(converted) == empty {
			continue
		}
		if string(found) != empty {
			return nil, errors.New("it holds several YAML documents: keep one")
		}
		found = converted
	}
}
