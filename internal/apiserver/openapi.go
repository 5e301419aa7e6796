package apiserver

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"sync"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/version"
)

// node is an object in the OpenAPI document.
type node = map[string]any

var (
	anyObject = node{"type": "object"}
	anyText   = node{"type": "string"}
	anyCount  = node{"type": "integer", "minimum": 0}

	listQueries  = []string{"labelSelector", "fieldSelector", "limit", "continue", "watch", "resourceVersion", "timeoutSeconds"}
	writeQueries = []string{"dryRun"}

	pathParameter = regexp.MustCompile(`\{(\w+)\}`)
)

func serveOpenAPI(w http.ResponseWriter, _ *http.Request) {
	_ = reply(w, openAPIDocument())
}

// openAPIDocument describes both versions of the API in OpenAPI 3, with the CRDs' own schemas.
var openAPIDocument = sync.OnceValue(func() node {
	var crdSchemas map[string]json.RawMessage
	_ = json.Unmarshal(manifest.Schemas, &crdSchemas) // the file is generated

	schemas := v1Schemas{}
	operations := slices.Concat(eventAndProxyOperations(), schemas.operations(), historyOperations(), consoleOperations())
	for plural, kind := range kindsByPlural {
		schemas[kind.Kind] = crdSchemas[kind.Kind]
		operations = append(operations, objectOperations(kind.GroupVersion().String(), plural, kind.Kind)...)
	}

	paths := map[string]node{}
	for _, op := range operations {
		if paths[op.path] == nil {
			paths[op.path] = node{}
		}
		paths[op.path][op.method] = op.describe()
	}

	return node{
		"openapi":  "3.0.3",
		"info":     node{"title": "Heliostat", "version": version.Version},
		"paths":    paths,
		"security": []node{{"kubernetesToken": []string{}}},
		"components": node{
			"schemas":         schemas,
			"securitySchemes": node{"kubernetesToken": node{"type": "http", "scheme": "bearer"}},
		},
	}
})

// operation is one method of one path.
type operation struct {
	method  string
	path    string
	summary string
	// body is nil if the request has none.
	body   node
	answer node
	// answerType is empty for JSON.
	answerType string
	queries    []string
	// refusal is the schema of an error. It is nil for a Kubernetes Status.
	refusal node
	// id is empty outside the v1 API.
	id string
}

func (op operation) describe() node {
	parameters := []node{}
	for _, match := range pathParameter.FindAllStringSubmatch(op.path, -1) {
		parameters = append(parameters, node{"name": match[1], "in": "path", "required": true, "schema": anyText})
	}
	for _, name := range op.queries {
		parameters = append(parameters, node{"name": name, "in": "query", "schema": anyText})
	}

	refusal := anyObject
	if op.refusal != nil {
		refusal = op.refusal
	}
	responses := node{
		"2XX":     node{"description": "Done.", "content": content(cmp.Or(op.answerType, "application/json"), op.answer)},
		"default": response("An error, whose message says why not.", refusal),
	}
	described := node{
		"summary":    op.summary,
		"parameters": parameters,
		"responses":  responses,
	}
	if op.id != "" {
		described["operationId"] = op.id
	}
	if op.body != nil {
		mediaType := "application/json"
		if op.method == "patch" {
			mediaType = "application/merge-patch+json"
		}
		described["requestBody"] = node{"required": true, "content": content(mediaType, op.body)}
		responses["408"] = response("The body paused for 20 s, or came at less than 16 KiB a second.", refusal)
		responses["413"] = response("The body is too large, or has too many values.", refusal)
		responses["429"] = response("The caller has too many bodies in flight. See Retry-After.", refusal)
	}
	return described
}

func objectOperations(apiVersion, plural, kind string) []operation {
	all := "/apis/" + apiVersion + "/namespaces/{namespace}/" + plural
	one := all + "/{name}"
	object := named(kind)
	list := listOf(object)

	return []operation{
		{
			method:  "get",
			path:    "/apis/" + apiVersion + "/" + plural,
			summary: "List or watch " + kind + "s in every namespace",
			answer:  list,
			queries: listQueries,
		},
		{method: "get", path: all, summary: "List or watch " + kind + "s", answer: list, queries: listQueries},
		{
			method:  "post",
			path:    all,
			summary: "Create a " + kind + ", with the caller as its owner. A group may name a computeTemplate",
			body:    object,
			answer:  object,
			queries: writeQueries,
		},
		{method: "get", path: one, summary: "Read a " + kind, answer: object},
		{
			method:  "put",
			path:    one,
			summary: "Replace a " + kind + ", which keeps its owner. A group may name a computeTemplate",
			body:    object,
			answer:  object,
			queries: writeQueries,
		},
		{method: "patch", path: one, summary: "Change a " + kind, body: anyObject, answer: object, queries: writeQueries},
		{method: "delete", path: one, summary: "Delete a " + kind, answer: anyObject},
	}
}

func eventAndProxyOperations() []operation {
	const (
		proxy   = "/api/v1/namespaces/{namespace}/services/{service}/proxy/{path}"
		summary = "Call one of Ray's Services, given as [scheme:]name[:port]"
	)
	return []operation{
		{
			method:  "get",
			path:    "/apis/events.k8s.io/v1/namespaces/{namespace}/events",
			summary: "List or watch the events of Ray objects. For those of pools, select their regarding.apiVersion",
			answer:  listOf(anyObject),
			queries: listQueries,
		},
		{method: "get", path: proxy, summary: summary, answer: anyObject},
		{method: "delete", path: proxy, summary: summary, answer: anyObject},
		{method: "post", path: proxy, summary: summary, body: anyObject, answer: anyObject},
		{method: "put", path: proxy, summary: summary, body: anyObject, answer: anyObject},
	}
}

func consoleOperations() []operation {
	const form = "/console/namespaces/{namespace}/jobform"
	return []operation{
		{
			method:  "get",
			path:    "/console/rights",
			summary: "Name the rights on a kind of Ray object that the console needs and the caller lacks",
			answer:  anyObject,
			queries: []string{"resource", "namespace", "name"},
		},
		{
			method:  "get",
			path:    "/console/namespaces/{namespace}/rayclusters/{name}/jobs",
			summary: "List the jobs and drivers that are running in Ray",
			answer:  listOf(anyObject),
		},
		{method: "get", path: form, summary: "Give the console's job form, with the team's defaults", answer: anyObject},
		{
			method:  "post",
			path:    form,
			summary: "Create a RayJob from the console's form and the team's defaults",
			body:    anyObject,
			answer:  named(rayv1.KindRayJob),
		},
	}
}

func response(description string, schema node) node {
	return node{"description": description, "content": content("application/json", schema)}
}

func content(mediaType string, schema node) node { return node{mediaType: node{"schema": schema}} }

func named(name string) node { return node{"$ref": "#/components/schemas/" + name} }

func listOf(item node) node {
	return node{"type": "object", "properties": node{"items": node{"type": "array", "items": item}}}
}
