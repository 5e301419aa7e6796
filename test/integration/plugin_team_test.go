package integration

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/owner"
	"github.com/heliostat/heliostat/internal/plugin"
	"github.com/heliostat/heliostat/internal/version"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// pluginUser runs `kubectl ray` with a kubeconfig whose context has one user and one namespace.
type pluginUser struct {
	t          *testing.T
	kubeconfig string
}

func (team onboardedTeam) pluginOf(name string, groups ...string) pluginUser {
	settings, err := clientcmd.Load(apiServer.KubeConfig)
	require.NoError(team.T, err)
	current := settings.Contexts[settings.CurrentContext]
	current.Namespace = team.Namespace
	settings.AuthInfos[current.AuthInfo].Impersonate = name
	settings.AuthInfos[current.AuthInfo].ImpersonateGroups = groups

	path := filepath.Join(team.T.TempDir(), "kubeconfig")
	require.NoError(team.T, clientcmd.WriteToFile(*settings, path))
	return pluginUser{t: team.T, kubeconfig: path}
}

// start gives what the command has printed so far, on both streams, and a channel with its exit code.
func (u pluginUser) start(ctx context.Context, line string) (printed func() string, code <-chan int) {
	output, err := os.CreateTemp(u.t.TempDir(), "")
	require.NoError(u.t, err)
	command, rest, _ := strings.Cut(line, " ")
	args := strings.Fields(command + " --kubeconfig=" + u.kubeconfig + " " + rest)

	ended := make(chan int, 1)
	go func() {
		defer output.Close()
		ended <- plugin.Run(ctx, args, genericiooptions.IOStreams{In: strings.NewReader(""), Out: output, ErrOut: output})
	}()
	return func() string {
		text, _ := os.ReadFile(output.Name())
		return string(text)
	}, ended
}

func (u pluginUser) run(wantCode int, line string) string {
	u.t.Helper()
	printed, code := u.start(u.t.Context(), line)
	require.Equal(u.t, wantCode, <-code, "kubectl ray %s\n%s", line, printed())
	return printed()
}

// background runs a command until the test ends, and gives a way to wait for its output.
func (team onboardedTeam) background(u pluginUser, line string) (await func(pattern string) string) {
	printed, code := u.start(team.T.Context(), line)
	team.T.Cleanup(func() { <-code })
	return func(pattern string) string {
		team.T.Helper()
		team.Eventually(func(t *assert.CollectT) { assert.Regexp(t, pattern, printed()) })
		return printed()
	}
}

// withOperator starts an operator for the team's namespace.
func (team onboardedTeam) withOperator() *harness {
	h := &harness{Driver: team.Driver, config: config.Default()}
	h.config.WatchNamespace = h.Namespace
	h.config.EnableLeaderElection = false
	h.config.MetricsAddr = "0"
	h.config.ProbeAddr = "0"
	h.grant("rules")
	h.startOperator()
	return h
}

const everyLimitAndDefault = `
limits:
  images: [rayproject/*, example.com/ml/*]
  maxWorkers: 4
  maxGPUs: 4
  requireTLS: true
  requireToken: true
  maxIdleSeconds: 3600
  maxDeadlineSeconds: 86400
defaults:
  image: example.com/ml/ray:7
  rayVersion: 2.54.0
  serviceAccount: ray
  head: {cpu: 1, memory: 2Gi}
  worker: {cpu: 1.5, memory: 3Gi, gpu: 1}
  queue: ml
  volumes: [{name: data, mountPath: /data, source: {persistentVolumeClaim: {claimName: data}}}]
`

