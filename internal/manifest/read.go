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
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/validate"
)

// Document is one object of a file.
type Document struct {
	Kind, Name string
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
func Read(file io.Reader) (documents []Document, err error) {
	whole, err := io.ReadAll(Text(file))
	if err != nil {
		return nil, err
	}
	// The decoder would not see a separator between lone carriage returns, and would drop all documents but the first.
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(whole))), 4096)
	for number := 1; ; number++ {
		var text json.RawMessage
		var value any
		if err = decoder.Decode(&text); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err == nil && len(text) > 0 {
			err = kjson.Unmarshal(text, &value)
		}
		if err == nil {
			documents, err = collect(documents, value)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
}

func collect(documents []Document, value any) (_ []Document, err error) {
	fields, _ := value.(map[string]any)
	kind, _ := fields["kind"].(string)
	items, isList := value.([]any)
	if strings.HasSuffix(kind, "List") {
		items, isList = fields["items"].([]any)
	}
	switch {
	case value == nil:
	case isList:
		for _, item := range items {
			if documents, err = collect(documents, item); err != nil {
				return nil, err
			}
		}
	case kind == "":
		return nil, errors.New("this is no Kubernetes object: it needs apiVersion and kind")
	default:
		documents = append(documents, judge(kind, fields))
	}
	return documents, nil
}

// New makes an empty object of one of the four kinds, or is nil.
func New(kind string) client.Object {
	return map[string]client.Object{
		rayv1.KindRayCluster: &rayv1.RayCluster{}, rayv1.KindRayJob: &rayv1.RayJob{}, rayv1.KindRayService: &rayv1.RayService{}, rayv1.KindRayCronJob: &rayv1.RayCronJob{},
	}[kind]
}

func judge(kind string, fields map[string]any) Document {
	metadata, _ := fields["metadata"].(map[string]any)
	version, _ := fields["apiVersion"].(string)
	d := Document{Kind: kind, Fields: fields}
	if d.Name, _ = metadata["name"].(string); d.Name == "" {
		if prefix, _ := metadata["generateName"].(string); prefix != "" {
			d.Name = prefix + "xxxxx"
		}
	}
	object := New(kind)
	switch {
	case object == nil && strings.HasPrefix(version, rayv1.GroupVersion.Group+"/"):
		d.Faults = validate.Findings{{Field: "kind", Message: unknown(kind, schemas())}}
	case object == nil:
	case version != rayv1.GroupVersion.String() && version != rayv1.GroupVersion.Group+"/v1alpha1":
		d.Faults = validate.Findings{{Field: "apiVersion", Message: fmt.Sprintf("%q is unknown: use %s", version, rayv1.GroupVersion)}}
	default:
		delete(fields, "status")
		d.Faults = schemas()[kind].apply("", fields)
	}
	if object == nil || len(d.Faults) > 0 {
		return d
	}
	text, _ := json.Marshal(fields) // it was JSON
	if err := json.Unmarshal(text, object); err != nil {
		d.Faults = validate.Findings{{Field: "metadata", Message: err.Error()}}
		return d
	}
	object.SetName(d.Name)
	d.Object = object
	return d
}
