package raycluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestPodIsNotReplacedWhileItsDeletionBacksOff(t *testing.T) {
	s := scene(edits{fixture.Rolling("1", "0")}, pods{pod("h"), pod("w0", stale)})
	s.refusals[deleteWorkersTask("small")] = backoff.Refusal{RetryAt: now.Add(time.Second)}
	assert.Empty(t, actions(planPods(s)))
}

func TestRollingUpdate(t *testing.T) {
	h, old0, old1, old2 := pod("h"), pod("w0", stale), pod("w1", stale), pod("w2", stale)
	one, surge, redis := fixture.Rolling("1", "0"), fixture.Rolling("0", "1"), fixture.Redis("redis:6379")
	current := pods{pod("w0"), pod("w1"), pod("w2")}
	annotated := func(key, value string) podEdit { return func(p *corev1.Pod) { p.Annotations[key] = value } }
	for name, test := range map[string]struct {
		spec         edits
		pods         pods
		want, reason string
	}{
		"one at a time":             {edits{one}, pods{h, old0, old1, old2}, "-w0 +w0", "RollingUpdate"},
		"a percentage":              {edits{fixture.Rolling("70%", "0")}, pods{h, old0, old1, old2}, "-w0 -w1 +w0 +w1", "RollingUpdate"},
		"a percentage below one":    {edits{fixture.Rolling("1%", "0")}, pods{h, old0, old1, old2}, "-w0 +w0", "RollingUpdate"},
		"the new pod is starting":   {edits{one}, pods{h, pod("w0", unready, aged(0)), old1, old2}, "", "RollingUpdate"},
		"the new pod crashes":       {edits{one}, pods{h, pod("w0", rayExited(corev1.RestartPolicyAlways), aged(0)), old1, old2}, "", "RollingUpdateHalted"},
		"the new pod hangs":         {edits{one}, pods{h, pod("w0", unready), old1, old2}, "", "RollingUpdateHalted"},
		"a second edit cures it":    {edits{one}, pods{h, old0, old1, pod("w2", stale, unready)}, "-w2 +w2", "RollingUpdate"},
		"the last one still drains": {edits{one}, pods{h, pod("w3", stale, deleted), pod("w0"), old1, old2}, "", "RollingUpdate"},
		"the head is down":          {edits{one}, pods{pod("h", unready), old0, old1, old2}, "", "RollingUpdate"},
		"surge first":               {edits{surge}, pods{h, old0, old1, old2}, "+w3", "RollingUpdate"},
		"surge is starting":         {edits{surge}, pods{h, old0, old1, old2, pod("w3", unready, aged(0))}, "", "RollingUpdate"},
		"surge is ready":            {edits{surge}, pods{h, old0, old1, old2, pod("w3")}, "-w0 +w0", "RollingUpdate"},
		"surge ends":                {edits{surge}, pods{h, pod("w0"), pod("w1"), old2, pod("w3")}, "-w2", "RollingUpdate"},
		"no surge when autoscaling": {edits{fixture.Rolling("1", "2"), fixture.Autoscaler("")}, pods{h, old0, old1, old2}, "-w0 +w0", "RollingUpdate"},
		"multi-host whole": {edits{one, fixture.Replicas(2), fixture.Hosts(2)}, pods{h, pod("w0.0"), pod("w0.1", stale), pod("w1.0", stale), pod("w1.1", stale)},
			"-w0.0 -w0.1 +w0.0 +w0.1", "RollingUpdate"},
		"a head without storage":   {edits{one}, append(pods{pod("h", stale)}, current...), "", "HeadNotReplaced"},
		"a head with storage":      {edits{one, redis}, append(pods{pod("h", stale)}, current...), "-h", "RollingUpdate"},
		"the head goes last":       {edits{one, redis}, pods{pod("h", stale), old0, pod("w1"), pod("w2")}, "-w0 +w0", "RollingUpdate"},
		"storage only from now on": {edits{one, redis}, append(pods{pod("h", stale, annotated(rayv1.AnnotationFaultTolerance, "false"))}, current...), "", "HeadNotReplaced"},
		"another store":            {edits{one, redis}, append(pods{pod("h", stale, annotated(rayv1.AnnotationGCSStore, "other"))}, current...), "", "HeadNotReplaced"},
	} {
		s := scene(append(edits{fixture.Replicas(3)}, test.spec...), test.pods)
		p := planPods(s)
		assert.Equal(t, test.want, actions(p), name)
		assert.Equal(t, test.reason, meta.FindStatusCondition(summarize(s, p.failures).Conditions, rayv1.ConditionPodsOutdated).Reason, name)
	}
}
