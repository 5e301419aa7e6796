package apiserver

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/version"
)

type node = map[string]any

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func content(mediaType string, schema node) node { return node{mediaType: node{"schema": schema}} }

func named(name string) node { return node{"$ref": "#/components/schemas/" + name} }

func listOf(field string, item node) node {
	return node{"type": "object", "properties": node{field: node{"type": "array", "items": item}}}
}

// description is the API in OpenAPI 3, with the CRDs' own schemas.
var description = sync.OnceValue(func() node {
	schemas, paths := node{}, node{}
	var kinds map[string]json.RawMessage
	_ = json.Unmarshal(manifest.Schemas, &kinds) // the file is generated
	anything, text, count := node{"type": "object"}, node{"type": "string"}, node{"type": "integer", "minimum": 0}
	add := func(method, path, summary string, body, answer node, queries ...string) {
		parameters := []node{}
		for _, name := range pathParameter.FindAllStringSubmatch(path, -1) {
			parameters = append(parameters, node{"name": name[1], "in": "path", "required": true, "schema": text})
		}
		for _, name := range queries {
			parameters = append(parameters, node{"name": name, "in": "query", "schema": text})
		}
		operation := node{"summary": summary, "parameters": parameters, "responses": node{
			"2XX":     node{"description": "Done.", "content": content("application/json", answer)},
			"default": node{"description": "A Kubernetes Status that says why not.", "content": content("application/json", anything)},
		}}
		if mediaType := map[bool]string{true: "application/merge-patch+json", false: "application/json"}[method == "patch"]; body != nil {
			operation["requestBody"] = node{"required": true, "content": content(mediaType, body)}
		}
		if paths[path] == nil {
			paths[path] = node{}
		}
		paths[path].(node)[method] = operation
	}
	listing := strings.Fields("labelSelector fieldSelector limit continue watch resourceVersion")
	for plural, kind := range kindsByPlural {
		schemas[kind] = kinds[kind]
		all, one := "/apis/ray.io/v1/namespaces/{namespace}/"+plural, named(kind)
		add("get", "/apis/ray.io/v1/"+plural, "List or watch "+kind+"s in every namespace", nil, listOf("items", one), listing...)
		add("get", all, "List or watch "+kind+"s", nil, listOf("items", one), listing...)
		add("post", all, "Create a "+kind+". A group may name a computeTemplate", one, one, "dryRun")
		add("get", all+"/{name}", "Read a "+kind, nil, one)
		add("put", all+"/{name}", "Replace a "+kind+". A group may name a computeTemplate", one, one, "dryRun")
		add("patch", all+"/{name}", "Change a "+kind, anything, one, "dryRun")
		add("delete", all+"/{name}", "Delete a "+kind, nil, anything)
	}
	add("get", "/apis/events.k8s.io/v1/namespaces/{namespace}/events", "List or watch the events of Ray objects", nil, listOf("items", anything), listing...)
	for method, body := range map[string]node{"get": nil, "delete": nil, "post": anything, "put": anything} {
		add(method, "/api/v1/namespaces/{namespace}/services/{service}/proxy/{path}", "Call one of Ray's Services, given as [scheme:]name[:port]", body, anything)
	}
	schemas["ComputeTemplate"] = node{"type": "object", "required": []string{"name", "cpu", "memory"}, "properties": node{
		"name": text, "namespace": text, "cpu": count, "memory": count, "memoryUnit": text, "gpu": count, "gpuAccelerator": text,
		"extendedResources": node{"type": "object", "additionalProperties": count}, "tolerations": node{"type": "array", "items": anything},
	}}
	templates, template := "/apis/v1/namespaces/{namespace}/compute_templates", named("ComputeTemplate")
	add("get", "/apis/v1/compute_templates", "List compute templates in every namespace", nil, listOf("computeTemplates", template))
	add("get", templates, "List compute templates", nil, listOf("computeTemplates", template))
	add("post", templates, "Create a compute template", template, template)
	add("get", templates+"/{name}", "Read a compute template", nil, template)
	add("delete", templates+"/{name}", "Delete a compute template", nil, anything)
	return node{
		"openapi": "3.0.3", "info": node{"title": "Heliostat", "version": version.Version}, "paths": paths, "security": []node{{"kubernetesToken": []string{}}},
		"components": node{"schemas": schemas, "securitySchemes": node{"kubernetesToken": node{"type": "http", "scheme": "bearer"}}},
	}
})
