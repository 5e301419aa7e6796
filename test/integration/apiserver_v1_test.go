package integration

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiserver"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

const (
	v1Template = `{"name": "small", "cpu": 1, "memory": 2}`
	v1Spec     = `{"headGroupSpec": {"computeTemplate": "small", "rayStartParams": {"num-cpus": "0"}},
		"workerGroupSpec": [{"groupName": "g", "computeTemplate": "small", "replicas": 1, "maxReplicas": 2}]}`
)

// v1Body is a cluster, or with more fields a job or a service.
func v1Body(namespace, name, more string) string {
	return fmt.Sprintf(`{"name": %q, "namespace": %q, "user": "ann", "version": "2.54.0", %s "clusterSpec": %s}`, name, namespace, more, v1Spec)
}

// v1Member is a member of a team, who has made the template "small". It gives the start of the team's routes too.
func v1Member(t *testing.T) (onboardedTeam, webUser, string) {
	team := newOnboardedTeam(t)
	team.onboard("limits: {requireOwner: true}")
	ann := team.webUser(startSharedServer(t), "ann", "ray-team-user")
	own := "/apis/v1/namespaces/" + team.Namespace
	ann.call(200, "POST", own+"/compute_templates", v1Template)
	return team, ann, own
}

func assertV1Error(t *testing.T, answer string, code codes.Code, words string) {
	t.Helper()
	assert.EqualValues(t, code, gjson.Get(answer, "code").Int(), answer)
	assert.Contains(t, gjson.Get(answer, "message").String(), words)
}

func TestV1ClustersUnderATeamsRole(t *testing.T) {
	t.Parallel()
	team, ann, own := v1Member(t)
	for _, name := range []string{"a", "b", "d"} {
		ann.call(200, "POST", own+"/clusters", v1Body(team.Namespace, name, `"annotations": {"heliostat.ray.io/owner": "eve"},`))
	}
	team.CreateCluster(fixture.Annotate(rayv1.AnnotationOwner, "admin"))
	stored := &rayv1.RayCluster{}
	require.NoError(t, team.Get("a", stored))
	assert.Equal(t, ann.name, stored.Annotations[rayv1.AnnotationOwner])

	team.Create(&corev1.Event{
		ObjectMeta:     team.Meta("seen"),
		InvolvedObject: corev1.ObjectReference{APIVersion: "ray.io/v1", Kind: "RayCluster", Namespace: team.Namespace, Name: "b"},
	})
	assert.Equal(t, "b-seen", gjson.Get(ann.call(200, "GET", own+"/clusters/b", ""), "events.0.name").String())

	first := ann.call(200, "GET", own+"/clusters?limit=2", "")
	assert.JSONEq(t, `["a", "b"]`, gjson.Get(first, "clusters.#.name").Raw)
	assert.JSONEq(t, `["seen"]`, gjson.Get(first, "clusters.#.events.0.id").Raw)
	last := ann.call(200, "GET", own+"/clusters?limit=2&continue="+url.QueryEscape(gjson.Get(first, "continue").String()), "")
	assert.JSONEq(t, `["d"]`, gjson.Get(last, "clusters.#.name").Raw)
	assert.False(t, gjson.Get(last, "continue").Exists())

	reserved := strings.Replace(v1Body(team.Namespace, "e", ""), `"g"`, `"headgroup"`, 1)
	assertV1Error(t, ann.call(400, "POST", own+"/clusters", reserved), codes.InvalidArgument,
		"cluster.cluster_spec.worker_group_spec[0].group_name: ")
	assertV1Error(t, ann.call(409, "POST", own+"/clusters", v1Body(team.Namespace, "a", "")), codes.AlreadyExists, "cluster.name: ")
	assertV1Error(t, ann.call(409, "POST", own+"/compute_templates", v1Template), codes.AlreadyExists, "compute_template.name: ")
	assertV1Error(t, ann.call(400, "GET", own+"/clusters?continue=nonsense", ""), codes.InvalidArgument, "continue: ")
	assertV1Error(t, ann.call(400, "GET", own+"/services?pageSize=-1", ""), codes.InvalidArgument, "page_size: ")
	assertV1Error(t, ann.call(400, "GET", "/apis/v1/namespaces//clusters", ""), codes.InvalidArgument, "empty segment")
	assertV1Error(t, ann.call(400, "DELETE", own+"/clusters/c", ""), codes.FailedPrecondition, "label it")
	assertV1Error(t, ann.call(403, "GET", "/apis/v1/clusters", ""), codes.PermissionDenied, "cannot list")
	assertV1Error(t, ann.call(404, "GET", own+"/clusters/nothing", ""), codes.NotFound, "nothing")

	team.Create(&corev1.ConfigMap{ObjectMeta: team.Meta("settings")})
	ann.call(404, "DELETE", own+"/compute_templates/settings", "")
	ann.call(200, "DELETE", own+"/clusters/a", "")
	team.AwaitGone("a", &rayv1.RayCluster{})
}

