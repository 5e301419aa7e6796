package raycluster

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/test/fixture"
)

// withChildren completes a scene as observe would, for a cluster that has the given children.
func withChildren(s state, existing ...client.Object) *snapshot {
	s.existing = map[children.ID]client.Object{}
	for _, object := range existing {
		object.SetAnnotations(map[string]string{rayv1.AnnotationApplied: "{}"})
		s.existing[children.IDOf(object)] = object
	}
	s.wanted = children.List(s.childFacts())
	s.secrets = map[string]foundSecret{}
	for _, child := range s.wantedWith(children.Certificate) {
		s.secrets[child.Leaf.Secret] = foundSecret{}
	}
	return s.snapshot
}

func TestNoFailureCostsAChild(t *testing.T) {
	spec := edits{fixture.TLS, fixture.Token, fixture.Ingress(rayv1.IngressOptions{})}
	var all []client.Object
	for _, child := range withChildren(scene(spec, pods{pod("h")})).wanted {
		all = append(all, child.Object)
	}
	require.Len(t, all, 7)

	for name, fail := range map[string]func(*snapshot){
		"the CA cannot be read":    func(s *snapshot) { s.secrets[s.builder.CASecretName()] = foundSecret{err: assert.AnError} },
		"the token cannot be read": func(s *snapshot) { s.secrets["c"] = foundSecret{err: assert.AnError} },
		"the provider is in doubt": func(s *snapshot) { s.postureDoubt = assert.AnError },
	} {
		s := withChildren(scene(spec, pods{pod("h")}), all...)
		fail(s)
		plan := planChildren(s)
		assert.True(t, len(plan.failures) > 0 || plan.certificates.impossible != nil, name)
		assert.Empty(t, slices.Concat(plan.surplus, plan.formerServices), name)
	}
}

func TestPruningNeedsAValidSpecAndAChildOfOurs(t *testing.T) {
	badGroup := func(c *rayv1.RayCluster) {
		c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, fixture.Group("small", 1))
	}
	ingress := scene(edits{fixture.Ingress(rayv1.IngressOptions{})}, nil).builder.Ingress()
	assert.Len(t, planChildren(withChildren(scene(nil, pods{pod("h")}), ingress)).surplus, 1)
	assert.Empty(t, planChildren(withChildren(scene(edits{badGroup}, pods{pod("h")}), ingress)).surplus)

	adopted := withChildren(scene(nil, pods{pod("h")}), ingress)
	ingress.Annotations = nil
	plan := planChildren(adopted)
	assert.Empty(t, plan.surplus)
	assert.Equal(t, []string{"Ingress c-head-ingress is not in the spec: delete it if nothing uses it"}, plan.known.drift)
}

func TestHeadsNameFollowsTheStoredService(t *testing.T) {
	withAddress := &corev1.Service{Spec: corev1.ServiceSpec{ClusterIP: "127.96.0.1"}}
	starting := scene(edits{fixture.TLS}, nil)
	assert.False(t, starting.headNameChangesWith(starting.builder.HeadService()))
	assert.True(t, starting.headNameChangesWith(withAddress))
	assert.False(t, scene(edits{fixture.TLS}, pods{pod("h")}).headNameChangesWith(withAddress), "a running head keeps its name")
	assert.False(t, scene(nil, nil).headNameChangesWith(withAddress), "a head that goes by IP has none")
}

func TestPlanningLeavesTheSnapshotAsItWas(t *testing.T) {
	observe := func() *snapshot {
		spec := edits{fixture.TLS, fixture.Token, fixture.DenyAll, fixture.Rolling("1", "1"), fixture.Replicas(2)}
		return withChildren(scene(spec, pods{pod("h"), pod("w0", stale), pod("w1", failed), pod("w2", pending), pod("w3")}))
	}
	s := observe()
	childPlan := planChildren(s)
	podPlan := planPods(state{snapshot: s})
	summarize(state{snapshot: s}, podPlan.failures)
	require.NotEmpty(t, childPlan.certificates.shared)
	require.NotEmpty(t, podPlan.deletions)

	untouched := observe()
	for _, each := range []*snapshot{s, untouched} {
		for i := range each.wanted {
			each.wanted[i].StandsIn = nil // functions do not compare
		}
	}
	assert.Equal(t, untouched, s)
}
