//go:build browser

package browser

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

// putPool creates a pool of size 2 and at most 3, with some counts and the reason of its Ready condition.
func (c *console) putPool(name, reason string, status poolv1.RayClusterPoolStatus) *poolv1.RayClusterPool {
	status.ObservedGeneration = 1
	status.Conditions = []metav1.Condition{{
		Type:               rayv1.ConditionReady,
		Status:             metav1.ConditionFalse,
		Reason:             reason,
		Message:            "the pool is " + reason,
		ObservedGeneration: 1,
		LastTransitionTime: metav1.Now(),
	}}
	pool := &poolv1.RayClusterPool{
		ObjectMeta: c.Meta(name),
		Spec: poolv1.RayClusterPoolSpec{
			Size:               2,
			MaxClusters:        new(int32(3)),
			ShrinkAfterSeconds: new(int32(1800)),
			RayClusterSpec:     fixture.Cluster().Spec,
		},
		Status: status,
	}
	c.put(pool)
	return pool
}

// waitingJob is a job that has waited for a pool since some time.
func waitingJob(pool, name string, since time.Time) *rayv1.RayJob {
	return &rayv1.RayJob{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{rayv1.AnnotationOwner: "bob"}},
		Spec:       rayv1.RayJobSpec{Entrypoint: "true", ClusterSelector: map[string]string{rayv1.LabelPool: pool}},
		Status: rayv1.RayJobStatus{
			ObservedGeneration:  1,
			JobDeploymentStatus: rayv1.JobInitializing,
			Pool:                &rayv1.JobPoolStatus{Name: pool, QueuedTime: metav1.NewMicroTime(since)},
			Conditions: []metav1.Condition{
				{Type: "Complete", Status: metav1.ConditionFalse, Reason: reasons.PoolFull, LastTransitionTime: metav1.Now()},
			},
		},
	}
}

func takeCluster(job *rayv1.RayJob, cluster string, warm bool) {
	job.Status.JobDeploymentStatus = rayv1.JobRunning
	job.Status.Conditions = nil
	job.Status.RayClusterName = cluster
	job.Status.Pool.TakenTime = new(metav1.Now())
	job.Status.Pool.Warm = warm
}

// inPool makes a cluster one of the pool "small", under the control of that pool or of the job that has taken it.
func inPool(controller metav1.Object, kind string) fixture.Edit {
	version := rayv1.GroupVersion
	if kind == poolv1.KindRayClusterPool {
		version = poolv1.GroupVersion
	}
	return func(cluster *rayv1.RayCluster) {
		cluster.Labels = map[string]string{rayv1.LabelPool: "small"}
		cluster.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(controller, version.WithKind(kind))}
	}
}

func TestAPoolsPageHasItsQueueAndItsClusters(t *testing.T) {
	c := newConsole(t)
	pool := c.putPool("small", reasons.Filling, poolv1.RayClusterPoolStatus{Starting: 1, Taken: 1, WaitingJobs: 2})
	c.putPool("stuck", "Unschedulable", poolv1.RayClusterPoolStatus{Starting: 2})

	// The older job comes first, although its retry has only just joined the queue.
	now := time.Now()
	first := waitingJob("small", "z-first", now)
	c.put(first)
	time.Sleep(time.Second) // a creation time has whole seconds
	c.put(waitingJob("small", "a-second", now.Add(-time.Minute)))
	c.put(waitingJob("stuck", "elsewhere", now))

	running := waitingJob("small", "running", now)
	takeCluster(running, "small-a", true)
	c.put(running)
	c.put(fixture.Cluster(fixture.Named("small-a"), isReady, inPool(running, rayv1.KindRayJob)))
	c.put(fixture.Cluster(fixture.Named("small-b"), inPool(pool, poolv1.KindRayClusterPool)))
	c.put(fixture.Cluster(fixture.Named("unrelated")))

	event := &eventsv1.Event{
		ObjectMeta:          c.Meta("made"),
		EventTime:           metav1.NowMicro(),
		ReportingController: "test",
		ReportingInstance:   "test",
		Action:              "Create",
		Reason:              "CreatedRayCluster",
		Type:                "Normal",
	}
	event.Regarding.APIVersion = poolv1.GroupVersion.String()
	event.Regarding.Namespace = c.Namespace
	event.Regarding.UID = pool.UID
	c.Create(event)

	tab := c.open("#/rayclusters")
	tab.Press("Pools", "nav")
	tab.Lists(listedNames, "small", "stuck")
	tab.Screenshot("pools")
	tab.Choose("state", "Needs attention")
	tab.Lists(listedNames, "stuck")

	tab.Press("stuck", "tbody")
	tab.Shows("the pool is Unschedulable", ".finding")

	tab.Open(c.page("rayclusterpools", "small"))
	tab.Shows(reasons.Filling, ".title")
	assert.Regexp(t, `Ready\s+0 of 2\s+Starting\s+1\s+Taken\s+1\s+Maximum\s+3\s+Waiting jobs\s+2`, tab.Text("dl"))
	tab.Shows("CreatedRayCluster", "tbody")
	tab.WholeScreenshot("pool")
	assert.Equal(t, []string{"z-first", "a-second"}, tab.Texts("td a"))
	tab.Lists(".branch a", "small-a", "small-b")
	tab.Shows("taken by RayJob running", ".branch")
	tab.Lists(".title button", "Delete")
	tab.Lists(".error")

	c.setStatus(first, func() { takeCluster(first, "small-b", false) })
	tab.Lacks("z-first", "td a")
	tab.Press("small-b", "h3")
	tab.Shows("small-b", "h1")
	tab.Press("small", "dl")

	tab.Shows("Waiting jobs", "h2")
	tab.Press("Delete", "main")
	tab.Shows("2 waiting jobs get none", "dialog")
	tab.Shows("2 jobs go on", "dialog")
	tab.Lists(runningNames, "running", "z-first")
	tab.Screenshot("pool-delete")
	tab.Press("Delete", "dialog")
	tab.Lists(listedNames, "stuck")
}

