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
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

type schema = apiextensionsv1.JSONSchemaProps

var ownPackages = []string{
	reflect.TypeFor[rayv1.RayCluster]().PkgPath(),
	reflect.TypeFor[poolv1.RayClusterPool]().PkgPath(),
}

func isOwn(t reflect.Type) bool { return slices.Contains(ownPackages, t.PkgPath()) }

// kindsWithDeprecatedVersion had a ray.io/v1alpha1 under KubeRay.
var kindsWithDeprecatedVersion = []string{rayv1.KindRayCluster, rayv1.KindRayJob, rayv1.KindRayService}

// keepAnnotations stop Helm, Argo CD and Flux from deleting a CRD, which would delete every object of its kind.
var keepAnnotations = map[string]string{
	"helm.sh/resource-policy":           "keep",
	"argocd.argoproj.io/sync-options":   "Prune=false,Delete=false",
	"kustomize.toolkit.fluxcd.io/prune": "disabled",
	// An Application that no longer lists a CRD would otherwise be out of sync for good.
	"argocd.argoproj.io/compare-options": "IgnoreExtraneous",
}

func main() {
	if len(os.Args) < 5 {
		log.Fatal("usage: crdgen INPUT_DIR REFERENCE.md SCHEMAS.json OUTPUT_DIR...")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3], os.Args[4:]); err != nil {
		log.Fatal(err)
	}
}

func run(inputDir, referencePath, schemasPath string, outputDirs []string) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(rayv1.AddToScheme(scheme), poolv1.AddToScheme(scheme)); err != nil {
		return err
	}
	goTypes := maps.Clone(scheme.KnownTypes(rayv1.GroupVersion))
	maps.Copy(goTypes, scheme.KnownTypes(poolv1.GroupVersion))

	inputs, err := filepath.Glob(filepath.Join(inputDir, "*.yaml"))
	if err != nil {
		return err
	}

	// The reference begins with ray.io.
	slices.SortStableFunc(inputs, func(a, b string) int { return strings.Compare(groupOf(b), groupOf(a)) })

	var manual reference
	schemas := map[string]*schema{}
	for _, input := range inputs {
		crd, err := readCRD(input)
		if err != nil {
			return fmt.Errorf("%s: %w", input, err)
		}

		kind := crd.Spec.Names.Kind
		root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		slim(root, goTypes[kind])
		if kind == rayv1.KindRayCronJob {
			keepGroupsAtomic(root)
		}
		schemas[kind] = root
		manual.add(root, goTypes[kind])

		if slices.Contains(kindsWithDeprecatedVersion, kind) {
			crd.Spec.Versions = append(crd.Spec.Versions, deprecatedVersion(kind))
		}
		if err := writeCRD(crd, filepath.Base(input), outputDirs); err != nil {
			return err
		}
	}

	if err := os.WriteFile(referencePath, []byte(referenceHeading+manual.text.String()), 0o644); err != nil {
		return err
	}
	text, err := json.Marshal(schemas)
	if err != nil {
		return err
	}
	return os.WriteFile(schemasPath, text, 0o644)
}

// groupOf reads the API group from the name of a CRD's file.
func groupOf(path string) string {
	group, _, _ := strings.Cut(filepath.Base(path), "_")
	return group
}

func readCRD(path string) (*apiextensionsv1.CustomResourceDefinition, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}

	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.Unmarshal(text, crd); err != nil {
		return nil, err
	}
	return crd, nil
}

// writeCRD leaves out the status, and all metadata but the name and our annotations.
func writeCRD(crd *apiextensionsv1.CustomResourceDefinition, fileName string, dirs []string) error {
	text, err := yaml.Marshal(map[string]any{
		"apiVersion": crd.APIVersion,
		"kind":       crd.Kind,
		"metadata":   map[string]any{"name": crd.Name, "annotations": keepAnnotations},
		"spec":       crd.Spec,
	})
	if err != nil {
		return err
	}

	for _, dir := range dirs {
		if err := os.WriteFile(filepath.Join(dir, fileName), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// uniqueGroupNames does for an atomic list what the API server does by itself for a keyed one. The outer list of one
// item only binds a variable. indexOf searches in native code, where a nested comprehension would be interpreted for
// each pair of groups. Kubernetes 1.30 has neither distinct() nor a way to build a map.
var uniqueGroupNames = apiextensionsv1.ValidationRule{
	Rule:    "[self.map(g, g.groupName)].all(names, names.all(n, names.indexOf(n) == names.lastIndexOf(n)))",
	Message: "two worker groups have the same groupName: give each its own",
}

// keepGroupsAtomic leaves a cron job's worker groups one field under server-side apply. Only its author writes them,
// and the operator has no right to hand over the groups of existing cron jobs, as internal/handover does for the rest.
func keepGroupsAtomic(root *schema) {
	cluster := root.Properties["spec"].Properties["jobTemplate"].Properties["rayClusterSpec"].Properties
	groups := cluster["workerGroupSpecs"]
	groups.XListType = nil
	groups.XListMapKeys = nil
	groups.XValidations = append(groups.XValidations, uniqueGroupNames)
	cluster["workerGroupSpecs"] = groups
}

func deprecatedVersion(kind string) apiextensionsv1.CustomResourceDefinitionVersion {
	warning := fmt.Sprintf("ray.io/v1alpha1 %s is deprecated and not checked when applied: use ray.io/v1", kind)
	return apiextensionsv1.CustomResourceDefinitionVersion{
		Name:               "v1alpha1",
		Served:             true,
		Deprecated:         true,
		DeprecationWarning: new(warning),
		Schema:             &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: anyObject()},
		Subresources: &apiextensionsv1.CustomResourceSubresources{
			Status: &apiextensionsv1.CustomResourceSubresourceStatus{},
		},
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

		if isOwn(t) {
			property.Description = strings.ReplaceAll(property.Description, "\n", " ")
		} else {
			property.Description = ""
		}
		slim(&property, field.Type)
		s.Properties[name] = property
	}
}
