package apiv1

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/heliostat/heliostat/test/fake"
)

const serviceBody = `{` + identity + `, "serveConfigV2": "applications: []", "clusterSpec": ` + clusterSpec + `}`

// sampleBodies has a valid body for each field that takes one.
var sampleBodies = map[protoreflect.Name]string{
	"cluster":          clusterBody,
	"service":          serviceBody,
	"job":              `{` + identity + `, "entrypoint": "true", "jobSubmitter": {"cpu": "2"}, "clusterSpec": ` + clusterSpec + `}`,
	"compute_template": `{"name": "x", "cpu": 1, "memory": 1, "extended resources": {"a/b": 1}, "tolerations": [{"key": "k"}]}`,
	"jobsubmission":    `{"entrypoint": "true", "runtimeEnv": "a: &b [*b]", "resources": {"a": 1}}`,
}

var samplePaths = strings.NewReplacer("{namespace}", "n", "{name}", "x", "{clustername}", "ready", "{submissionid}", "s")

// afresh gives each input a Kubernetes of its own, with a service to update.
func (h harness) afresh(t *testing.T, route Route) harness {
	h.t = t
	h.caller = newCaller(t, &fake.Jobs{})
	if route.Verb == "put" {
		h.call(200, "POST", own+"/services", serviceBody)
	}
	return h
}

// requireReadable fails if what a request has stored breaks the lists.
func (h harness) requireReadable() {
	for _, plural := range []string{"clusters", "jobs", "services", "compute_templates"} {
		h.call(200, "GET", own+"/"+plural, "")
	}
}

func FuzzJSONBody(f *testing.F) {
	var routes []Route
	for _, route := range Routes() {
		if route.Body != nil {
			f.Add(uint8(len(routes)), sampleBodies[route.Body.Name()])
			routes = append(routes, route)
		}
	}

	shared := newHarness(f, nil)
	f.Fuzz(func(t *testing.T, index uint8, body string) {
		route := routes[int(index)%len(routes)]
		h := shared.afresh(t, route)
		answer := h.send(strings.ToUpper(route.Verb), samplePaths.Replace(route.Path), body)

		require.Less(t, answer.Code, http.StatusInternalServerError, answer.Body.String())
		require.True(t, json.Valid(answer.Body.Bytes()))
		h.requireReadable()
	})
}

func newRequest(t testing.TB, route Route) proto.Message {
	kind, err := protoregistry.GlobalTypes.FindMessageByName(route.Method.Input().FullName())
	require.NoError(t, err)
	return kind.New().Interface()
}

func sampleRequest(t testing.TB, route Route) []byte {
	text := `{"namespace": "n", "name": "x", "clustername": "ready", "submissionid": "s"}`
	if route.Body != nil {
		text = fmt.Sprintf(`{%q: %s, %s`, route.Body.Name(), sampleBodies[route.Body.Name()], text[1:])
	}
	request := newRequest(t, route)
	_, err := decodeJSON(strings.NewReader(text), request)
	require.NoError(t, err)
	encoded, err := proto.Marshal(request)
	require.NoError(t, err)
	return encoded
}

func FuzzProtobufRequest(f *testing.F) {
	for i, route := range Routes() {
		f.Add(uint8(i), sampleRequest(f, route))
		f.Add(uint8(i), []byte{})
		f.Add(uint8(i), []byte("\x12\x01n")) // a create that has its namespace, and no object
	}

	shared := newHarness(f, nil)
	connection := &localConnection{intercept: shared.server.intercept, methods: map[string]localMethod{}}
	register(connection)
	f.Fuzz(func(t *testing.T, index uint8, encoded []byte) {
		route := Routes()[int(index)%len(Routes())]
		request := newRequest(t, route)
		if proto.Unmarshal(encoded, request) != nil {
			t.Skip("gRPC refuses it")
		}

		h := shared.afresh(t, route)
		ctx := context.WithValue(t.Context(), callerKey{}, h.caller)
		method := connection.methods[fmt.Sprintf("/%s/%s", route.Method.Parent().FullName(), route.Method.Name())]
		decode := func(into any) error { return proto.Unmarshal(encoded, into.(proto.Message)) }
		answer, err := method.handler(method.service, ctx, decode, h.server.intercept)

		require.NotContains(t, []codes.Code{codes.Internal, codes.Unknown, codes.Unavailable}, status.Code(err), err)
		if err == nil {
			_, err = proto.Marshal(answer.(proto.Message))
			require.NoError(t, err)
		}
		h.requireReadable()
	})
}

// Users' code runs on the head, so its answers are input too.
func FuzzRaysAnswer(f *testing.F) {
	f.Add(uint16(200), `[{"submission_id": "s", "start_time": -1, "metadata": {"a": null}, "runtime_env": {"pip": ["\ud800"]}}, 3]`)
	f.Add(uint16(200), "{\"logs\": \"a\xffb\", \"message\": \"\xff\", \"metadata\": {\"\xff\": [\"\xff\"]}}")
	f.Add(uint16(500), "Traceback\n\xff.\n")
	f.Add(uint16(403), `{"kind": "Status", "code": 0}`)

	shared := newHarness(f, nil)
	f.Fuzz(func(t *testing.T, code uint16, body string) {
		h := shared
		h.caller = newCaller(t, answering(min(max(int(code), 200), 599), body))
		for _, path := range []string{onReady, onReady + "/s", onReady + "/log/s"} {
			answer := h.send("GET", path, "")
			require.True(t, json.Valid(answer.Body.Bytes()))
			require.NotContains(t, answer.Body.String(), "the server has a bug")
			require.NotContains(t, answer.Body.String(), "invalid UTF-8")
		}
	})
}