func TestAJobsPageSaysHowItStandsWithItsPool(t *testing.T) {
	c := newConsole(t)
	c.putPool("small", reasons.Filling, poolv1.RayClusterPoolStatus{})
	job := waitingJob("small", "train", time.Now())
	c.put(job)

	tab := c.open(c.page("rayjobs", "train"))
	tab.Shows(reasons.PoolFull, ".title")
	tab.Shows("small: waiting for", "dl")
	tab.Shows("waiting for a cluster from the pool small", ".note")
	tab.Lists(".title button", "Suspend", "Delete")
	tab.Screenshot("job-waiting-for-pool")

	c.setStatus(job, func() { takeCluster(job, "small-a", false) })
	tab.Shows("small: took a cluster that was still starting", "dl")
	c.setStatus(job, func() { takeCluster(job, "small-b", true) })
	tab.Shows("small: took a warm cluster", "dl")
	tab.Lists("dl a", "small", "small-b")

	c.setStatus(job, func() {
		job.Status.JobDeploymentStatus = rayv1.JobComplete
		job.Status.EndTime = new(metav1.Now())
	})
	tab.Lists("dl a", "small")
	tab.Press("Run again", "main")
	tab.Holds("#job-cluster", "pool/small")
	assert.Equal(t, job.Spec.ClusterSelector, c.submitAs(tab, "again").Spec.ClusterSelector)
}

func TestTheFormOffersPools(t *testing.T) {
	c := newConsole(t)
	pool := c.putPool("small", reasons.Filled, poolv1.RayClusterPoolStatus{Ready: 2})
	c.putPool("busy", reasons.AtMaximum, poolv1.RayClusterPoolStatus{Taken: 3})
	c.putPool("cold", reasons.Shrunk, poolv1.RayClusterPoolStatus{})
	c.put(fixture.Cluster(fixture.Named("small-a"), isReady, inPool(pool, poolv1.KindRayClusterPool)))
	c.put(fixture.Cluster(fixture.Named("small"), isReady))

	tab := c.openJobForm()
	tab.Lists("#job-cluster option:not(:first-child)",
		"One from the pool small (2 ready)", "One from the pool busy (full)", "One from the pool cold (none ready)", "small")
	tab.Choose("job-cluster", "One from the pool busy (full)")
	tab.Shows("This pool is at its maximum", "dialog")
	tab.Lacks("Image", "dialog")
	tab.Screenshot("form-pool")

	tab.Choose("job-cluster", "One from the pool small (2 ready)")
	tab.Fill("#job-entrypoint", "true")
	job := c.submitAs(tab, "quick")
	assert.Equal(t, map[string]string{rayv1.LabelPool: "small"}, job.Spec.ClusterSelector)
	assert.Nil(t, job.Spec.RayClusterSpec)
}

func TestPoolsAreHiddenWithoutTheirRightOrTheirCRD(t *testing.T) {
	c := newConsole(t)
	c.putPool("small", reasons.Filled, poolv1.RayClusterPoolStatus{Ready: 2})
	submitsWithoutPools := func(tab *Tab, name string) {
		openFormIn(tab)
		tab.Lists("#job-cluster option:not(:first-child)")
		tab.Fill("#job-entrypoint", "true")
		require.NotNil(t, c.submitAs(tab, name).Spec.RayClusterSpec)
		tab.Lists("nav a", "Clusters", "Jobs", "Services", "Cron jobs", "History")
		tab.Open("#/rayclusterpools")
	}

	tab := c.browse(c.serveShared() + "/#/rayjobs")
	onlyRay := rbacv1.PolicyRule{APIGroups: []string{rayv1.GroupVersion.Group}, Resources: []string{"*"}, Verbs: []string{"*"}}
	tab.SignIn(c.userWith("bob", onlyRay))
	submitsWithoutPools(tab, "no-right")
	tab.Shows("You may not list rayclusterpools.heliostat.ray.io in namespace "+c.Namespace, "main")

	c.intercept("GET /apis/heliostat.ray.io/v1alpha1/namespaces/"+c.Namespace+"/rayclusterpools",
		func(w http.ResponseWriter, request *http.Request, _ http.Handler) { http.NotFound(w, request) })
	tab.Press("Sign out", "header")
	tab.SignIn(c.user("alice"))
	tab.Press("Jobs", "nav")
	submitsWithoutPools(tab, "no-crd")
	tab.Shows("Kubernetes does not have the CRD rayclusterpools", "main")
}
