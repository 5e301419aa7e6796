package rayservice

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

var (
	anyNamespace = openTo(networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{}})
	ownNamespace = openTo(networkingv1.NetworkPolicyPeer{PodSelector: &metav1.LabelSelector{}})
)

func openTo(peer networkingv1.NetworkPolicyPeer) fixture.ServiceEdit {
	return fixture.OnCluster(fixture.DenyAll, func(c *rayv1.RayCluster) {
		rule := networkingv1.NetworkPolicyIngressRule{From: []networkingv1.NetworkPolicyPeer{peer}}
		c.Spec.NetworkPolicy.Head = &rayv1.NetworkPolicyRules{IngressRules: []networkingv1.NetworkPolicyIngressRule{rule}}
	})
}

func rulesForNewGroup(service *rayv1.RayService) {
	spec := &service.Spec.RayClusterConfig
	spec.WorkerGroupSpecs = append(spec.WorkerGroupSpecs, fixture.Group("new", 1))
	spec.NetworkPolicy.WorkerGroups = []rayv1.WorkerGroupNetworkPolicyRules{{GroupName: "new"}}
}

// editInPlace gives the cluster as one plan leaves it, and checks that the next plan has nothing to add.
func editInPlace(t *testing.T, old *member, edits ...fixture.ServiceEdit) *rayv1.RayCluster {
	t.Helper()
	p := planService(snapshotOf(2, edits...).with(old, nil), nil)
	assert.Nil(t, p.status.Upgrade)
	require.Len(t, p.edits, 1)

	old.RayCluster = p.edits[0].after
	assert.Empty(t, planService(snapshotOf(2, edits...).with(old, nil), nil).edits)
	return old.RayCluster
}

func TestPolicyChangesInPlace(t *testing.T) {
	type edits = []fixture.ServiceEdit
	for name, test := range map[string]struct{ before, after edits }{
		"an empty selector": {edits{anyNamespace}, edits{ownNamespace}},
		"added":             {nil, edits{ownNamespace}},
		"removed":           {edits{ownNamespace}, nil},
		"with a new group":  {edits{ownNamespace}, edits{ownNamespace, rulesForNewGroup}},
	} {
		wanted := fixture.Service(test.after...).Spec.RayClusterConfig.NetworkPolicy
		assert.Equal(t, wanted, editInPlace(t, madeFrom("old", test.before...), test.after...).Spec.NetworkPolicy, name)
	}
}

func TestPolicyEditThatWasMissedIsMadeUpFor(t *testing.T) {
	old := madeFrom("old", ownNamespace)
	wanted := old.Spec.NetworkPolicy
	old.Spec.NetworkPolicy = madeFrom("old", anyNamespace).Spec.NetworkPolicy
	assert.Equal(t, wanted, editInPlace(t, old, ownNamespace).Spec.NetworkPolicy)
}

func TestPolicyEditBeforeATakeoverIsPassedOn(t *testing.T) {
	s := snapshotOf(3, ownNamespace)
	s.service.Status.ObservedGeneration = 2
	p := planService(s.with(madeByKubeRay(madeFrom("old")), nil), nil)
	assert.Nil(t, p.status.Upgrade)
	assert.Equal(t, s.wanted.Spec.NetworkPolicy, p.edits[0].after.Spec.NetworkPolicy)
}

func TestClusterThatIsKeptGetsNoRulesForAGroupThatItLacks(t *testing.T) {
	never := fixture.Strategy(rayv1.ServiceUpgradeNone)
	kept := editInPlace(t, madeFrom("old", never, anyNamespace), never, ownNamespace, rulesForNewGroup, fixture.Version("2"))
	assert.NotNil(t, kept.Spec.NetworkPolicy.Head.IngressRules[0].From[0].PodSelector)
	assert.Empty(t, kept.Spec.NetworkPolicy.WorkerGroups)
}

func TestEmptySelectorInATemplateTakesANewCluster(t *testing.T) {
	avoid := func(namespaces *metav1.LabelSelector) fixture.ServiceEdit {
		return fixture.OnCluster(func(c *rayv1.RayCluster) {
			terms := []corev1.PodAffinityTerm{{TopologyKey: "zone", NamespaceSelector: namespaces}}
			apart := &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}
			c.Spec.HeadGroupSpec.Template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: apart}
		})
	}
	everywhere := avoid(&metav1.LabelSelector{})

	status := planService(snapshotOf(2, everywhere).with(madeFrom("old", avoid(nil)), nil), nil).status
	require.NotNil(t, status.Upgrade)
	assert.Contains(t, status.Upgrade.Cause, "IgnoredDuringExecution[0].namespaceSelector")
	assert.Nil(t, planService(snapshotOf(2, everywhere).with(madeFrom("old", everywhere), nil), nil).status.Upgrade)
}

func TestShapeHashOfAPolicyDoesNotMove(t *testing.T) {
	assert.Equal(t, "a9d17b7c9e719b20f0a6", madeFrom("old", anyNamespace).Annotations[rayv1.AnnotationShapeHash])
}