func TestWhatThePluginMakesPassesTheTeamsPolicy(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard(everyLimitAndDefault)
	alice := team.pluginOf("alice")

	assert.Contains(t, alice.run(0, "create cluster c"), "Using the team's defaults: image=example.com/ml/ray:7")
	alice.run(0, "create cluster elastic --autoscaler=v2 --worker-replicas=2")
	alice.run(0, "create workergroup more -c c")
	alice.run(0, "create workergroup more -c elastic")
	// No operator runs, so each job is admitted and then given up.
	for _, flags := range []string{"", "--autoscaler=v2", "-c c"} {
		assert.Contains(t, alice.run(1, "job submit --name=j --timeout=1ms "+flags+" -- true"), "rayjob/j created")
	}

	for flags, limit := range map[string]string{
		"--tls=false":         "limits.requireTLS: the cluster has no TLS: set tlsOptions.enabled to true",
		"--auth=false":        "limits.requireToken",
		"--idle-timeout=0":    "limits.maxIdleSeconds",
		"--worker-gpu=5":      "limits.maxGPUs",
		"--image=other/ray":   "limits.images",
		"--service-account=x": "limits.serviceAccounts",
		"--autoscaler=v2 --worker-max-replicas=5 --worker-gpu=0": "limits.maxWorkers",
	} {
		assert.Contains(t, alice.run(1, "create cluster refused "+flags), limit)
	}
	assert.Contains(t, alice.run(1, "job submit --keep-cluster -- true"), "limits.maxIdleSeconds")
	assert.Contains(t, alice.run(1, "job submit --active-deadline-seconds=0 -- true"), "limits.maxDeadlineSeconds")
}

func TestPluginWorksWithTheTeamsRolesAlone(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard("")
	h := team.withOperator()
	alice := team.pluginOf("alice")
	victor := team.pluginOf("victor")

	assert.Contains(t, victor.run(0, "version"), "no head in namespace "+team.Namespace)
	alice.run(0, "create cluster c --auth")
	h.settle()

	for line, want := range map[string]string{
		"get clusters":                   "alice",
		"get workergroups":               "alice",
		"get nodes -o wide":              "alice",
		"get jobs":                       "No jobs found",
		"get services":                   "No services found",
		"get cronjobs":                   "No cronjobs found",
		"version":                        "operator version: " + version.Version,
		"migrate check":                  "1 objects were checked",
		"log c --out-dir=" + t.TempDir(): "c-head",
		"__complete doctor c":            "raycluster/c",
		"__complete get job -n t":        team.Namespace,
	} {
		for _, user := range []pluginUser{alice, victor} {
			printed := user.run(0, line)
			assert.Contains(t, printed, want, line)
		}
	}
	const cannotAskRay = "These could not be read: Ray's tasks and actors (you may not create pods/portforward).\n"
	assert.True(t, strings.HasSuffix(victor.run(0, "doctor c"), "\nNothing is wrong.\n"+cannotAskRay))
	assert.Contains(t, victor.run(0, "log c --out-dir="+t.TempDir()), "Ray's log directory is left out")
	assert.NotContains(t, alice.run(0, "log c --out-dir="+t.TempDir()), "left out")
	assert.NotContains(t, team.background(victor, "ui")("Ctrl-C"), "Warning")
	// The API server has let the tunnel through by the time it looks for the pod's node.
	assert.Contains(t, alice.run(1, "session c"), "does not have a host assigned")

	token := strings.TrimSpace(alice.run(0, "get token c"))
	dashboard := httptest.NewServer(fake.RequireToken(token, &fake.Jobs{}))
	defer dashboard.Close()
	assert.Contains(t, alice.run(0, "job submit -c c --name=j --no-wait --address="+dashboard.URL+" -- true"), "submitted as")
	assert.Equal(t, "rayjob.ray.io/j\n", alice.run(0, "get jobs --mine -o name"))

	for _, line := range []string{"create workergroup more -c c", "scale cluster c -w more -r 2", "suspend c", "resume c"} {
		team.pluginOf("bob", "engineers").run(0, line)
	}
	assert.Equal(t, "alice", owner.Of(team.Cluster()), "an edit by somebody else keeps the owner")
	alice.run(0, "delete --yes job/j c")
}