func TestV1UpdateKeepsWhatKubectlHasAdded(t *testing.T) {
	t.Parallel()
	team, ann, own := v1Member(t)
	body := v1Body(team.Namespace, "s", `"serveConfigV2": "applications: []",`)
	ann.call(200, "POST", own+"/services", body)

	service := &rayv1.RayService{}
	team.Update("s", service, func() {
		service.Labels["team"] = "vision"
		service.Spec.RayClusterConfig.TLSOptions = &rayv1.TLSOptions{Enabled: new(true)}
		service.Spec.RayClusterConfig.WorkerGroupSpecs[0].NumOfHosts = 2
	})
	before := service.DeepCopy()
	ann.call(200, "PUT", own+"/services/s", body)
	ann.call(200, "PUT", own+"/services/s", ann.call(200, "GET", own+"/services/s", ""))
	require.NoError(t, team.Get("s", service))
	assert.Equal(t, before.Generation, service.Generation)

	ann.call(200, "PUT", own+"/services/s", strings.Replace(body, `"maxReplicas": 2`, `"maxReplicas": 3`, 1))
	require.NoError(t, team.Get("s", service))
	before.Spec.RayClusterConfig.WorkerGroupSpecs[0].MaxReplicas = new(int32(3))
	assert.Equal(t, before.Spec, service.Spec)
	assert.Equal(t, before.Labels, service.Labels)
	assert.Equal(t, ann.name, service.Annotations[rayv1.AnnotationOwner])

	assertV1Error(t, ann.call(400, "PUT", own+"/services/other", body), codes.InvalidArgument, "service.name: ")
	assertV1Error(t, ann.call(400, "PUT", own+"/services/s", strings.Replace(body, "[]", "[", 1)), codes.InvalidArgument,
		"service.serve_config_V2: ")
}

func dialV1(t *testing.T, address string, security credentials.TransportCredentials) *grpc.ClientConn {
	connection, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(security))
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	return connection
}

