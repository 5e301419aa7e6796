// Command crdgen turns controller-gen's CRDs into the ones that we ship: small enough for
// client-side `kubectl apply`, and with the deprecated v1alpha1 still served. It also writes the API reference,
// and the bare schemas for programs that check manifests offline.
//
//	crdgen INPUT_DIR REFERENCE.md SCHEMAS.json OUTPUT_DIR...
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

var ownPackage = reflect.TypeFor[rayv1.RayCluster]().PkgPath()

func main() {
	if len(os.Args) < 5 {
		log.Fatal("usage: crdgen INPUT_DIR REFERENCE.md SCHEMAS.json OUTPUT_DIR...")
	}
	inputs, err := filepath.Glob(filepath.Join(os.Args[1], "*.yaml"))
	if err != nil {
		log.Fatal(err)
	}
	var manual reference
	schemas := map[string]*schema{}
	for _, input := range inputs {
		text, err := finish(input, &manual, schemas)
		if err != nil {
			log.Fatalf("%s: %v", input, err)
		}
		for _, dir := range os.Args[4:] {
			if err := os.WriteFile(filepath.Join(dir, filepath.Base(input)), text, 0o644); err != nil {
				log.Fatal(err)
			}
		}
	}
	text, err := json.Marshal(schemas)
	if err := errors.Join(err, os.WriteFile(os.Args[2], []byte(referenceHeading+manual.text.String()), 0o644), os.WriteFile(os.Args[3], text, 0o644)); err != nil {
		log.Fatal(err)
	}
}

func finish(path string, manual *reference, schemas map[string]*schema) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := rayv1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	kind := crd.Spec.Names.Kind
	slim(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, scheme.KnownTypes(rayv1.GroupVersion)[kind])
	schemas[kind] = crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	manual.add(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, scheme.KnownTypes(rayv1.GroupVersion)[kind])
	if kind != rayv1.KindRayCronJob {
		crd.Spec.Versions = append(crd.Spec.Versions, deprecatedVersion(kind))
	}
	return yaml.Marshal(map[string]any{
		"apiVersion": crd.APIVersion,
		"kind":       crd.Kind,
		"metadata":   map[string]string{"name": crd.Name},
		"spec":       crd.Spec,
	})
}

func deprecatedVersion(kind string) apiextensionsv1.CustomResourceDefinitionVersion {
	return apiextensionsv1.CustomResourceDefinitionVersion{
		Name:               "v1alpha1",
		Served:             true,
		Deprecated:         true,
		DeprecationWarning: new(fmt.Sprintf("ray.io/v1alpha1 %s is deprecated and not checked when applied: use ray.io/v1", kind)),
		Schema:             &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: anyObject()},
		Subresources:       &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
	}
}

func anyObject() *schema { return &schema{Type: "object", XPreserveUnknownFields: new(true)} }

// slim walks a schema beside its Go type. It keeps the descriptions of our own fields alone, and
// drops the parts of Kubernetes' types that a template cannot hold.
func slim(s *schema, t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer:
		slim(s, t.Elem())
	case reflect.Slice:
		if s.Items != nil {
			s.Items.Schema.Description = ""
			slim(s.Items.Schema, t.Elem())
		}
	case reflect.Map:
		if s.AdditionalProperties != nil {
			s.AdditionalProperties.Schema.Description = ""
			slim(s.AdditionalProperties.Schema, t.Elem())
		}
	case reflect.Struct:
		slimFields(s, t)
	}
}

func slimFields(s *schema, t reflect.Type) {
	switch t {
	case reflect.TypeFor[corev1.PodSpec]():
		delete(s.Properties, "ephemeralContainers")
	case reflect.TypeFor[corev1.Service]():
		s.Properties["status"] = *anyObject() // Go clients send an empty one
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			slim(s, field.Type)
		}
		property, ok := s.Properties[name]
		if !ok {
			continue
		}
		if t.PkgPath() == ownPackage {
			property.Description = strings.ReplaceAll(property.Description, "\n", " ")
		} else {
			property.Description = ""
		}
		slim(&property, field.Type)
		s.Properties[name] = property
	}
}
