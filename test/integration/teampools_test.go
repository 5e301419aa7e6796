package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/test/fixture"
)

func poolWithinLimits(size int32, edits ...fixture.Edit) *poolv1.RayClusterPool {
	pool := fixture.Pool(size, append([]fixture.Edit{fixture.TLS, fixture.Token}, edits...)...)
	pool.Spec.ShrinkAfterSeconds = new(int32(3600))
	return pool
}

func TestTeamLimitsCoverAllThatAPoolHolds(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard(strictLimits)
	autoscaler := fixture.Autoscaler(rayv1.AutoscalerV2)
	oneGPU := eachWorkerHas("nvidia.com/gpu", "1")
	shrinkingAfter := func(seconds *int32) *poolv1.RayClusterPool {
		pool := poolWithinLimits(0)
		pool.Spec.ShrinkAfterSeconds = seconds
		return pool
	}
	annotating := func(key string) *poolv1.RayClusterPool {
		pool := poolWithinLimits(1)
		pool.Spec.ClusterMetadata.Annotations = map[string]string{key: "bob"}
		return pool
	}
	ofBob := poolWithinLimits(1)
	ofBob.Annotations = map[string]string{rayv1.AnnotationOwner: "bob"}

	for _, c := range []struct {
		refusal string
		pool    *poolv1.RayClusterPool
	}{
		{"", poolWithinLimits(2, fixture.Replicas(2))},
		{"", poolWithinLimits(4, autoscaler, boundedBy(0, 4))},
		{"", poolWithinLimits(2, oneGPU)},
		{"", poolWithinLimits(9, autoscaler, fixture.Replicas(0), boundedBy(0, 2), oneGPU)},
		{"limits.maxWorkers: the pool would keep more than 4 workers warm", poolWithinLimits(3, fixture.Replicas(2))},
		{"more than 4 workers warm", poolWithinLimits(3, autoscaler, fixture.Replicas(0), boundedBy(2, 4))},
		{"limits.maxWorkers: the cluster can have 5 workers", poolWithinLimits(0, fixture.Replicas(5))},
		{"limits.maxGPUs: the pool would keep more than 2 GPUs warm", poolWithinLimits(3, oneGPU)},
		{"set shrinkAfterSeconds to at most 3600", shrinkingAfter(nil)},
		{"set shrinkAfterSeconds to at most 3600", shrinkingAfter(new(int32(3601)))},
		{"limits.images: the annotation ray.io/ippr", annotating("ray.io/ippr")},
		{"spec.clusterMetadata.annotations", annotating(rayv1.AnnotationOwner)},
		{"write alice", ofBob},
	} {
		team.assertVerdict(team.try(team.alice, c.pool), c.refusal, c.pool)
	}

	victor := clientOfUser(t, "victor")
	assert.NoError(t, victor.List(t.Context(), &poolv1.RayClusterPoolList{}, client.InNamespace(team.Namespace)))
	assert.True(t, apierrors.IsForbidden(team.try(victor, poolWithinLimits(1))))
}

func TestTeamLimitsLetAnOlderPoolShrinkButNotGrow(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	pool := fixture.Pool(6)
	team.Create(pool)
	team.onboard(strictLimits)
	edit := func(patch string) error {
		return team.alice.Patch(t.Context(), pool.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(patch)), client.DryRunAll)
	}
	scale := func(size int32) error {
		body := &autoscalingv1.Scale{ObjectMeta: team.Meta(pool.Name), Spec: autoscalingv1.ScaleSpec{Replicas: size}}
		return team.alice.SubResource("scale").Update(t.Context(), pool, client.WithSubResourceBody(body), client.DryRunAll)
	}

	assert.NoError(t, edit(`{"spec": {"size": 5}}`))
	assert.ErrorContains(t, edit(`{"spec": {"size": 7}}`), "limits.maxWorkers")
	team.Eventually(func(t *assert.CollectT) { assert.ErrorContains(t, scale(7), "raise the pool's spec.size") })
	assert.NoError(t, scale(5))
	assert.NoError(t, scale(0))
}

func TestTeamLimitsHoldForAPoolsJobs(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard(strictLimits)
	keeping := &rayv1.DeletionStrategy{
		OnSuccess: &rayv1.DeletionPolicy{Policy: new(rayv1.DeleteNone)},
		OnFailure: &rayv1.DeletionPolicy{Policy: new(rayv1.DeleteNone)},
	}

	for refusal, edit := range map[string]func(*rayv1.RayJobSpec){
		"":                          func(job *rayv1.RayJobSpec) { job.TTLSecondsAfterFinished = 3600 },
		"to at most 3600":           func(job *rayv1.RayJobSpec) { job.TTLSecondsAfterFinished = 3601 },
		"any deletionStrategy":      func(job *rayv1.RayJobSpec) { job.DeletionStrategy = keeping },
		"limits.maxDeadlineSeconds": func(job *rayv1.RayJobSpec) { job.ActiveDeadlineSeconds = nil },
	} {
		job := fixture.PooledJob("", "true")
		job.Spec.ActiveDeadlineSeconds = new(int32(7200))
		edit(&job.Spec)
		for _, object := range []client.Object{cronJobOf(job.DeepCopy()), job} {
			team.assertVerdict(team.try(team.alice, object), refusal, object)
		}
	}
}

func TestTeamPoliciesLetOnlyTheOperatorFillAPoolAndHandItsClustersOver(t *testing.T) {
	h := newHarness(t)
	team := onboardedTeam{helmRelease: helmRelease{Driver: h.Driver, chart: "ray-team", name: "team"}, alice: clientOfUser(t, "alice")}
	team.onboard(strictLimits)
	pool := poolWithinLimits(1)
	pool.Annotations = map[string]string{rayv1.AnnotationOwner: "alice"}
	pool.Namespace = team.Namespace
	require.NoError(t, team.alice.Create(t.Context(), pool))
	job := fixture.PooledJob(rayv1.HTTPMode, "true")
	job.Annotations = map[string]string{rayv1.AnnotationOwner: "bob"}
	job.Namespace = team.Namespace
	job.Spec.ActiveDeadlineSeconds = new(int32(7200))

	posing := fixture.Cluster(fixture.TLS, fixture.Token, fixture.InPool, fixture.Annotate(rayv1.AnnotationOwner, "alice"))
	assert.ErrorContains(t, team.try(team.alice, posing), "limits.maxIdleSeconds")

	h.startOperator()
	h.Name = h.AwaitIdleClusters(1)[0].Name
	assert.Equal(t, "alice", h.Cluster().Annotations[rayv1.AnnotationOwner])
	require.NoError(t, clientOfUser(t, "bob", "engineers").Create(t.Context(), job))
	h.awaitTake("j")
	assert.Equal(t, "bob", h.Cluster().Annotations[rayv1.AnnotationOwner])
}