func TestV1OverGRPCNeedsAToken(t *testing.T) {
	t.Parallel()
	team, ann, own := v1Member(t)
	server := httptest.NewUnstartedServer(ann.server.Config.Handler)
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	connection := dialV1(t, server.Listener.Addr().String(), credentials.NewTLS(server.Client().Transport.(*http.Transport).TLSClientConfig))
	jobs := pb.NewRayJobServiceClient(connection)
	with := func(token string) context.Context {
		return metadata.AppendToOutgoingContext(t.Context(), "authorization", token)
	}

	request := &pb.CreateRayJobRequest{Namespace: team.Namespace, Job: &pb.RayJob{
		Name: "j", Namespace: team.Namespace, User: "ann", Entrypoint: "true", EntrypointNumGpus: 0.1, ActiveDeadlineSeconds: 60,
		Metadata: map[string]string{"no annotation": "x"}, ClusterSelector: map[string]string{"ray.io/cluster": "c"}, ClusterSpec: &pb.ClusterSpec{},
	}}
	for _, ctx := range []context.Context{t.Context(), with("wrong"), with("Basic a")} {
		_, err := jobs.CreateRayJob(ctx, request)
		assert.Equal(t, codes.Unauthenticated, status.Code(err), err)
	}
	assertV1Error(t, webUser{t: t, server: ann.server, token: "wrong"}.call(401, "GET", own+"/jobs", ""), codes.Unauthenticated, "Unauthorized")

	var headers metadata.MD
	_, err := jobs.CreateRayJob(with(ann.token), request, grpc.Header(&headers))
	require.NoError(t, err)
	assert.Contains(t, headers.Get("warning"), "job.cluster_spec: is ignored, because the job has a cluster_selector")
	listed, err := jobs.ListRayJobs(with("Bearer "+ann.token), &pb.ListRayJobsRequest{Namespace: team.Namespace})
	require.NoError(t, err)
	require.Len(t, listed.Jobs, 1)
	assert.EqualValues(t, 60, listed.Jobs[0].ActiveDeadlineSeconds)
	assert.InDelta(t, 0.1, listed.Jobs[0].EntrypointNumGpus, 1e-6)

	_, err = jobs.CreateRayJob(with(ann.token), &pb.CreateRayJobRequest{Namespace: team.Namespace})
	assert.EqualError(t, err, "rpc error: code = InvalidArgument desc = job: is missing: send the job")
	request.Job.Entrypoint = strings.Repeat("x", 3<<20)
	_, err = jobs.CreateRayJob(with(ann.token), request)
	assert.ErrorContains(t, err, "the limit is 3 MiB")
	request.Job.Entrypoint = "true"
	request.Job.ClusterSpec.WorkerGroupSpec = make([]*pb.WorkerGroupSpec, 1<<20)
	_, err = jobs.CreateRayJob(with(ann.token), request)
	assert.ErrorContains(t, err, "too many values")
	_, err = pb.NewImageTemplateServiceClient(connection).ListImageTemplates(with(ann.token), &pb.ListImageTemplatesRequest{})
	assert.Equal(t, codes.Unimplemented, status.Code(err), err)

	assert.Contains(t, ann.call(200, "GET", "/metrics", ""), `grpc_server_handling_seconds_count{grpc_method="CreateComputeTemplate"`)
}

func plainValues(home string, namespaces ...string) string {
	return fmt.Sprintf("apiServer: {plainListener: {enabled: true, namespace: %s, serviceAccount: pipelines, namespaces: [%s], "+
		"serviceName: kuberay-apiserver-service, callers: [{podSelector: {matchLabels: {app: pipeline}}}]}}", home, strings.Join(namespaces, ","))
}

// startPlainListener serves with the account and the Roles that the chart makes, and gives its address.
func startPlainListener(home *driver.Driver, namespaces ...string) string {
	t := home.T
	out, err := helmTemplate(t, "heliostat-operator", plainValues(home.Namespace, namespaces...))
	require.NoError(t, err, out)
	for document := range strings.SplitSeq(out, "\n---\n") {
		if strings.Contains(document, "templates/apiserver-plain") {
			require.NoError(t, admin.Create(t.Context(), parse(t, document), client.FieldValidation("Strict")))
		}
	}
	require.NoError(t, home.Get("kuberay-apiserver-service", &corev1.Service{}))

	issued := &authenticationv1.TokenRequest{}
	require.NoError(t, admin.SubResource("token").Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: home.Meta("pipelines")}, issued))
	tokenFile := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(tokenFile, []byte(issued.Status.Token), 0o600))

	handler, err := apiserver.NewPlain(apiserver.Options{Kubernetes: adminREST}, tokenFile, namespaces)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = apiserver.Serve(t.Context(), listener, handler) }()
	return listener.Addr().String()
}

