package surface

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

func crdFields(t *testing.T) names {
	found := names{}
	for _, text := range readTree(t, "config/crd", ".yaml") {
		var crd apiextensionsv1.CustomResourceDefinition
		require.NoError(t, yaml.Unmarshal([]byte(text), &crd))

		for _, version := range crd.Spec.Versions {
			if !version.Served {
				continue
			}
			kind := version.Name + "." + crd.Spec.Names.Kind
			for _, name := range slices.Concat([]string{crd.Name}, crd.Spec.Names.ShortNames, crd.Spec.Names.Categories) {
				found.Insert(kind + " is found as " + name)
			}
			addField(found, kind, version.Schema.OpenAPIV3Schema)
		}
	}
	return found
}

func addField(found names, path string, field *apiextensionsv1.JSONSchemaProps) {
	fieldType := field.Type
	if field.XIntOrString {
		fieldType = "int-or-string"
	}
	found.Insert(strings.TrimSpace(path + " " + fieldType + " " + field.Format))
	for _, value := range field.Enum {
		found.Insert(path + " = " + string(value.Raw))
	}

	// Kubernetes' pod template has a thousand fields and appears ten times, so its fields are listed once.
	if strings.HasSuffix(path, ".template") || strings.HasSuffix(path, "PodTemplate") {
		for name := range field.Properties {
			found.Insert(path + "." + name + " as in PodTemplateSpec")
		}
		path = "PodTemplateSpec"
	}
	for name, child := range field.Properties {
		addField(found, path+"."+name, &child)
	}
	if field.Items != nil {
		addField(found, path+"[]", field.Items.Schema)
	}
	if more := field.AdditionalProperties; more != nil && more.Schema != nil {
		addField(found, path+".*", more.Schema)
	}
}

// valueSchema is the part of JSON Schema that the charts use.
type valueSchema struct {
	Ref         string                  `json:"$ref"`
	Enum        []json.RawMessage       `json:"enum"`
	Properties  map[string]*valueSchema `json:"properties"`
	Definitions map[string]*valueSchema `json:"definitions"`
	// More is a schema or a boolean.
	More json.RawMessage `json:"additionalProperties"`
}

// chart collects the three places in which a value lives: the schema, values.yaml and the templates.
type chart struct {
	found       names
	definitions map[string]*valueSchema
	// words are all those of the templates. A key that is not among them is passed on inside its parent, or is ignored.
	words names
}

func chartValues(name string) func(*testing.T) names {
	return func(t *testing.T) names {
		read := func(file string, into any) {
			text, err := os.ReadFile(filepath.Join(root, "charts", name, file))
			require.NoError(t, err)
			require.NoError(t, yaml.Unmarshal(text, into))
		}
		var schema valueSchema
		var defaults map[string]any
		read("values.schema.json", &schema)
		read("values.yaml", &defaults)
		templates := strings.Join(slices.Collect(maps.Values(readTree(t, "charts/"+name+"/templates", ""))), "\n")

		c := chart{
			found:       names{},
			definitions: schema.Definitions,
			words:       sets.New(regexp.MustCompile(`\w+`).FindAllString(templates, -1)...),
		}
		c.addValues("", &schema, defaults)
		return c.found
	}
}

func (c chart) addValues(path string, schema *valueSchema, defaults map[string]any) {
	if schema.Ref != "" {
		schema = c.definitions[strings.TrimPrefix(schema.Ref, "#/definitions/")]
	}
	for _, value := range schema.Enum {
		c.found.Insert(fmt.Sprintf("%s = %s", path, value))
	}
	// The keys inside a value that the schema leaves open, such as resources, are Kubernetes' and not the chart's.
	if schema.Properties != nil {
		for key := range defaults {
			c.found.Insert(path + "." + key + " is in values.yaml")
		}
	}

	for key, child := range schema.Properties {
		c.found.Insert(path + "." + key + " is in the schema")
		if c.words.Has(key) {
			c.found.Insert(path + "." + key + " is named by a template")
		}
		childDefaults, _ := defaults[key].(map[string]any)
		c.addValues(path+"."+key, child, childDefaults)
	}

	var more valueSchema
	if json.Unmarshal(schema.More, &more) == nil {
		c.addValues(path+".*", &more, nil)
	}
}
