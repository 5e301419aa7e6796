//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

const coschedulerConfig = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection: {leaderElect: false}
clientConnection: {kubeconfig: %q}
profiles:
- schedulerName: scheduler-plugins-scheduler
  plugins:
    multiPoint: {enabled: [{name: Coscheduling}]}
    queueSort: {enabled: [{name: Coscheduling}], disabled: [{name: "*"}]}
  pluginConfig:
  - {name: Coscheduling, args: {permitWaitingTimeSeconds: 10}}
`

// startCoscheduler runs the scheduler of scheduler-plugins beside the lab's own, and has the operator use it.
func (l lab) startCoscheduler() {
	config := filepath.Join(l.T.TempDir(), "config.yaml")
	require.NoError(l.T, os.WriteFile(config, fmt.Appendf(nil, coschedulerConfig, os.Getenv("KUBECONFIG")), 0o600))
	l.installCRDs("coscheduler-crds")
	l.startAddon("coscheduler", "--config="+config, "--secure-port=0", "--v=3")
	l.setChartValues("batchScheduler.name=scheduler-plugins", "batchScheduler.name=")
}

// whyUnscheduled is the scheduler's message about a pod that it has turned down, or empty.
func whyUnscheduled(pod corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled {
			return condition.Message
		}
	}
	return ""
}

func TestGangIsHeldAndReleased(t *testing.T) {
	l := newLab(t, nil)
	l.startCoscheduler()
	const pool = "heliostat.test/pool"
	cluster := fixture.Cluster(headRunsNoTasks, fixture.Label(rayv1.LabelGangScheduling, "true"))
	fixture.Workers(cluster).Template.Spec.NodeSelector = map[string]string{pool: "gang"}
	l.asRayUser().Create(cluster)

	t.Log("the head fits the node, and is held because the worker does not")
	l.Eventually(func(t *assert.CollectT) {
		heads := l.Pods(head)
		workers := l.Pods(worker)
		require.Len(t, heads, 1)
		require.Len(t, workers, 1)
		assert.Contains(t, whyUnscheduled(workers[0]), "node affinity/selector")
		assert.Regexp(t, "optimistic rejection|rejected due to timeout", whyUnscheduled(heads[0]))
		assert.Empty(t, heads[0].Spec.NodeName)
	})
	l.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "Unschedulable", "group small", "node affinity/selector")

	t.Log("both start once the worker fits")
	l.must("", "label", "node", "lab", pool+"=gang")
	t.Cleanup(func() { l.must("", "label", "node", "lab", pool+"-") })
	l.AwaitReady()
	for _, pod := range l.Pods(all) {
		assert.Equal(t, "scheduler-plugins-scheduler", pod.Spec.SchedulerName)
	}
	l.requireTaskOnWorker()
}
