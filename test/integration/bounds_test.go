package integration

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestHundredsOfFailingApplicationsAreReportedAndCanBeUpgraded(t *testing.T) {
	w := startService(t)
	w.AwaitService(func(status *rayv1.RayServiceStatus) bool { return status.Reason == reasons.Serving })

	var config strings.Builder
	config.WriteString("applications:\n")
	for i := range 3000 {
		fmt.Fprintf(&config, "- {name: app%d, import_path: 'missing:app'}\n", i)
	}
	w.EditService(func(s *rayv1.RayService) { s.Spec.ServeConfigV2 = config.String() })
	status := w.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return status.Reason == reasons.ApplicationDeployFailed
	})
	assert.Contains(t, status.Message, "No module named 'missing'")
	assert.True(t, meta.IsStatusConditionTrue(status.Conditions, rayv1.ConditionStatusTruncated))
	assert.Greater(t, len(status.ActiveServiceStatus.ApplicationStatuses), 300)

	w.EditService(fixture.Version("2"))
	w.awaitPending()
}

func TestServiceWithALargeConfigAndALargeTemplateServesAndSettles(t *testing.T) {
	noise := func(seed byte, size int) string {
		random := make([]byte, size/2)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(random)
		return "x" + hex.EncodeToString(random)
	}
	w := startService(t, func(s *rayv1.RayService) {
		s.Spec.ServeConfigV2 = "applications: [{name: a, import_path: 'a:b', args: {data: " + noise(0, 150<<10) + "}}]"
		container := &s.Spec.RayClusterConfig.HeadGroupSpec.Template.Spec.Containers[0]
		container.Env = append(container.Env, corev1.EnvVar{Name: "DATA", Value: noise(1, 250<<10)})
	})

	w.AwaitService(func(status *rayv1.RayServiceStatus) bool { return status.Reason == reasons.Serving })
	w.quiet()
}

func TestReplicaThatTakesSeveralPassesIsCompleted(t *testing.T) {
	h := start(t)
	h.Create(fixture.Cluster(fixture.Replicas(1), fixture.Hosts(300)))
	h.AwaitPods(worker, 300)
	replicas := sets.New[string]()
	for _, pod := range h.Pods(worker) {
		replicas.Insert(pod.Labels[rayv1.LabelReplicaName])
	}
	assert.Len(t, replicas, 1)
	for _, write := range h.takeWrites() {
		assert.NotContains(t, write, "DELETE")
	}
}
