package apiserver

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/proto"

	"github.com/heliostat/heliostat/internal/apiv1"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
)

func TestOneDescriptionCoversBothVersions(t *testing.T) {
	text, err := json.Marshal(openAPIDocument())
	require.NoError(t, err)
	document := gjson.ParseBytes(text)
	paths := document.Get("paths").Map()
	schemas := document.Get("components.schemas").Map()

	require.Len(t, apiv1.Routes(), 27)
	for _, route := range apiv1.Routes() {
		assert.True(t, paths[route.Path].Get(route.Verb+".operationId").Exists(), route.Path)
	}
	for _, reference := range regexp.MustCompile(`"#/components/schemas/([^"]+)"`).FindAllSubmatch(text, -1) {
		assert.Contains(t, schemas, string(reference[1]))
	}

	assert.Contains(t, paths, "/apis/ray.io/v1/namespaces/{namespace}/rayjobs")
	assert.True(t, schemas["RayJob"].Get("properties.spec").Exists())
	assert.JSONEq(t, `["pageToken", "pageSize"]`, paths["/apis/v1/services"].Get("get.parameters.#.name").Raw)
	assert.JSONEq(t, `{"type": "string"}`, schemas["v1.RayService"].Get("properties.serveConfigV2").Raw)
	assert.JSONEq(t, `{"type": "string", "format": "uint64"}`, schemas["v1.JobSubmissionInfo"].Get("properties.startTime").Raw)
}

// withTemplate is a Kubernetes that has the compute template "t".
func withTemplate(t testing.TB) http.Handler {
	kubernetes := fakeKubernetes()
	kubernetes.HandleFunc("GET /api/v1/namespaces/n/configmaps/t", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"data": {"cpu": "1", "memory": "1"}, "metadata": {"labels": {"ray.io/config-type": "compute-template"}}}`)
	})
	return sharedHandler(t, kubernetes, 0)
}

func v1Request(path, body string) *http.Request {
	request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	request.Header.Set("Authorization", "alice")
	return request
}

// sharedVariables is a cluster whose groups each get a copy of its variables.
func sharedVariables(groups, variables int) *http.Request {
	var workers, values []string
	for i := range groups {
		workers = append(workers, fmt.Sprintf(`{"groupName": "g%d", "computeTemplate": "t", "maxReplicas": 1}`, i))
	}
	for i := range variables {
		values = append(values, fmt.Sprintf(`"%x": ""`, i))
	}
	return v1Request("/apis/v1/namespaces/n/clusters", fmt.Sprintf(`{"name": "c", "namespace": "n", "user": "u", "version": "2.54.0",
		"envs": {"values": {%s}}, "clusterSpec": {"headGroupSpec": {"computeTemplate": "t", "rayStartParams": {"a": "b"}},
		"workerGroupSpec": [%s]}}`, strings.Join(values, ","), strings.Join(workers, ",")))
}

func emptyGroups(count int) *pb.ClusterSpec {
	return &pb.ClusterSpec{WorkerGroupSpec: make([]*pb.WorkerGroupSpec, count)}
}

func overGRPC(t testing.TB, spec *pb.ClusterSpec) *http.Request {
	message, err := proto.Marshal(&pb.CreateClusterRequest{Namespace: "n", Cluster: &pb.Cluster{ClusterSpec: spec}})
	require.NoError(t, err)

	frame := binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message)))
	request := v1Request("/proto.ClusterService/CreateCluster", string(frame)+string(message))
	request.ProtoMajor = 2
	request.Header.Set("Content-Type", "application/grpc")
	return request
}

func TestASmallRequestCannotMakeAHugeObject(t *testing.T) {
	handler := withTemplate(t)
	manyVolumes := &pb.ClusterSpec{HeadGroupSpec: &pb.HeadGroupSpec{Volumes: make([]*pb.Volume, 20_000)}}
	for _, request := range []*http.Request{sharedVariables(200, 20_000), overGRPC(t, emptyGroups(3000)), overGRPC(t, manyVolumes)} {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, request)
		assert.Contains(t, answer.Body.String()+answer.Header().Get("Grpc-Message"), "too many values")
	}
}

// BenchmarkDenseV1Requests sends requests that nearly fill one caller's share of 64 MiB, either to be parsed or to be built.
func BenchmarkDenseV1Requests(b *testing.B) {
	for name, request := range map[string]func() *http.Request{
		"parsing JSON": func() *http.Request {
			return v1Request("/apis/v1/namespaces/n/clusters", `{"clusterSpec": {"workerGroupSpec": [`+strings.Repeat("{},", 48_000)+`{}]}}`)
		},
		"parsing protobuf": func() *http.Request { return overGRPC(b, emptyGroups(120_000)) },
		"groups":           func() *http.Request { return overGRPC(b, emptyGroups(1_900)) },
		"volumes": func() *http.Request {
			return overGRPC(b, &pb.ClusterSpec{HeadGroupSpec: &pb.HeadGroupSpec{Volumes: make([]*pb.Volume, 14_000)}})
		},
		"variables": func() *http.Request {
			head := &pb.HeadGroupSpec{Environment: &pb.EnvironmentVariables{ValuesFrom: map[string]*pb.EnvValueFrom{}}}
			for i := range 28_000 {
				head.Environment.ValuesFrom[fmt.Sprintf("%x", i)] = nil
			}
			return overGRPC(b, &pb.ClusterSpec{HeadGroupSpec: head})
		},
		"shared variables": func() *http.Request { return sharedVariables(100, 1_900) },
	} {
		b.Run(name, func(b *testing.B) {
			handler := withTemplate(b)
			for b.Loop() {
				sent := request()
				answer := httptest.NewRecorder()
				b.ReportMetric(peakDuring(func() { handler.ServeHTTP(answer, sent) }), "peak-MiB")
				if !strings.HasPrefix(name, "parsing") {
					require.NotRegexp(b, "too.{1,3}many", answer.Body.String()+answer.Header().Get("Grpc-Message"))
				}
			}
		})
	}
}
