package config

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/heliostat/heliostat/internal/yamlerror"
)

const (
	fileAPIVersion = "config.ray.io/v1alpha1"
	fileKind       = "Configuration"
)

func readFile(path string) (File, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return File{}, fmt.Errorf("reading the config file: %w", err)
	}
	file, err := parseFile(text)
	if err != nil {
		return File{}, fmt.Errorf("config file %s: %w", path, yamlerror.Explain(string(text), err))
	}
	return file, nil
}

// parseFile is strict: a misspelt watchNamespace would otherwise mean all namespaces.
func parseFile(text []byte) (File, error) {
	data, err := onlyDocument(text)
	if err != nil {
		return File{}, err
	}

	document := struct {
		metav1.TypeMeta
		File
	}{File: Default().File}
	unknown, err := kjson.UnmarshalStrict(data, &document)
	if err != nil {
		return File{}, err
	}

	if document.APIVersion != fileAPIVersion || document.Kind != fileKind {
		return File{}, fmt.Errorf("it must start with apiVersion: %s and kind: %s", fileAPIVersion, fileKind)
	}
	if len(unknown) > 0 {
		return File{}, fmt.Errorf("%w: correct or remove it", errors.Join(unknown...))
	}
	return document.File, nil
}

// onlyDocument converts YAML to JSON, passing over documents that hold only comments.
func onlyDocument(text []byte) ([]byte, error) {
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
