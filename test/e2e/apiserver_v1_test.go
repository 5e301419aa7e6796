//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/test/fixture"
)

// ownImage is the lab's Ray under a name that does not tell its version, as a pipeline's own image is.
const ownImage = "redis:7.4"

// v1Server is the chart's API server, with a certificate that its clients trust, and a team's member's token.
type v1Server struct {
	member
	host   string
	caFile string
	token  string
}

func startV1Server(t *testing.T) v1Server {
	alice := onboardTeam(t, "limits: {requireOwner: true}")
	alice.enableInChart("apiServer.enabled")
	s := v1Server{
		member: alice,
		host:   alice.must("", "--namespace=heliostat", "get", "service", "kuberay-operator-apiserver", "-o", "jsonpath={.spec.clusterIP}"),
		caFile: filepath.Join(t.TempDir(), "ca.crt"),
		token:  strings.TrimSpace(alice.must("", "create", "token", "alice")),
	}

	authority, err := pki.NewAuthority("test", nil, time.Now())
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.caFile, authority.Bundle(), 0o600))
	files, err := authority.Issue(pki.Names{DNS: []string{"ray.example.test"}, IPs: []string{s.host}}, time.Hour, time.Now())
	require.NoError(t, err)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "heliostat", Name: s.Namespace}, Data: files}
	require.NoError(t, s.Client.Create(t.Context(), secret))
	s.setChartValues("apiServer.tlsSecret="+secret.Name, "apiServer.tlsSecret=")

	// The pod with the old certificate answers until it has gone.
	s.Eventually(func(t *assert.CollectT) {
		pods, _ := s.kubectl("", "--namespace=heliostat", "get", "pods", "-l", "app.kubernetes.io/name=heliostat-apiserver", "-o", "name")
		require.Len(t, strings.Fields(pods), 1)
		assert.Contains(t, s.grpcurl(t, "", "list"), "proto.RayJobService")
	})
	return s
}

func (l lab) grpcurlCommand(args ...string) *exec.Cmd {
	program := filepath.Join(l.run("", "../../hack/toolset.sh", "grpcurl"), "grpcurl")
	return exec.CommandContext(l.T.Context(), program, args...)
}

// grpcurl sends a request, written as YAML. It has no .proto files, so it asks the server for them.
func (s v1Server) grpcurl(t require.TestingT, request, method string) string {
	body, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(request, "NAMESPACE", s.Namespace)))
	require.NoError(t, err)
	command := s.grpcurlCommand("-cacert", s.caFile, "-expand-headers", "-H", "authorization: Bearer ${TOKEN}",
		"-d", "@", net.JoinHostPort(s.host, "8887"), method)
	command.Env = append(os.Environ(), "TOKEN="+s.token)
	command.Stdin = strings.NewReader(string(body))
	out, err := command.CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}

func TestV1PipelineWithAToken(t *testing.T) {
	s := startV1Server(t)
	url := "https://" + net.JoinHostPort(s.host, "8888")

	t.Log("a call with no token is refused, and nothing listens for plain HTTP")
	routes := "/apis/v1/namespaces/" + s.Namespace + "/clusters"
	assert.Regexp(t, `"code":16.*\s401$`, s.run("", "curl", "-s", "--cacert", s.caFile, "-w", "%{http_code}", url+routes))
	assert.Contains(t, s.run("", "curl", "-s", "http://"+net.JoinHostPort(s.host, "8888")+routes), "HTTP request to an HTTPS server")
	out, err := s.grpcurlCommand("-cacert", s.caFile, net.JoinHostPort(s.host, "8887"), "list").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "Unauthenticated")
	assert.Empty(t, s.must("", "get", "deployments", "-A", "-l", "app.kubernetes.io/name=heliostat-apiserver-plain", "-o", "name"))

	script := exec.CommandContext(t.Context(), s.toolsetPython(), "-B", "v1_client_use.py")
	script.Env = append(os.Environ(), "PYTHONPATH=../../clients/python/src", "V1_URL="+url, "V1_TOKEN="+s.token,
		"V1_CA_FILE="+s.caFile, "V1_NAMESPACE="+s.Namespace, "V1_IMAGE="+fixture.Image, "V1_CLUSTER=prep")
	out, err = script.CombinedOutput()
	require.NoError(t, err, string(out))
	t.Log(string(out))

	t.Log("submissions reach a cluster that has TLS and a token")
	s.CreateCluster(fixture.TLS, fixture.Token, fixture.Replicas(0), fixture.Annotate(rayv1.AnnotationOwner, s.name), func(c *rayv1.RayCluster) {
		c.Labels = map[string]string{"app.kubernetes.io/managed-by": "kuberay-apiserver"}
	})
	s.AwaitReady()
	s.grpcurl(t, `{namespace: NAMESPACE, clustername: c, jobsubmission: {submission_id: j, entrypoint: "echo $((6 * 7))nd",
  entrypoint_num_cpus: 0.5}}`, "proto.RayJobSubmissionService/SubmitRayJob")
	s.Eventually(func(t *assert.CollectT) {
		log := s.grpcurl(t, "{namespace: NAMESPACE, clustername: c, submissionid: j}", "proto.RayJobSubmissionService/GetJobLog")
		assert.Contains(t, log, "42nd")
	})
}

