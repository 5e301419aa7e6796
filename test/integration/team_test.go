package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

// onboardedTeam is a namespace with the chart ray-team, whose users are alice and bob.
type onboardedTeam struct {
	helmRelease
	alice client.Client
}

const teamMembers = `
users: {names: [alice], groups: [engineers]}
viewers: {names: [victor]}
`

func newOnboardedTeam(t *testing.T) onboardedTeam {
	return onboardedTeam{helmRelease: newHelmRelease(t, "ray-team", "team"), alice: clientOfUser(t, "alice")}
}

func clientOfUser(t *testing.T, name string, groups ...string) client.Client {
	connection := rest.CopyConfig(adminREST)
	connection.Impersonate = rest.ImpersonationConfig{UserName: name, Groups: groups}
	made, err := driver.NewClient(connection)
	require.NoError(t, err)
	return made
}

// onboard installs the chart, and waits until the API server has loaded both policies.
func (team onboardedTeam) onboard(values string) {
	team.T.Helper()
	team.upgrade(teamMembers + values)
	team.Eventually(func(t *assert.CollectT) {
		// Only one policy's refusal is reported, so this cluster must pass the one on owners.
		ownName := fixture.Annotate(rayv1.AnnotationOwner, "alice")
		assert.ErrorContains(t, team.try(team.alice, fixture.Cluster(withinLimits, ownName, fixture.HostNetwork)), "limits.hostAccess")
		falseName := fixture.Annotate(rayv1.AnnotationOwner, "nobody")
		assert.ErrorContains(t, team.try(team.alice, fixture.Cluster(withinLimits, falseName)), rayv1.AnnotationOwner)
	})
}

// try asks whether a user may create an object.
func (team onboardedTeam) try(user client.Client, object client.Object) error {
	object.SetNamespace(team.Namespace)
	object.SetName("trial")
	return user.Create(team.T.Context(), object, client.DryRunAll)
}

// tryEdit asks whether a user may make an edit of a stored cluster.
func (team onboardedTeam) tryEdit(user client.Client, edits ...fixture.Edit) error {
	cluster := team.Cluster()
	for _, edit := range edits {
		edit(cluster)
	}
	return user.Update(team.T.Context(), cluster, client.DryRunAll)
}

// operator gives a user who has the operator's rules in the team's namespace.
func (team onboardedTeam) operator() client.Client {
	(&harness{Driver: team.Driver}).grant("rules")
	return clientOfUser(team.T, team.Namespace)
}

func childOfAJob(cluster *rayv1.RayCluster) {
	cluster.OwnerReferences = []metav1.OwnerReference{{APIVersion: "ray.io/v1", Kind: "RayJob", Name: "j", UID: "1"}}
}

func TestTeamRoles(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard("")
	other := driver.New(t, admin, team.Patience, nil)
	victor := clientOfUser(t, "victor")
	list := func(user client.Client, namespace string) error {
		return user.List(t.Context(), &rayv1.RayJobList{}, client.InNamespace(namespace))
	}

	assert.NoError(t, team.try(team.alice, fixture.Cluster()))
	assert.NoError(t, team.try(clientOfUser(t, "bob", "engineers"), fixture.Service()))
	assert.NoError(t, list(victor, team.Namespace))
	assert.True(t, apierrors.IsForbidden(team.try(victor, fixture.Cluster())))
	assert.True(t, apierrors.IsForbidden(list(team.alice, other.Namespace)))

	assert.NoError(t, team.try(team.alice, &corev1.ConfigMap{}))
	team.Eventually(func(c *assert.CollectT) {
		defaults := &corev1.ConfigMap{ObjectMeta: team.Meta("ray-defaults")}
		assert.ErrorContains(c, team.alice.Update(t.Context(), defaults, client.DryRunAll), "ask an administrator")
		assert.ErrorContains(c, team.alice.Delete(t.Context(), defaults, client.DryRunAll), "ask an administrator")
		assert.NoError(c, admin.Delete(t.Context(), defaults, client.DryRunAll))
	})

	foreign := fixture.Cluster(fixture.HostNetwork)
	foreign.Namespace = other.Namespace
	assert.True(t, apierrors.IsForbidden(team.alice.Create(t.Context(), foreign)))
	assert.NoError(t, admin.Create(t.Context(), foreign, client.DryRunAll), "the limits hold in one namespace only")
}

func TestTeamPolicyRefusesAFalseOwner(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard("")
	ownedBy := func(name string) fixture.Edit { return fixture.Annotate(rayv1.AnnotationOwner, name) }
	bob := clientOfUser(t, "bob", "engineers")

	assert.NoError(t, team.try(team.alice, fixture.Cluster(ownedBy("alice"))))
	assert.ErrorContains(t, team.try(team.alice, fixture.Cluster(ownedBy("bob"))), "write alice")
	assert.ErrorContains(t, team.try(team.alice, fixture.Cluster(ownedBy("bob"), childOfAJob)), "write alice")
	assert.NoError(t, team.try(admin, fixture.Cluster(ownedBy("bob"))), "a restore from a backup")
	operator := team.operator()
	team.Eventually(func(t *assert.CollectT) {
		assert.NoError(t, team.try(operator, fixture.Cluster(ownedBy("bob"), childOfAJob)))
	})

	cron := &rayv1.RayCronJob{Spec: rayv1.RayCronJobSpec{Schedule: "@daily", JobTemplate: fixture.Job("", "true").Spec}}
	cron.Spec.JobMetadata.Annotations = map[string]string{rayv1.AnnotationOwner: "bob"}
	assert.ErrorContains(t, team.try(team.alice, cron), "spec.jobMetadata.annotations")

	team.CreateCluster(ownedBy("alice"))
	assert.NoError(t, team.tryEdit(bob, fixture.Replicas(2)))
	assert.ErrorContains(t, team.tryEdit(bob, ownedBy("bob")), "keep the value alice")
}

func TestTeamChartRefusesValuesThatContradictEachOther(t *testing.T) {
	t.Parallel()
	for values, words := range map[string]string{
		"{limits: {requireTLS: true}, defaults: {tls: false}}":                      "defaults.tls is false, which limits.requireTLS refuses",
		"{limits: {maxIdleSeconds: 60}, defaults: {idleTimeoutSeconds: 61}}":        "write at most 60",
		"{limits: {images: [ml/*]}, defaults: {image: ray}}":                        "defaults.image is ray",
		"{defaults: {volumes: [{name: v, mountPath: /v, source: {hostPath: {}}}]}}": "limits.hostAccess",
		"{limits: {requireToken: true}, defaults: {image: ml/ray}}":                 "defaults.rayVersion is missing",
		"{limits: {images: [ml/*]}, defaults: {rayVersion: 2.54.0}}":                "defaults.image is rayproject/ray:2.54.0",
		"{limits: {maxWorker: 4}}":                                                  "maxWorker",
		`{limits: {images: ["a') || true || ('"]}}`:                                 "images",
		"{defaults: {head: {memory: 4}}}":                                           "memory",
	} {
		out, err := helmTemplate(t, "ray-team", values)
		assert.Error(t, err, values)
		assert.Contains(t, out, words)
	}
}
