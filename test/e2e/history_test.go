//go:build e2e

package e2e

import (
	"crypto/tls"
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyapi"
	"github.com/heliostat/heliostat/test/fixture"
)

// A run's page shows its script too, so the tests look for words that the scripts do not have.
const (
	maskedKeys = "the keys are *** ***"

	// printsThenWaits prints more than the 500 lines that the operator keeps, with a secret among them.
	printsThenWaits = `
import os, time, ray
ray.init()
for i in range(1500):
    print(f"line {i:094}")
print("the keys are", os.environ["API_KEY"], os.environ["FROM_SECRET"], flush=True)
`
	thenPrintsMore = `
while not os.path.exists("/tmp/go-on"):
    time.sleep(0.2)
for i in range(1500, 3000):
    print(f"line {i:094}", flush=True)
`
	failsATask = `
@ray.remote(max_retries=0)
def early_bird():
    raise ValueError("no worm")
ray.wait([early_bird.remote()])
time.sleep(3600)
`
)

// onBothStorages runs a test with a volume, and again with a bucket.
func onBothStorages(t *testing.T, test func(*testing.T, recording)) {
	t.Run("volume", func(t *testing.T) { test(t, withHistory(t, "apiServer.enabled")) })
	t.Run("S3", func(t *testing.T) { test(t, withHistoryInS3(t, "apiServer.enabled")) })
}

// startsRecordedJob gives the job "j" one secret in its runtime environment, and one from a Secret.
func (m member) startsRecordedJob(mode rayv1.JobSubmissionMode, script string, edits ...fixture.Edit) {
	m.must("", "create", "secret", "generic", "keys", "--from-literal=FROM_SECRET=other-hunter2")
	job := fixture.Job(mode, "python - <<'END'\n"+script+"\nEND", edits...)
	job.Spec.RuntimeEnvYAML = "env_vars: {API_KEY: api-hunter2}"
	job.Spec.ShutdownAfterJobFinishes = true
	keys := &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "keys"}}
	job.Spec.RayClusterSpec.HeadGroupSpec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{SecretRef: keys}}
	m.creates(rayv1.KindRayJob, job)
}

// awaitRun waits until the latest run of a name is listed, and passes a check.
func (m member) awaitRun(name string, check func(history.Summary) bool) {
	m.T.Helper()
	m.Eventually(func(t *assert.CollectT) {
		out, err := m.command(m.arguments("history -o json " + name)...).Output()
		require.NoError(t, err)
		var run history.Summary
		require.NoError(t, json.Unmarshal(out, &run))
		assert.True(t, check(run), "%+v", run)
	})
}

func isComplete(run history.Summary) bool { return run.Closed && !run.Deleted.IsZero() }

// awaitRecorded waits until the command shows some words of the run "j".
func (m member) awaitRecorded(words string) {
	m.T.Helper()
	assert.EventuallyWithT(m.T, func(t *assert.CollectT) {
		out, _ := m.command(m.arguments("history j")...).CombinedOutput()
		assert.Contains(t, string(out), words)
	}, m.Patience, 2*time.Second)
}

// findsInHistory checks that the command and the page both tell some words of a run, and gives what the page has.
func (m member) findsInHistory(name string, words ...string) (page string) {
	m.T.Helper()
	told := m.runsRay(0, "history "+name)
	page = m.readsRunPage(name)
	for _, word := range words {
		assert.Contains(m.T, told, word)
		assert.Contains(m.T, page, word)
	}
	assert.NotContains(m.T, told+page, "hunter2")
	return page
}

// readsDriverLog checks that both the command and a page's download have the numbered lines from the first.
func (m member) readsDriverLog(page string, lines int) {
	m.T.Helper()
	log, _ := m.command(m.arguments("job logs j")...).Output()
	assert.Equal(m.T, lines, countLines(map[string]string{"": string(log)}))
	assert.Contains(m.T, string(log), maskedKeys)
	assert.Contains(m.T, page, string(log))
}

// holdsNoSecret reads everything that is stored.
func (r recording) holdsNoSecret() {
	hasLog := false
	err := filepath.WalkDir(r.directory, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(path, ".minio.sys") {
			return nil //nolint:nilerr // A file that is being written can go.
		}
		contents, _ := os.ReadFile(path)
		assert.False(r.T, strings.Contains(string(contents), "hunter2"), "%s has a secret", path)
		hasLog = hasLog || strings.Contains(string(contents), maskedKeys)
		return nil
	})
	require.NoError(r.T, err)
	assert.True(r.T, hasLog)
}

