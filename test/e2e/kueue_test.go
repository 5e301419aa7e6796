//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/test/fixture"
)

// startKueue runs Kueue's manager. Its webhooks are not registered, so a job must be created suspended.
func (l lab) startKueue() {
	dir := l.T.TempDir()
	authority, err := pki.NewAuthority("kueue", nil, time.Now())
	require.NoError(l.T, err)
	files, err := authority.Issue(pki.Names{DNS: []string{"localhost"}}, time.Hour, time.Now())
	require.NoError(l.T, err)
	files["config.yaml"] = []byte(`---
{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration,
  webhook: {host: 127.0.0.1, certDir: "` + dir + `"}, metrics: {bindAddress: "0"}, health: {healthProbeBindAddress: "127.0.0.1:18081"},
  leaderElection: {leaderElect: false}, internalCertManagement: {enable: false}, featureGates: {VisibilityOnDemand: false},
  integrations: {frameworks: [batch/job, ray.io/rayjob, ray.io/raycluster]}}`)
	for name, content := range files {
		require.NoError(l.T, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	l.installCRDs("kueue-crds")
	// It looks for its metrics certificate at a fixed path, so it gets an /etc of its own.
	l.startCommand("kueue", exec.Command("unshare", "--mount", "sh", "-ec",
		`mount -t tmpfs tmpfs /etc; mkdir -p /etc/kueue/metrics; ln -s "$1" /etc/kueue/metrics/certs; exec "$0" --config="$1/config.yaml"`,
		filepath.Join(addons, "kueue"), dir))
}

func TestKueueQueuesAdmitsAndFinishesAJob(t *testing.T) {
	l := newLab(t, nil)
	l.startKueue()
	queues := func(cpu string) {
		l.apply(strings.NewReplacer("NS", l.Namespace, "CPU", cpu).Replace(`---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: NS}, spec: {nodeLabels: {kubernetes.io/hostname: lab}}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: NS}, spec: {namespaceSelector: {}, resourceGroups: [
  {coveredResources: [cpu, memory], flavors: [{name: NS, resources: [{name: cpu, nominalQuota: CPU}, {name: memory, nominalQuota: 16Gi}]}]}]}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: queue}, spec: {clusterQueue: NS}}`))
	}
	awaitWorkload := func(condition, want string) {
		l.Eventually(func(t *assert.CollectT) {
			out, _ := l.kubectl("", "get", "workloads", "-o", `jsonpath={.items[*].status.conditions[?(@.type=="`+condition+`")].reason}`)
			assert.Equal(t, want, out)
		})
	}
	queues("0")
	job := fixture.Job("", "true", headRunsNoTasks)
	job.Labels, job.Spec.Suspend, job.Spec.ShutdownAfterJobFinishes = map[string]string{"kueue.x-k8s.io/queue-name": "queue"}, true, true
	l.Create(job)
	awaitWorkload("QuotaReserved", "Pending")
	l.AwaitStage("j", rayv1.JobSuspended)

	queues("4")
	l.AwaitStage("j", rayv1.JobInitializing)
	assert.Equal(t, "lab", l.AwaitPods(worker, 1)[0].Spec.NodeSelector["kubernetes.io/hostname"])
	l.requireEnd("j", succeeded)
	awaitWorkload("Finished", "Succeeded")
}
