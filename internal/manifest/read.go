// Package manifest reads Ray objects from files, and checks them as the API server would, with no API server.
package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	k8sschema "k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/validate"
	"github.com/heliostat/heliostat/internal/yamlerror"
)

// Document is one object of a file.
type Document struct {
	Kind string
	Name string
	// Fields is the object as it was written, with the CRD's defaults if it is Ray's.
	Fields map[string]any
	// Object is nil for another project's kind, and if there are faults.
	Object client.Object
	// Faults are what the CRD's schema would refuse.
	Faults validate.Findings
}

// Text decodes a file that may start with a byte-order mark, as Windows saves UTF-8 and UTF-16.
func Text(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// Read takes YAML or JSON, with any number of documents and Lists.
func Read(file io.Reader) ([]Document, error) {
	whole, err := io.ReadAll(Text(file))
	if err != nil {
		return nil, err
	}

	// The decoder would not see a separator between lone carriage returns, and would drop all documents but the first.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(whole))
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)

	var documents []Document
	for number := 1; ; number++ {
		found, err := readNext(decoder)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, yamlerror.Explain(text, err))
		}
		documents = append(documents, found...)
	}
}

// readNext gives the objects of the next YAML document, or io.EOF.
func readNext(decoder *yaml.YAMLOrJSONDecoder) ([]Document, error) {
	var text json.RawMessage
	if err := decoder.Decode(&text); err != nil {
		return nil, err
	}
	if len(text) == 0 {
		return nil, nil
	}

	var value any
	if err := kjson.Unmarshal(text, &value); err != nil {
		return nil, err
	}
	return objectsIn(value)
}

// objectsIn takes an object, an array of objects, or a List.
func objectsIn(value any) ([]Document, error) {
	if value == nil {
		return nil, nil
	}
	if items, isArray := value.([]any); isArray {
		return objectsInEach(items)
	}

	fields, _ := value.(map[string]any)
	kind, _ := fields["kind"].(string)
	if kind == "" {
		return nil, errors.New("this is not a Kubernetes object: it needs apiVersion and kind")
	}
	if items, hasItems := fields["items"].([]any); hasItems && strings.HasSuffix(kind, "List") {
		return objectsInEach(items)
	}
	return []Document{newDocument(kind, fields)}, nil
}

func objectsInEach(items []any) ([]Document, error) {
	var documents []Document
	for _, item := range items {
		found, err := objectsIn(item)
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
	}
	return documents, nil
}

// New makes an empty object of one of Heliostat's kinds, or is nil.
func New(kind string) client.Object {
	switch kind {
	case rayv1.KindRayCluster:
		return &rayv1.RayCluster{}
	case rayv1.KindRayJob:
		return &rayv1.RayJob{}
	case rayv1.KindRayService:
		return &rayv1.RayService{}
	case rayv1.KindRayCronJob:
		return &rayv1.RayCronJob{}
	case poolv1.KindRayClusterPool:
		return &poolv1.RayClusterPool{}
	}
	return nil
}

// GroupVersionOf is the API that has one of Heliostat's kinds.
func GroupVersionOf(kind string) k8sschema.GroupVersion {
	if kind == poolv1.KindRayClusterPool {
		return poolv1.GroupVersion
	}
	return rayv1.GroupVersion
}

// IsSchemaless reports whether a kind is in ray.io's old version, whose CRDs accept anything.
func IsSchemaless(apiVersion, kind string) bool {
	return GroupVersionOf(kind) == rayv1.GroupVersion && apiVersion == rayv1.GroupVersion.Group+"/v1alpha1"
}

// newDocument checks and decodes one object. It fills the CRD's defaults into fields.
func newDocument(kind string, fields map[string]any) Document {
	document := Document{Kind: kind, Name: NameIn(fields), Fields: fields}
	version, _ := fields["apiVersion"].(string)

	object := New(kind)
	if object == nil {
		group, _, hasGroup := strings.Cut(version, "/")
		isOurs := group == rayv1.GroupVersion.Group || group == poolv1.GroupVersion.Group
		if hasGroup && isOurs {
			document.Faults = faultAt("kind", unknown(kind, schemas()))
		}
		return document
	}
	if served := GroupVersionOf(kind); version != served.String() && !IsSchemaless(version, kind) {
		document.Faults = faultAt("apiVersion", fmt.Sprintf("%q is unknown: use %s", version, served))
		return document
	}

	delete(fields, "status")
	document.Faults = schemas()[kind].apply("", fields)
	if len(document.Faults) > 0 {
		return document
	}

	text, _ := json.Marshal(fields) // the fields were decoded from JSON
	if err := json.Unmarshal(text, object); err != nil {
		document.Faults = faultAt("metadata", err.Error())
		return document
	}
	object.SetName(document.Name)
	document.Object = object
	return document
}

// NameIn is an object's name. For a generateName it makes up one of the length that the API server would give.
func NameIn(fields map[string]any) string {
	metadata, _ := fields["metadata"].(map[string]any)
	if name, _ := metadata["name"].(string); name != "" {
		return name
	}
	if prefix, _ := metadata["generateName"].(string); prefix != "" {
		return prefix + desired.PlaceholderSuffix
	}
	return ""
}

func faultAt(path, message string) validate.Findings {
	return validate.Findings{{Field: path, Message: message}}
}
