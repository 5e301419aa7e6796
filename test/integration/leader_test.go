package integration

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestFrozenLeaderWritesNothingOnceItThaws(t *testing.T) {
	const clusters = 10
	h := newHarness(t)
	h.grant("lease-rules")
	old := h.startProcess()
	h.CreateCluster(fixture.Replicas(0))
	h.AwaitPods(head, 1)
	h.startProcess()

	// The old leader will hear of the new clusters before it hears of their heads. Left to chance, it often does not.
	h.signal(old, syscall.SIGSTOP)
	old.podsLag.Store(true)
	for i := range clusters - 1 {
		h.CreateCluster(fixture.Named(fmt.Sprint("c", i)), fixture.Replicas(0))
	}
	h.Eventually(func(t *assert.CollectT) { assert.Equal(t, clusters, h.headsInNamespace()) })
	successor := h.leaseHolder()
	before := len(old.sent())

	thawed := time.Now()
	h.signal(old, syscall.SIGCONT)
	h.awaitExit(old)
	// A renewal that was on its way is harmless: it is locked on the lease's version.
	late := slices.DeleteFunc(old.sent()[before:], func(write string) bool { return strings.Contains(write, "/leases") })
	t.Logf("The old leader ended %s after it thawed, and sent %d writes. %d clusters have %d heads.",
		time.Since(thawed).Round(time.Millisecond), len(late), clusters, h.headsInNamespace())

	assert.Empty(t, late)
	assert.Equal(t, clusters, h.headsInNamespace())
	assert.Equal(t, successor, h.leaseHolder())
	assert.Equal(t, 1, old.command.ProcessState.ExitCode())
	assert.Contains(t, old.output.String(), "has lost the leader's lease")
}

func TestStoppedLeaderReleasesTheLease(t *testing.T) {
	h := newHarness(t)
	h.grant("lease-rules")
	leader := h.startProcess()
	h.CreateCluster()
	h.AwaitPods(head, 1)
	h.AwaitEvent("LeaderElection")

	h.signal(leader, syscall.SIGTERM)
	h.awaitExit(leader)
	assert.Zero(t, leader.command.ProcessState.ExitCode(), leader.output.String())
	assert.Empty(t, h.leaseHolder())
}

func (h *harness) awaitExit(p *process) {
	select {
	case <-p.exited:
	case <-time.After(h.Patience):
		require.Fail(h.T, "the operator has not ended")
	}
}

func (h *harness) leaseHolder() string {
	lease := &coordinationv1.Lease{}
	require.NoError(h.T, h.Get(config.LeaseName, lease))
	return *lease.Spec.HolderIdentity
}

func (h *harness) headsInNamespace() int {
	var pods corev1.PodList
	onlyHeads := client.MatchingLabels{rayv1.LabelNodeType: head}
	assert.NoError(h.T, admin.List(h.T.Context(), &pods, client.InNamespace(h.Namespace), onlyHeads))
	return len(pods.Items)
}
