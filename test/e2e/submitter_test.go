//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// submitterLogAtEnd reads the submitter's log once, as soon as the job is seen to have ended.
func (l lab) submitterLogAtEnd(name string) (string, *rayv1.RayJob) {
	connection, err := config.GetConfigWithContext("lab")
	require.NoError(l.T, err)
	core := kubernetes.NewForConfigOrDie(connection).CoreV1()

	job := &rayv1.RayJob{}
	hasEnded := func() bool { return l.Get(name, job) == nil && job.Status.EndTime != nil }
	require.Eventually(l.T, hasEnded, l.Patience, 10*time.Millisecond)

	var pods corev1.PodList
	require.NoError(l.T, admin.List(l.T.Context(), &pods, client.InNamespace(l.Namespace), client.MatchingLabels{"job-name": name}))
	require.Len(l.T, pods.Items, 1)
	log, err := core.Pods(l.Namespace).GetLogs(pods.Items[0].Name, &corev1.PodLogOptions{}).DoRaw(l.T.Context())
	require.NoError(l.T, err)
	return string(log), job
}

func TestSubmittersLogIsWholeWhenTheJobEnds(t *testing.T) {
	l := newLab(t, nil)
	l.CreateCluster(headRunsNoTasks, fixture.Replicas(0), fixture.Token)
	l.AwaitReady()

	// The stream has given the first half, and has yet to give the second.
	const halves = "seq 2000; sleep 5; seq 2001 4000"
	for name, test := range map[string]struct {
		entrypoint string
		lines      int
		verdict    string
	}{
		"before-it-starts": {"seq 3", 3, "SUCCEEDED"},
		"in-mid-stream":    {halves, 4000, "SUCCEEDED"},
		"failed":           {"seq 3; exit 1", 3, "FAILED"},
		"sent-by-the-pod":  {": $RAY_JOB_SUBMISSION_ID; " + halves, 4000, "SUCCEEDED"},
	} {
		l.share(name, rayv1.K8sJobMode, test.entrypoint)
		log, job := l.submitterLogAtEnd(name)

		assert.Contains(t, log, fmt.Sprintf("Job %s: %s\n", job.Status.JobID, test.verdict), name)
		numbers := regexp.MustCompile(`(?m)^\d+$`).FindAllString(log, -1)
		assert.Equal(t, l.inHead(fmt.Sprint("seq ", test.lines)), strings.Join(numbers, "\n"), name)
	}
}