func TestHistoryTellsOfAnOOMKillAndOfAClusterThatNeverStarted(t *testing.T) {
	onBothStorages(t, func(t *testing.T, recorder recording) {
		alice := onboardTeam(t, "{}")
		alice.Patience = 4 * time.Minute
		alice.creates(rayv1.KindRayCluster, fixture.Cluster(fixture.Named("stillborn"), fixture.Images("heliostat.local/absent:1")))
		alice.startsRecordedJob(rayv1.HTTPMode, printsThenWaits+thenPrintsMore+takesItsContainer, fixture.TLS, fixture.Token,
			func(c *rayv1.RayCluster) {
				group := smallGroup("unwatched", corev1.EnvVar{Name: "RAY_memory_monitor_refresh_ms", Value: "0"})
				group.Replicas = new(int32(1))
				c.Spec.WorkerGroupSpecs = []rayv1.WorkerGroupSpec{group}
			})

		alice.awaitRecorded(maskedKeys)
		recorder.restartRecorder()
		headPod := alice.AwaitRayStatus("j", "RUNNING").Status.HeadPodName
		alice.must("", "exec", headPod, "--", "touch", "/tmp/go-on")
		outcome, job := alice.AwaitEnd("j")
		assert.Equal(t, "Failed/FAILED/AppFailed", outcome)
		alice.AwaitGone(job.Status.RayClusterName, &rayv1.RayCluster{})
		alice.runsKubectl("delete rayjob/j raycluster/stillborn")
		alice.awaitRun("j", isComplete)
		alice.awaitRun("stillborn", isComplete)
		recorder.restartRecorder()
		alice.awaitRun("j", isComplete)

		page := alice.findsInHistory("j", "Failed", "OutOfMemory", "Task glutton", "NODE_DIED", "OOMKilled")
		alice.readsDriverLog(page, 3000)
		assert.Contains(t, alice.runsRay(1, "doctor rayjob/j"), "Task glutton ran out of memory")
		alice.findsInHistory("stillborn", "Failed", "ImagePull", "heliostat.local/absent:1")
		assert.Regexp(t, `(?m)^j\b.*OutOfMemory`, alice.signIn("victor").runsRay(0, "history --outcome=Failed"))
		recorder.holdsNoSecret()

		onboardTeam(t, "{}").isRefusedTheHistoryOf(alice)
		recorder.scaleRecorder(0)
		assert.Contains(t, alice.runsRay(1, "history j"), "is not answering")
		recorder.scaleRecorder(1)
	})
}

// isRefusedTheHistoryOf tries the command, the API server, and the recorder itself with no ticket and with its own team's.
func (m member) isRefusedTheHistoryOf(other member) {
	assert.Contains(m.T, m.runsRay(1, "history j --namespace="+other.Namespace), "you may not")
	m.creates(rayv1.KindRayCluster, fixture.Cluster(fixture.Suspend(true)))
	m.awaitRun("c", func(history.Summary) bool { return true })

	ownTicket := string(m.Secret(historyapi.RecordsSecret).Data["ticket"])
	token := strings.TrimSpace(m.must("", "create", "token", "alice"))
	codeOf := func(service, port, namespace, ticket string) int {
		address := m.must("", "--namespace=heliostat", "get", "service", service, "-o", "jsonpath={.spec.clusterIP}")
		request, err := http.NewRequest(http.MethodGet, "https://"+address+port+"/history/"+namespace+"/", nil)
		require.NoError(m.T, err)
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set(historyapi.TicketHeader, ticket)
		ownCertificate := &tls.Config{InsecureSkipVerify: true} //nolint:gosec // Each server has made its own.
		answer, err := (&http.Transport{TLSClientConfig: ownCertificate, DisableKeepAlives: true}).RoundTrip(request)
		require.NoError(m.T, err)
		defer answer.Body.Close()
		return answer.StatusCode
	}
	assert.Equal(m.T, http.StatusOK, codeOf("kuberay-operator-apiserver", ":8888", m.Namespace, ""))
	assert.Equal(m.T, http.StatusForbidden, codeOf("kuberay-operator-apiserver", ":8888", other.Namespace, ""))
	assert.Equal(m.T, http.StatusOK, codeOf(recorderName, ":8443", m.Namespace, ownTicket))
	assert.Equal(m.T, http.StatusForbidden, codeOf(recorderName, ":8443", other.Namespace, ownTicket))
	assert.Equal(m.T, http.StatusForbidden, codeOf(recorderName, ":8443", other.Namespace, ""))
}

func TestNodesLeaveTheHistoryOfAKilledHead(t *testing.T) {
	onBothStorages(t, func(t *testing.T, recorder recording) {
		nodes := newLabOfNodes(t)
		alice := onboardTeam(t, "{}")
		alice.Patience = 4 * time.Minute
		alice.startsRecordedJob(rayv1.HTTPMode, printsThenWaits+failsATask, fixture.Replicas(0), placed(secondNode, thirdNode))
		alice.awaitRecorded(maskedKeys)
		alice.awaitRecorded("ValueError: no worm")
		require.Equal(t, secondNode, alice.must("", "get", "pods", "-o", "jsonpath={.items[*].spec.nodeName}"))

		nodes.kill(secondNode)
		recorder.restartRecorder()
		_, job := alice.AwaitEnd("j")
		alice.AwaitGone(job.Status.RayClusterName, &rayv1.RayCluster{})
		alice.runsKubectl("delete rayjob/j")
		alice.awaitRun("j", func(run history.Summary) bool { return !run.Deleted.IsZero() })

		page := alice.findsInHistory("j", "Failed", "NodeLost", secondNode, "ValueError: no worm", "the last pull")
		alice.readsDriverLog(page, 1500)
		recorder.holdsNoSecret()
	})
}