func TestV1PipelineThroughThePlainListener(t *testing.T) {
	const address = "kuberay-apiserver-service.kuberay.svc.cluster.local"
	l := newLab(t, nil)
	l.startAddon("netpol")
	l.apply("{apiVersion: v1, kind: Namespace, metadata: {name: kuberay}}")
	values := strings.Join([]string{
		"enabled=true", "namespace=kuberay", "serviceName=kuberay-apiserver-service", "serviceAccount=pipelines",
		"namespaces[0]=" + l.Namespace,
		`callers[0].namespaceSelector.matchLabels.kubernetes\.io/metadata\.name=` + l.Namespace,
		"callers[0].podSelector.matchLabels.role=pipeline",
	}, ",apiServer.plainListener.")
	l.setChartValues("apiServer.plainListener."+values, "apiServer.plainListener.enabled=false")
	assert.Contains(t, l.must("", "--namespace=kuberay", "logs", "deployment/kuberay-operator-apiserver-plain"),
		`"level":"WARN","msg":"The plain listener checks no caller`)

	pipeline := l.startIdlePod("pipeline")
	outsider := l.startIdlePod("outsider")
	listFrom := func(pod corev1.Pod) (string, error) {
		return l.exec(pod, "", "curl", "--silent", "--fail", "--max-time", "3", "http://"+address+":8888/apis/v1/clusters")
	}
	l.Eventually(func(t *assert.CollectT) {
		out, err := listFrom(pipeline)
		require.NoError(t, err, out)
		assert.JSONEq(t, `{"clusters": []}`, out)
		_, err = listFrom(outsider)
		assert.Error(t, err)
	})

	l.must("", "cp", "../../clients/python/src/python_apiserver_client", pipeline.Name+":/tmp/python_apiserver_client")
	script, err := os.ReadFile("v1_client_use.py")
	require.NoError(t, err)
	out, err := l.exec(pipeline, string(script), "env", "PYTHONPATH=/tmp", "V1_URL=http://"+address+":8888",
		"V1_NAMESPACE="+l.Namespace, "V1_IMAGE="+ownImage, "V1_CLUSTER=prep", "python", "-")
	require.NoError(t, err, out)
	t.Log(out)

	// A NetworkPolicy always admits the pod's own node, which is where this test runs.
	host := l.must("", "--namespace=kuberay", "get", "service", "kuberay-apiserver-service", "-o", "jsonpath={.spec.clusterIP}")
	answer, err := l.grpcurlCommand("-plaintext", net.JoinHostPort(host, "8887"), "proto.RayJobService/ListAllRayJobs").CombinedOutput()
	require.NoError(t, err, string(answer))
	assert.JSONEq(t, "{}", string(answer))
}

// startIdlePod gives a running pod that has the label role.
func (l lab) startIdlePod(role string) corev1.Pod {
	l.must("", "run", role, "--image="+fixture.Image, "--labels=role="+role, "--command", "--", "sleep", "infinity")
	l.must("", "wait", "--for=condition=Ready", "--timeout=2m", "pod/"+role)
	var pod corev1.Pod
	require.NoError(l.T, l.Get(role, &pod))
	return pod
}

// v1ClusterSpec has a head that runs no tasks, and one worker. Both get the fields in more.
func v1ClusterSpec(more string) string {
	return fmt.Sprintf(`{head_group_spec: {compute_template: head, ray_start_params: {num-cpus: "0"}, %[1]s},
  worker_group_spec: [{group_name: g, compute_template: worker, replicas: 1, max_replicas: 1, %[1]s}]}`, more)
}

