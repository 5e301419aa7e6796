//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const squareScript = "import ray\nprint('7 squared is', ray.get(ray.remote(lambda n: n * n).remote(7)))\n"

const ownerPath = `-o jsonpath={.metadata.annotations.heliostat\.ray\.io/owner}`

func fetchText(t *testing.T, url string) string {
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(text)
}

func TestTeamUserAppliesTheExamples(t *testing.T) {
	alice := onboardTeam(t, "{}")
	require.NoError(t, os.WriteFile(filepath.Join(alice.home, "square.py"), []byte(squareScript), 0o644))

	alice.runsKubectl("apply -f ../../examples/demo.yaml")
	alice.runsKubectl("wait --for=condition=Ready raycluster/demo --timeout=4m")
	assert.Equal(t, alice.name, alice.runsKubectl("get raycluster demo "+ownerPath))
	assert.Contains(t, alice.runsRay(0, "job submit --name square -c demo --working-dir . -- python square.py"), "7 squared is 49")
	alice.runsKubectl("annotate --overwrite raycluster demo heliostat.ray.io/rotate-ca=1")
	alice.runsKubectl("replace -f ../../examples/demo.yaml")
	assert.Equal(t, alice.name, alice.runsKubectl("get raycluster demo "+ownerPath), "after a replace that lacks the owner")
	alice.runsKubectl("delete rayjob/square raycluster/demo")

	alice.runsKubectl("apply -f ../../examples/job.yaml")
	alice.runsKubectl("wait --for=condition=Complete rayjob/hello --timeout=4m")
	// The submitter can still be starting when a short job is complete.
	alice.Eventually(func(t *assert.CollectT) {
		log, err := alice.kubectl("", alice.arguments("logs job/hello")...)
		assert.NoError(t, err, log)
		assert.NotEmpty(t, log)
	})
	for _, line := range []string{"get configmap hello-result", "describe job hello", "get pdb", "events", "describe quota"} {
		alice.runsKubectl(line)
	}

	alice.runsKubectl("apply -f ../../examples/service.yaml")
	alice.runsKubectl("wait --for=condition=Ready rayservice/greeter --timeout=4m")
	cluster := alice.runsKubectl("get rayservice greeter -o jsonpath={.status.activeServiceStatus.rayClusterName}")
	assert.Equal(t, alice.name, alice.runsKubectl("get raycluster "+cluster+" "+ownerPath))
	_, says := alice.background(alice.arguments("session rayservice/greeter")...)
	assert.Contains(t, fetchText(t, says(`Ray Serve: (\S+)\n`)[1]), "hello")
	assert.Contains(t, alice.runsRay(0, "doctor rayservice/greeter"), "Nothing is wrong.")

	alice.runsRay(0, "create cluster too-big --ray-version 2.54.0 --head-memory 9999Gi --worker-replicas 0")
	alice.Eventually(func(t *assert.CollectT) {
		out, _ := alice.command(alice.arguments("doctor too-big")...).Output()
		assert.Contains(t, string(out), "Unschedulable")
	})
	alice.runsKubectl("delete raycluster/too-big")
	alice.runsKubectl("delete -f ../../examples/service.yaml -f ../../examples/job.yaml")
}

const strictTeam = `
quota: {requests.memory: 12Gi}
limits:
  images: ["rayproject/ray:*"]
  maxWorkers: 4
  maxGPUs: 2
  requireTLS: true
  requireToken: true
  maxIdleSeconds: 3600
  maxDeadlineSeconds: 7200
defaults:
  image: rayproject/ray:2.54.0
  head: {cpu: 2, memory: 3Gi}
  worker: {cpu: 1, memory: 2Gi}
  volumes:
    - {name: team, mountPath: /team, readOnly: true, source: {configMap: {name: ray-defaults}}}
`

func TestTeamUserRunsEveryCommandUnderStrictLimits(t *testing.T) {
	alice := onboardTeam(t, strictTeam)
	require.NoError(t, os.WriteFile(filepath.Join(alice.home, "hello.py"), []byte(squareScript), 0o644))

	const fromTheReadme = "job submit --ray-version=2.54.0 --working-dir=. --ttl-seconds-after-finished=0 -- python hello.py"
	assert.Contains(t, alice.runsRay(0, fromTheReadme), "7 squared is 49")
	alice.AwaitClusters()

	alice.runsRay(0, "create cluster c --wait")
	assert.Equal(t, alice.name, alice.Cluster().Annotations[rayv1.AnnotationOwner])
	assert.Contains(t, alice.runsRay(0, "job submit -c c --name=volume -- cat /team/defaults.yaml"), "tls: true")
	assert.Contains(t, alice.runsRay(0, "doctor c"), "Nothing is wrong.")
	assert.Contains(t, alice.runsRay(0, "get clusters --mine"), alice.name)
	assert.NotContains(t, alice.runsRay(0, "get clusters --owner=bob"), alice.name)
	assert.Contains(t, alice.runsRay(0, "top"), alice.name)
	for _, line := range []string{
		"get jobs", "get services", "get cronjobs", "get workergroups", "get nodes -o wide", "version", "migrate check",
		"log c --out-dir=logs", "create workergroup more -c c --worker-replicas=0 --worker-min-replicas=0",
	} {
		alice.runsRay(0, line)
	}
	assert.FileExists(t, filepath.Join(alice.home, "logs", alice.Pods(head)[0].Name, "gcs_server.out"))
	token, err := alice.command(alice.arguments("get token c")...).Output()
	require.NoError(t, err)
	assert.NotEmpty(t, token)
	_, says := alice.background(alice.arguments("session c")...)
	assert.Contains(t, fetchText(t, says(`Dashboard: (\S+)\n`)[1]+"/api/gcs_healthz"), "success")
	_, says = alice.background(alice.arguments("ui")...)
	assert.Contains(t, fetchText(t, says(`Open (\S+)\n`)[1]), "Heliostat")

	victor := alice.signIn("victor")
	for _, line := range []string{"get clusters", "doctor c", "top", "doctor rayjob/volume"} {
		victor.runsRay(0, line)
	}
	assert.Contains(t, victor.runsRay(1, "job submit -c c -- true"), "create rayjobs.ray.io")
	assert.Contains(t, victor.runsRay(1, "get token c"), "secrets")

	alice.isRefusedPastEachLimit()
	alice.canDoNothingIn(onboardTeam(t, "{}"))

	alice.runsRay(0, "scale cluster c -w default-group -r 0")
	alice.AwaitPods(worker, 0)
	alice.runsRay(0, "suspend c")
	alice.AwaitPods(all, 0)
	alice.runsRay(0, "resume c")
	alice.runsRay(0, "delete --yes rayjob/volume c")
	alice.AwaitClusters()
}

