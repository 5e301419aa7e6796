package apiv1

import (
	_ "embed"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"
)

//go:embed routes.yaml
var routesFile []byte

// Route is how one method is called over HTTP.
type Route struct {
	// Verb is the HTTP method, in lower case.
	Verb   string
	Path   string
	Method protoreflect.MethodDescriptor
	// Body is the request's field that the body fills, or nil. The others come from the path, and then the query.
	Body protoreflect.FieldDescriptor
}

// Routes lists the gateway's routes.
var Routes = sync.OnceValue(func() []Route {
	var file struct {
		HTTP struct{ Rules []map[string]string }
	}
	// The gateway is generated from the same file, so neither step can fail.
	utilruntime.Must(yaml.Unmarshal(routesFile, &file))

	var routes []Route
	for _, rule := range file.HTTP.Rules {
		described, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(rule["selector"]))
		utilruntime.Must(err)
		method := described.(protoreflect.MethodDescriptor)
		body := method.Input().Fields().ByName(protoreflect.Name(rule["body"]))

		for _, verb := range []string{"get", "post", "put", "delete"} {
			if path := rule[verb]; path != "" {
				routes = append(routes, Route{Verb: verb, Path: path, Method: method, Body: body})
			}
		}
	}
	return routes
})