func TestV1JobAndServiceByReflection(t *testing.T) {
	s := startV1Server(t)
	for name, memory := range map[string]int{"head": 3, "worker": 2} {
		s.grpcurl(t, fmt.Sprintf("{namespace: NAMESPACE, compute_template: {name: %s, cpu: 1, memory: %d}}", name, memory),
			"proto.ComputeTemplateService/CreateComputeTemplate")
	}
	s.runV1Job()
	s.runV1Service()
}

func (s v1Server) runV1Job() {
	t := s.T
	const job = "{namespace: NAMESPACE, name: j}"
	s.grpcurl(t, `{namespace: NAMESPACE, job: {name: j, namespace: NAMESPACE, user: alice, version: 2.54.0,
  entrypoint: "echo $WORD on a $TYPE", runtime_env: "env_vars: {WORD: hello}", entrypointNumCpus: 1, jobSubmitter: {cpu: 200m},
  cluster_spec: `+v1ClusterSpec("image: "+fixture.Image)+`}}`, "proto.RayJobService/CreateRayJob")
	stored := s.requireEnd("j", succeeded)
	assert.Equal(t, s.name, stored.Annotations[rayv1.AnnotationOwner])
	assert.Contains(t, s.result("j")["log"], "hello on a worker")
	assert.Equal(t, "SUCCEEDED", gjson.Get(s.grpcurl(t, job, "proto.RayJobService/GetRayJob"), "jobStatus").String())

	clusters := s.grpcurl(t, "{namespace: NAMESPACE}", "proto.ClusterService/ListCluster")
	assert.Equal(t, stored.Status.RayClusterName, gjson.Get(clusters, "clusters.0.name").String())
	assert.JSONEq(t, `{"dashboard": "8265", "head": "10001", "metrics": "8080", "redis": "6379", "serve": "8000"}`,
		gjson.Get(clusters, "clusters.0.serviceEndpoint").Raw)
	initContainers := s.must("", "get", "pods", "-l", "ray.io/is-ray-node", "-o", "jsonpath={.items[*].spec.initContainers[*].name}")
	assert.Equal(t, desired.WaitContainerName, initContainers)

	s.grpcurl(t, job, "proto.RayJobService/DeleteRayJob")
	s.AwaitGone(stored.Status.RayClusterName, &rayv1.RayCluster{})
}

func (s v1Server) runV1Service() {
	t := s.T
	s.Create(&corev1.ConfigMap{ObjectMeta: s.Meta("app"), Data: map[string]string{"greeter.py": greeter}})
	request := func(word, version string) string {
		service := &rayv1.RayService{}
		says(word)(service)
		config, _ := json.Marshal(service.Spec.ServeConfigV2)
		spec := v1ClusterSpec(`volumes: [{name: app, mount_path: /app, volume_type: CONFIGMAP, source: app}],
  environment: {values: {PYTHONPATH: /app, VERSION: "` + version + `"}}`)
		return fmt.Sprintf(`{namespace: NAMESPACE, service: {name: s, namespace: NAMESPACE, user: alice, version: 2.54.0,
  serve_config_V2: %s, cluster_spec: %s}}`, config, spec)
	}
	activeCluster := func(t require.TestingT) string {
		answer := s.grpcurl(t, "{namespace: NAMESPACE, name: s}", "proto.RayServeService/GetRayService")
		require.Equal(t, "RUNNING", gjson.Get(answer, "rayServiceStatus.serveApplicationStatus.0.status").String())
		return gjson.Get(answer, "rayServiceStatus.rayClusterName").String()
	}

	s.grpcurl(t, request("a", "1"), "proto.RayServeService/CreateRayService")
	first := s.AwaitServing()
	s.awaitAnswer(s.serveIP(), "8000", "/", "a1")
	s.EditService(fixture.DeletionDelay(5))

	t.Log("a new config is deployed in place")
	s.grpcurl(t, request("b", "1"), "proto.RayServeService/UpdateRayService")
	s.awaitAnswer(s.serveIP(), "8000", "/", "b1")
	s.AwaitClusters(first)
	s.Eventually(func(t *assert.CollectT) { assert.Equal(t, first, activeCluster(t)) })

	t.Log("a new variable takes a new cluster")
	s.grpcurl(t, request("b", "2"), "proto.RayServeService/UpdateRayService")
	s.awaitAnswer(s.serveIP(), "8000", "/", "b2")
	s.Eventually(func(t *assert.CollectT) { assert.NotEqual(t, first, activeCluster(t)) })

	service := &rayv1.RayService{}
	require.NoError(t, s.Get("s", service))
	assert.Equal(t, new(int32(5)), service.Spec.RayClusterDeletionDelaySeconds)
}
