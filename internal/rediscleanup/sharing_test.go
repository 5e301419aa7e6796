package rediscleanup

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func neighbour(namespace, address string) rayv1.RayCluster {
	cluster := redisCluster("d")
	cluster.Namespace = namespace
	cluster.UID = "d"
	cluster.Spec.GcsFaultToleranceOptions.RedisAddress = address
	return *cluster
}

func deletedInTeam(neighbours ...rayv1.RayCluster) Facts {
	facts := justDeleted()
	facts.Builder.Cluster.Namespace = "team"
	facts.Neighbours = neighbours
	return facts
}

func TestOneRedisUnderAnotherName(t *testing.T) {
	for _, test := range []struct {
		namespace, address string
		want               Action
	}{
		{namespace: "team", address: "redis", want: Release},
		{namespace: "team", address: "redis://user:password@Redis:6379", want: Release},
		{namespace: "team", address: "redis.team:6379,other:6379", want: Release},
		{namespace: "team", address: "redis.team.svc.cluster.local.:6379", want: Release},
		{namespace: "team", address: "127.0.0.9:6379", want: Release},
		{namespace: "team", address: "$(HOST):6379", want: Release},
		{namespace: "team", address: "", want: Release},
		{namespace: "team", address: "redis:6380", want: StartJob},
		{namespace: "team", address: "other:6379", want: StartJob},
		{namespace: "team", address: "redis.other.svc:6379", want: StartJob},
		{namespace: "other", address: "redis.team.svc:6379", want: Release},
		{namespace: "other", address: "redis:6379", want: StartJob},
	} {
		decision := Decide(deletedInTeam(neighbour(test.namespace, test.address)))
		assert.Equal(t, test.want, decision.Action, "%s in %s", test.address, test.namespace)

		uncached := deletedInTeam()
		uncached.Listed = NewListing([]rayv1.RayCluster{neighbour(test.namespace, test.address)}, nil)
		assert.Equal(t, test.want, Decide(uncached).Action, "%s in %s, listed", test.address, test.namespace)
	}
}

func TestAnotherNamespacesClusterIsNotNamed(t *testing.T) {
	decision := Decide(deletedInTeam(neighbour("other", "redis.team")))
	assert.Equal(t, "a RayCluster in another namespace uses them too", decision.Why)
}

func TestADeletedNeighbourCountsOnlyIfItsPodsStay(t *testing.T) {
	other := neighbour("team", "redis")
	other.DeletionTimestamp = new(metav1.NewTime(now))
	assert.Equal(t, StartJob, Decide(deletedInTeam(other)).Action)

	other.Finalizers = []string{metav1.FinalizerOrphanDependents}
	assert.Equal(t, Release, Decide(deletedInTeam(other)).Action)
}

func TestHeadsThatUseTheKeys(t *testing.T) {
	type head = metav1.PartialObjectMetadata
	for name, test := range map[string]struct {
		edit func(*head)
		want Action
	}{
		"its cluster was edited": {edit: func(*head) {}, want: Release},
		"orphaned":               {edit: func(h *head) { h.OwnerReferences = nil }, want: Release},
		"made by KubeRay":        {edit: func(h *head) { delete(h.Annotations, rayv1.AnnotationGCSStore) }, want: Release},
		"its cluster is gone":    {edit: func(h *head) { h.OwnerReferences[0].UID = "gone" }, want: StartJob},
		"terminating":            {edit: func(h *head) { h.DeletionTimestamp = new(metav1.NewTime(now)) }, want: StartJob},
		"another Redis":          {edit: func(h *head) { h.Annotations[rayv1.AnnotationGCSStore] = "other" }, want: StartJob},
		"other keys":             {edit: func(h *head) { h.Annotations[rayv1.AnnotationStorageNamespace] = "other" }, want: StartJob},
	} {
		owner := neighbour("team", "other")
		facts := deletedInTeam(owner)
		heads := []head{{ObjectMeta: metav1.ObjectMeta{
			Name:            "d-head",
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(&owner, rayv1.GroupVersion.WithKind(rayv1.KindRayCluster))},
			Annotations: map[string]string{
				rayv1.AnnotationStorageNamespace: "keys",
				rayv1.AnnotationGCSStore:         facts.Builder.StoreID(),
			},
		}}}
		test.edit(&heads[0])
		facts.Listed = NewListing(facts.Neighbours, heads)
		assert.Equal(t, test.want, Decide(facts).Action, name)
	}
}

func TestAJobThatHasNotEndedIsStoppedAtTheRelease(t *testing.T) {
	facts := deletedInTeam()
	withJob(now, "")(&facts)
	assert.False(t, Decide(facts).StopJob)

	facts.Now = now.Add(time.Hour)
	assert.True(t, Decide(facts).StopJob)

	withJob(now, batchv1.JobFailed)(&facts)
	assert.False(t, Decide(facts).StopJob)
}