func TestThePlainListenerServesOnlyV1InItsNamespaces(t *testing.T) {
	t.Parallel()
	home := driver.New(t, admin, time.Minute, nil)
	teams := []*driver.Driver{driver.New(t, admin, time.Minute, nil), driver.New(t, admin, time.Minute, nil)}
	address := startPlainListener(home, teams[0].Namespace, teams[1].Namespace)
	call := func(t require.TestingT, want int, method, path, body string, origin ...string) string {
		request, _ := http.NewRequest(method, "http://"+address+path, strings.NewReader(body))
		request.Header["Origin"] = origin
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		require.Equal(t, want, response.StatusCode, "%s %s: %s", method, path, answer)
		return string(answer)
	}

	for _, team := range teams {
		own := "/apis/v1/namespaces/" + team.Namespace
		team.Eventually(func(t *assert.CollectT) { call(t, 200, "POST", own+"/compute_templates", v1Template) })
		call(t, 200, "POST", own+"/jobs", v1Body(team.Namespace, "a", `"entrypoint": "true",`))
		call(t, 200, "POST", own+"/jobs", v1Body(team.Namespace, "b", `"entrypoint": "true",`))
		service := v1Body(team.Namespace, "s", `"serveConfigV2": "applications: []",`)
		call(t, 200, "POST", own+"/services", service)
		call(t, 200, "PUT", own+"/services/s", service)
		call(t, 200, "DELETE", own+"/services/s", "")
	}
	job := &rayv1.RayJob{}
	require.NoError(t, teams[0].Get("a", job))
	assert.Equal(t, "system:serviceaccount:"+home.Namespace+":pipelines", job.Annotations[rayv1.AnnotationOwner])

	jobs := pb.NewRayJobServiceClient(dialV1(t, address, insecure.NewCredentials()))
	for limit := range int64(6) {
		seen := map[string]int{}
		for request := (&pb.ListAllRayJobsRequest{Limit: limit}); ; {
			page, err := jobs.ListAllRayJobs(t.Context(), request)
			require.NoError(t, err)
			assert.True(t, limit == 0 || len(page.Jobs) <= int(limit))
			for _, job := range page.Jobs {
				seen[job.Namespace+"/"+job.Name]++
			}
			request.Continue = page.Continue
			if page.Continue == "" {
				break
			}
		}
		first, second := teams[0].Namespace, teams[1].Namespace
		assert.Equal(t, map[string]int{first + "/a": 1, first + "/b": 1, second + "/a": 1, second + "/b": 1}, seen, "limit %d", limit)
	}

	assert.Contains(t, call(t, 403, "GET", "/apis/v1/namespaces/default/jobs", ""), "this listener does not serve default")
	call(t, 400, "GET", "/apis/v1/jobs?continue=default:", "")
	call(t, 403, "GET", "/apis/v1/jobs", "", "https://site.example")
	for _, path := range []string{"/", "/console/whoami", "/apis/ray.io/v1/namespaces/" + teams[0].Namespace + "/rayjobs"} {
		call(t, 404, "GET", path, "")
	}
}

func TestTheChartRefusesAPlainListenerThatIsNotConfined(t *testing.T) {
	t.Parallel()
	valid := plainValues("home", "ml")
	for cure, values := range map[string]string{
		"serviceAccount is empty":        strings.Replace(valid, "serviceAccount: pipelines,", "", 1),
		"an account that other pods use": strings.Replace(valid, "pipelines", "kuberay-operator", 1),
		"namespaces is empty":            plainValues("home"),
		"has the operator's own":         plainValues("home", "default"),
		"callers is empty":               strings.Replace(valid, "{podSelector: {matchLabels: {app: pipeline}}}", "", 1),
		"podSelector":                    strings.Replace(valid, "matchLabels", "labels", 1),
	} {
		out, err := helmTemplate(t, "heliostat-operator", values)
		assert.Error(t, err, values)
		assert.Contains(t, out, cure)
	}
	assert.NotContains(t, rendered(t, "heliostat-operator", "apiServer: {enabled: true}"), "NetworkPolicy")
}
