package config

import (
	"errors"
	"fmt"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"

	"github.com/heliostat/heliostat/internal/yamldoc"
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
	data, err := yamldoc.Only(text)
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