func (m member) isRefusedPastEachLimit() {
	for line, limit := range map[string]string{
		"create cluster x --image=other/ray:1":                   "limits.images",
		"create cluster x --worker-replicas=5":                   "limits.maxWorkers",
		"scale cluster c -w default-group -r 5 --max-replicas=5": "limits.maxWorkers",
		"create cluster x --worker-gpu=3":                        "limits.maxGPUs",
		"create cluster x --tls=false":                           "limits.requireTLS",
		"create cluster x --auth=false":                          "limits.requireToken",
		"job submit --ttl-seconds-after-finished=3601 -- true":   "limits.maxIdleSeconds",
	} {
		assert.Contains(m.T, m.runsRay(1, line), limit)
	}

	for patch, limit := range map[string]string{
		`{"spec":{"idlePolicy":null}}`: "limits.maxIdleSeconds",
		`{"spec":{"headGroupSpec":{"template":{"spec":{"serviceAccountName":"alice"}}}}}`: "limits.serviceAccounts",
		`{"spec":{"headGroupSpec":{"template":{"spec":{"hostPID":true}}}}}`:               "limits.hostAccess",
		`{"metadata":{"annotations":{"heliostat.ray.io/owner":"bob"}}}`:                   "keep the value " + m.name,
	} {
		assert.Contains(m.T, m.isRefusedBy("", "patch raycluster c --type=merge -p "+patch), limit)
	}
	const endless = `{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: x}, spec: {entrypoint: "true", clusterSelector: {ray.io/cluster: c}}}`
	assert.Contains(m.T, m.isRefusedBy(endless, "create -f -"), "limits.maxDeadlineSeconds")
	m.isRefusedBy("", "delete configmap/ray-defaults")
	m.isRefusedBy("", "delete resourcequota/ray-team")

	m.runsRay(0, "create cluster hungry --head-memory=12Gi --worker-replicas=0")
	m.Eventually(func(t *assert.CollectT) {
		assert.Regexp(t, "QuotaExceeded.*ray-team", m.runsKubectl("get raycluster hungry -o wide"))
	})
	m.runsRay(0, "delete --yes hungry")
}

func (m member) canDoNothingIn(other member) {
	other.runsRay(0, "create cluster theirs --head-memory=9999Gi --worker-replicas=0")
	for _, line := range []string{
		"get clusters", "get token theirs", "doctor theirs", "log theirs", "session theirs", "top", "suspend theirs",
		"scale cluster theirs -w default-group -r 1", "delete --yes theirs", "create cluster x", "job submit -c theirs -- true",
	} {
		assert.Contains(m.T, m.runsRay(1, "--namespace="+other.Namespace+" "+line), other.Namespace)
	}
	m.runsRay(1, "get clusters -A")

	// Everyone may ask about themselves, and read the API's description.
	rights := m.runsKubectl("auth can-i --list --no-headers --namespace=" + other.Namespace)
	for right := range strings.Lines(rights) {
		assert.Regexp(m.T, `^(selfsubject|clustertrustbundles| +\[/)`, right)
	}
}

func TestTeamUserRunsThePythonClient(t *testing.T) {
	alice := onboardTeam(t, strictTeam)
	other := onboardTeam(t, "{}")
	alice.run("", "env", "KUBECONFIG="+alice.kubeconfig, "PYTHONPATH=../../clients/python/src",
		alice.toolsetPython(), "-B", "team_client_use.py", alice.Namespace, other.Namespace)
}

func TestTeamsOfKubernetesDefaultRolesCanUseRay(t *testing.T) {
	l := newLab(t, nil)
	for role, mayCreate := range map[string]string{"admin": "yes", "edit": "yes", "view": "no"} {
		l.must("", "create", "rolebinding", role, "--clusterrole="+role, "--user="+role)
		for _, resource := range []string{"rayclusters", "rayjobs", "rayservices", "raycronjobs"} {
			l.must("", "auth", "can-i", "--as="+role, "watch", resource)
			answer, _ := l.kubectl("", "auth", "can-i", "--as="+role, "create", resource)
			assert.Equal(t, mayCreate, strings.TrimSpace(answer), "%s creates %s", role, resource)
		}
	}
}