func TestPluginNamesMissingRightsBeforeItCreatesAnything(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard("")
	team.Create(parse(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: submitter}, rules: [
		{apiGroups: [ray.io], resources: [rayjobs, rayclusters], verbs: [create, get]},
		{apiGroups: [""], resources: [secrets], verbs: [get], resourceNames: [mine]}]}`))
	team.Create(parse(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: submitter},
		roleRef: {kind: Role, name: submitter}, subjects: [{kind: User, name: carol}]}`))
	team.Create(parse(t, `{apiVersion: v1, kind: Secret, metadata: {name: mine}, stringData: {auth_token: sesame}}`))
	team.CreateCluster(func(c *rayv1.RayCluster) { c.Spec.AuthOptions = &rayv1.AuthOptions{SecretName: new("mine")} })
	carol := team.pluginOf("carol")
	team.Eventually(func(t *assert.CollectT) {
		assert.NoError(t, team.try(clientOfUser(team.T, "carol"), fixture.Cluster()))
	})

	assert.Contains(t, carol.run(1, "job submit -c c --working-dir="+t.TempDir()+" -- true"),
		"since you may not store Secrets\nerror: you may not list pods, create pods/portforward in namespace "+team.Namespace+
			": check --namespace, or ask for the Role ray-team-user of charts/ray-team (see docs/teams.md)\n")
	var jobs rayv1.RayJobList
	require.NoError(t, admin.List(t.Context(), &jobs, client.InNamespace(team.Namespace)))
	assert.Empty(t, jobs.Items)

	assert.Equal(t, "sesame\n", carol.run(0, "get token c"), "a right on one Secret is enough")
	assert.Equal(t, "raycluster/d created\n", carol.run(0, "create cluster d"), "the defaults need no right")
	assert.Contains(t, team.pluginOf("victor").run(1, "delete --yes c"), "you may not delete rayclusters.ray.io in")
	assert.Contains(t, team.pluginOf("alice").run(1, "get jobs -n default"), "list rayjobs.ray.io in namespace default")
	assert.Contains(t, team.pluginOf("alice").run(1, "migrate check -A"), "in all namespaces")
}

func TestListsShowAndFilterByOwner(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard("")
	h := team.withOperator()
	alice := team.pluginOf("alice")
	bob := team.pluginOf("bob", "engineers")
	clusters := team.background(alice, "get clusters --watch --mine -o name")
	nodes := team.background(bob, "get nodes --watch --owner=alice")

	bob.run(0, "create cluster of-bob --annotations="+rayv1.AnnotationOwner+"=alice")
	alice.run(0, "create cluster c")
	h.settle()

	assert.NotContains(t, clusters(`raycluster.ray.io/c\n`), "of-bob")
	assert.NotContains(t, nodes(`c-head.* alice\n`), "of-bob")
	assert.Regexp(t, `^NAME .* STATUS +AGE +OWNER\nof-bob .* bob\n$`, alice.run(0, "get clusters --owner=bob"))
	assert.Equal(t, "of-bob", bob.run(0, "get workergroups --mine -o jsonpath={.items[*].metadata.name}"))
	assert.Equal(t, "No clusters found.\n", alice.run(0, "get clusters --owner="))
	assert.Contains(t, alice.run(1, "get clusters --mine --owner=bob"), "[mine owner]")
}

func TestKubectlShowsTheOwnerOfEachKind(t *testing.T) {
	h := newHarness(t)
	server, err := kubernetes.NewForConfig(adminREST)
	require.NoError(t, err)
	job := fixture.Job("", "true")

	for resource, object := range map[string]client.Object{
		"rayclusters": fixture.Cluster(),
		"rayjobs":     job,
		"rayservices": fixture.Service(),
		"raycronjobs": cronJobOf(job),
	} {
		object.SetName("x")
		owner.Set(object, "alice@example.com")
		h.Create(object)

		table := &metav1.Table{}
		request := server.RESTClient().Get().AbsPath("/apis/ray.io/v1/namespaces", h.Namespace, resource)
		text, err := request.SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io").DoRaw(t.Context())
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, table))
		assert.Contains(t, table.Rows[0].Cells, "alice@example.com", resource)
	}
}
