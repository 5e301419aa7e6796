// Command clientschema prints the CRDs' schemas as the OpenAPI v2 document that applyconfiguration-gen reads.
// With it, the fake clientset and the Extract functions merge lists and maps as the API server does.
//
//	clientschema PACKAGE_PREFIX CRD...
//
// A kind's Go package is PACKAGE_PREFIX/GROUP/VERSION, where GROUP is the first word of its API group.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: clientschema PACKAGE_PREFIX CRD...")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(packagePrefix string, files []string) error {
	all := definitions{byName: map[string]schema{}, nameByText: map[string]string{}}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}

		kind := crd.Spec.Names.Kind
		version := crd.Spec.Versions[0]
		group, _, _ := strings.Cut(crd.Spec.Group, ".")
		root := all.convert(*version.Schema.OpenAPIV3Schema, kind)
		root.Properties["metadata"] = objectMetadata
		all.byName[modelName(path.Join(packagePrefix, group, version.Name, kind))] = root
	}

	return json.NewEncoder(os.Stdout).Encode(map[string]any{
		"swagger":     "2.0",
		"info":        map[string]string{"title": "Heliostat", "version": "unversioned"},
		"paths":       map[string]any{},
		"definitions": all.byName,
	})
}

// modelName turns example.com/api/v1/Kind into com.example.api.v1.Kind.
func modelName(goType string) string {
	parts := strings.Split(goType, "/")
	host := strings.Split(parts[0], ".")
	slices.Reverse(host)
	return strings.Join(append(host, parts[1:]...), ".")
}

// objectMetadata has the lists that merge by item. A CRD leaves an object's own metadata to the API server.
var objectMetadata = schema{
	Type:                   "object",
	XPreserveUnknownFields: new(true),
	Properties: map[string]schema{
		"finalizers": {
			Type:      "array",
			XListType: new("set"),
			Items:     &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &schema{Type: "string"}},
		},
		"ownerReferences": {
			Type:         "array",
			XListType:    new("map"),
			XListMapKeys: []string{"uid"},
			Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &schema{
				Type:                   "object",
				XMapType:               new("atomic"),
				XPreserveUnknownFields: new(true),
				Properties:             map[string]schema{"uid": {Type: "string"}},
			}},
		},
	},
}

// definitions holds each struct once. The CRDs repeat the pod template, which would add megabytes to the client.
type definitions struct {
	byName     map[string]schema
	nameByText map[string]string
}

// convert keeps only what decides how values merge. The schema is at the given path of fields.
func (d definitions) convert(in schema, fieldPath string) schema {
	out := schema{
		Type:                   in.Type,
		Default:                in.Default,
		XListType:              in.XListType,
		XListMapKeys:           in.XListMapKeys,
		XMapType:               in.XMapType,
		XPreserveUnknownFields: in.XPreserveUnknownFields,
	}
	if in.XIntOrString {
		out.Type = "string"
		out.Format = "int-or-string"
	}
	// A template's metadata and a pod's spec have more fields in Go than in the CRDs. Create must not fail on those.
	_, isPodSpec := in.Properties["containers"]
	if isPodSpec || strings.HasSuffix(fieldPath, ".metadata") {
		out.XPreserveUnknownFields = new(true)
	}

	if in.Items != nil {
		item := d.share(*in.Items.Schema, fieldPath)
		out.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}
	}
	if in.AdditionalProperties != nil {
		value := d.share(*in.AdditionalProperties.Schema, fieldPath)
		out.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Schema: &value}
	}
	out.Properties = map[string]schema{}
	for _, name := range slices.Sorted(maps.Keys(in.Properties)) {
		out.Properties[name] = d.share(in.Properties[name], fieldPath+"."+name)
	}
	return out
}

// share converts a schema, and gives a reference in place of a struct. A struct is named after its first use.
func (d definitions) share(in schema, fieldPath string) schema {
	out := d.convert(in, fieldPath)
	if len(out.Properties) == 0 {
		return out
	}

	// The schema came from JSON, so it can be encoded.
	text, _ := json.Marshal(out)
	name, known := d.nameByText[string(text)]
	if !known {
		name = fieldPath
		d.nameByText[string(text)] = name
		d.byName[name] = out
	}
	return schema{Ref: new("#/definitions/" + name)}
}
