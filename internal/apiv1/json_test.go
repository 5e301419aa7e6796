package apiv1

import (
	"bytes"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/heliostat/heliostat/internal/apiv1/pb"
)

// fill sets about half of a message's fields, at every depth.
func fill(random *rand.Rand, message protoreflect.Message) protoreflect.Value {
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		isForeign := field.Message() != nil && !isOwnMessage(field)
		switch {
		case random.IntN(2) == 0 || (isForeign && field.IsList()):
		case isForeign:
			message.Mutable(field)
		case field.IsMap():
			entries := message.Mutable(field).Map()
			entries.Set(protoreflect.ValueOfString("a_b c").MapKey(), randomValue(random, field.MapValue(), entries.NewValue()))
		case field.IsList():
			items := message.Mutable(field).List()
			items.Append(randomValue(random, field, items.NewElement()))
		default:
			message.Set(field, randomValue(random, field, message.NewField(field)))
		}
	}
	return protoreflect.ValueOfMessage(message)
}

func randomValue(random *rand.Rand, field protoreflect.FieldDescriptor, empty protoreflect.Value) protoreflect.Value {
	if field.Message() != nil {
		return fill(random, empty.Message())
	}
	if field.Enum() != nil {
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(random.IntN(field.Enum().Values().Len())))
	}
	return protoreflect.ValueOf(map[protoreflect.Kind]any{
		protoreflect.StringKind: []string{"", "x", "<é\n\"", "1e3"}[random.IntN(4)],
		protoreflect.BoolKind:   random.IntN(2) == 0,
		protoreflect.Int32Kind:  int32(random.Uint32()),
		protoreflect.Uint32Kind: random.Uint32(),
		protoreflect.Int64Kind:  random.Int64(),
		protoreflect.Uint64Kind: random.Uint64(),
		protoreflect.FloatKind:  random.Float32(),
	}[field.Kind()])
}

func TestEveryMessageSurvivesItsJSON(t *testing.T) {
	var kinds []protoreflect.MessageType
	protoregistry.GlobalTypes.RangeMessages(func(kind protoreflect.MessageType) bool {
		if kind.Descriptor().ParentFile().Package() == "proto" {
			kinds = append(kinds, kind)
		}
		return true
	})
	require.GreaterOrEqual(t, len(kinds), 70)

	for _, kind := range kinds {
		for seed := range uint64(30) {
			sent := fill(rand.New(rand.NewPCG(seed, 0)), kind.New()).Message().Interface()
			spelling := protojson.MarshalOptions{UseProtoNames: seed%2 == 0, UseEnumNumbers: seed%3 == 0}
			text, err := spelling.Marshal(sent)
			require.NoError(t, err)

			read := kind.New().Interface()
			ignored, err := decodeJSON(bytes.NewReader(text), read)
			require.NoError(t, err, "%s", text)
			require.Empty(t, ignored)
			require.True(t, proto.Equal(sent, read), "%s became %v", text, read)
		}
	}
}

func TestTheOldPythonClientsKeysAreHonoured(t *testing.T) {
	template := &pb.ComputeTemplate{}
	ignored, err := decodeJSON(strings.NewReader(`{"gpu accelerator": "amd.com/gpu", "extended resources": {"a/b": 2}, "CPU": 1}`), template)
	require.NoError(t, err)
	assert.Empty(t, ignored)
	assert.JSONEq(t, `{"cpu": 1, "gpuAccelerator": "amd.com/gpu", "extendedResources": {"a/b": 2}}`, protojson.Format(template))

	submission := &pb.RayJobSubmission{}
	_, err = decodeJSON(strings.NewReader(`{"numCpus": 0.5, "numGpus": 1, "resources": {"a": 2, "b": "3"}, "metadata": null}`), submission)
	require.NoError(t, err)
	assert.JSONEq(t, `{"entrypointNumCpus": 0.5, "entrypointNumGpus": 1, "entrypointResources": {"a": "2", "b": "3"}}`,
		protojson.Format(submission))
}

func TestMalformedJSONNamesTheField(t *testing.T) {
	h := newHarness(t, nil)
	for body, want := range map[string]string{
		``:                       "cluster: is missing",
		`{`:                      "the body is not a JSON object",
		`[]`:                     "the body is not a JSON object",
		`{"name": true}`:         "name: must be a string",
		`{"environment": "QA"}`:  `environment: "QA"`,
		`{"annotations": ["a"]}`: "annotations: must be an object",
		`{"clusterSpec": {"workerGroupSpec": {}}}`:                  "clusterSpec.workerGroupSpec: must be a list",
		`{"clusterSpec": {"workerGroupSpec": [null]}}`:              "clusterSpec.workerGroupSpec[0]: must be an object",
		`{"clusterSpec": {"workerGroupSpec": [{"replicas": 1.5}]}}`: "replicas: 1.5",
	} {
		answer := h.call(http.StatusBadRequest, "POST", own+"/clusters", body)
		assert.EqualValues(t, 3, gjson.Get(answer, "code").Int())
		assert.Contains(t, gjson.Get(answer, "message").String(), want)
	}
}

func TestAnswersAreAsTheGatewaysClientsExpect(t *testing.T) {
	h := newHarness(t, nil)
	answer := h.send("POST", own+"/clusters", strings.Replace(clusterBody, `"user"`, `"environment": "STAGING", "colour": 1, "user"`, 1))
	require.Equal(t, http.StatusOK, answer.Code, answer.Body.String())
	assert.Contains(t, answer.Header().Values("Warning"), `299 - "\"colour\" is unknown, and is ignored"`)

	created := answer.Body.String()
	assert.Equal(t, "2", gjson.Get(created, "environment").Raw)
	assert.Equal(t, "[4,0]", gjson.Get(created, "clusterSpec.headGroupSpec.volumes.#.volumeType").Raw)
	assert.NotContains(t, created, `""`)

	assert.JSONEq(t, `{"clusters": []}`, h.call(200, "GET", "/apis/v1/namespaces/empty/clusters", ""))
	assert.JSONEq(t, `{"computeTemplates": []}`, h.call(200, "GET", "/apis/v1/namespaces/empty/compute_templates", ""))
	assert.JSONEq(t, `{}`, h.call(200, "GET", own+"/jobs", ""))
	assert.JSONEq(t, `{}`, h.call(200, "DELETE", own+"/clusters/x", ""))
	assert.JSONEq(t, `{"code": 5, "message": "Not Found"}`, h.call(404, "GET", own+"/image_templates", ""))
	assert.EqualValues(t, 12, gjson.Get(h.call(501, "PUT", own+"/clusters/x", "{}"), "code").Int())
	assert.EqualValues(t, 12, gjson.Get(h.call(501, "POST", own+"/clusters/x", ""), "code").Int())
	assert.Contains(t, h.call(400, "GET", own+"/clusters?limit=many", ""), "limit")
}
