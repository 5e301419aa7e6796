// Package crdcheck refuses a new object as the CRDs would, with the API server's own validation and no API server.
// It is apart from package manifest because CEL is large, and only the plugin needs it.
package crdcheck

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/validate"
)

// Checker keeps the rules that it has compiled. Its zero value is ready to use.
type Checker struct {
	byKind map[string]*rules
}

// rules are one CRD's.
type rules struct {
	structure *schema.Structural
	openAPI   validation.SchemaValidator
	cel       *cel.Validator
}

// Faults lists what the API server would refuse on creating an object of one of Heliostat's kinds. The object is
// typed, or is its fields.
func (c *Checker) Faults(kind string, object any) (validate.Findings, error) {
	crd, err := c.rulesOf(kind)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	if err := kjson.Unmarshal(text, &fields); err != nil {
		return nil, err
	}

	var faults validate.Findings
	for _, refusal := range crd.check(fields) {
		faults = append(faults, findingOf(refusal))
	}
	// The library walks maps, so its order varies.
	slices.SortFunc(faults, func(a, b validate.Finding) int { return strings.Compare(a.Field+a.Message, b.Field+b.Message) })
	return faults, nil
}

func (c *Checker) rulesOf(kind string) (*rules, error) {
	if compiled := c.byKind[kind]; compiled != nil {
		return compiled, nil
	}
	compiled, err := compile(kind)
	if err != nil {
		return nil, fmt.Errorf("the schema of %s cannot be read: %w", kind, err)
	}
	if c.byKind == nil {
		c.byKind = map[string]*rules{}
	}
	c.byKind[kind] = compiled
	return compiled, nil
}

func compile(kind string) (*rules, error) {
	var texts map[string]json.RawMessage
	if err := json.Unmarshal(manifest.Schemas, &texts); err != nil {
		return nil, err
	}
	var published apiextensionsv1.JSONSchemaProps
	if err := json.Unmarshal(texts[kind], &published); err != nil {
		return nil, err
	}
	var properties apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&published, &properties, nil)
	if err != nil {
		return nil, err
	}

	structure, err := schema.NewStructural(&properties)
	if err != nil {
		return nil, err
	}
	openAPI, _, err := validation.NewSchemaValidator(&properties)
	if err != nil {
		return nil, err
	}
	const isResourceRoot = true
	return &rules{
		structure: structure,
		openAPI:   openAPI,
		cel:       cel.NewValidator(structure, isResourceRoot, celconfig.PerCallLimit),
	}, nil
}

// check takes the API server's steps, in its order. It changes fields.
func (r *rules) check(fields map[string]any) field.ErrorList {
	delete(fields, "status")
	defaulting.PruneNonNullableNullsWithoutDefaults(fields, r.structure)
	defaulting.Default(fields, r.structure)

	object := &unstructured.Unstructured{Object: fields}
	if object.GetName() == "" {
		object.SetName(manifest.NameIn(fields))
	}
	hasNamespace := object.GetNamespace() != ""
	refusals := slices.Concat(
		apivalidation.ValidateObjectMetaAccessor(object, hasNamespace, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")),
		validation.ValidateCustomResource(nil, fields, r.openAPI),
		listtype.ValidateListSetsAndMaps(nil, r.structure, fields),
	)
	// The rules assume an object that fits its schema.
	if len(refusals) > 0 {
		return refusals
	}
	refusals, _ = r.cel.Validate(context.Background(), nil, r.structure, fields, nil, celconfig.RuntimeCELCostBudget)
	return refusals
}

// repeatedPath is how the schema's messages begin.
var repeatedPath = regexp.MustCompile(`^\S+ in body `)

// findingOf leaves out the refused value, which may be a secret.
func findingOf(refusal *field.Error) validate.Finding {
	path := refusal.Field
	if path == (*field.Path)(nil).String() {
		path = "metadata.name" // the rules on a whole object are about its name
	}

	message := repeatedPath.ReplaceAllString(refusal.Detail, "")
	switch {
	case refusal.Type == field.ErrorTypeDuplicate:
		message = "has the same " + keysOf(refusal.BadValue) + " as an earlier entry: remove or change one of the two"
	case message == "" && refusal.Type == field.ErrorTypeRequired:
		message = "is missing: add it"
	case message == "":
		message = refusal.Type.String()
	}
	return validate.Finding{Field: path, Message: strings.TrimPrefix(message, path+" ")}
}

// keysOf names the fields that must tell a list's entries apart.
func keysOf(duplicate any) string {
	keys, isMapping := duplicate.(map[string]any)
	if !isMapping {
		return "value"
	}
	return strings.Join(slices.Sorted(maps.Keys(keys)), " and ")
}
