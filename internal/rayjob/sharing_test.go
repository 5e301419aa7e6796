package rayjob

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

func selectsCluster(s *snapshot) {
	shared(s)
	s.job.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: s.cluster.Name}
}

func notReady(reason, message string) fixture.Edit {
	return func(c *rayv1.RayCluster) {
		c.Status.Conditions = []metav1.Condition{{Type: rayv1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: message}}
	}
}

func demandOf(job string) fixture.Edit {
	return func(c *rayv1.RayCluster) { c.Status.Demands = []rayv1.DemandStatus{{JobID: job}} }
}

func TestWhomAChangeOfAClusterWakes(t *testing.T) {
	jobs := map[string]edits{
		"ended":    {selectsCluster, complete},
		"failing":  {selectsCluster, stage(rayv1.JobRunning, rayv1.RayJobFailed)},
		"owner":    nil,
		"running":  {selectsCluster},
		"unheard":  {selectsCluster, longDown},
		"waitlist": {selectsCluster, initializing},
	}
	const always, all = "failing owner", "ended failing owner running unheard waitlist"
	for name, test := range map[string]struct {
		change fixture.Edit
		want   string
	}{
		"it is scaled":         {change: fixture.Replicas(7), want: always},
		"a worker is ready":    {change: notReady(reasons.Starting, "2 of 3"), want: always},
		"another job's demand": {change: demandOf("other"), want: always},
		"their own demand":     {change: demandOf("id"), want: "failing owner running unheard"},
		"a new cause":          {change: notReady("ImagePullBackOff", "no such image"), want: "failing owner unheard waitlist"},
		"a new head":           {change: func(c *rayv1.RayCluster) { c.Status.Head.PodIP = "127.0.0.3" }, want: all},
		"it is suspended":      {change: func(c *rayv1.RayCluster) { c.Status.State = rayv1.ClusterSuspended }, want: all},
		"it gets a token":      {change: fixture.Token, want: all},
		"it is deleted":        {change: func(c *rayv1.RayCluster) { c.DeletionTimestamp = hourAgo }, want: all},
	} {
		var woken []string
		for job, changes := range jobs {
			s := running(changes)
			notReady(reasons.Starting, "1 of 3")(s.cluster)
			after := s.cluster.DeepCopy()
			test.change(after)
			if changeOf(s.cluster, after).concerns(s.job) {
				woken = append(woken, job)
			}
		}
		slices.Sort(woken)
		assert.Equal(t, test.want, strings.Join(woken, " "), name)
	}
}

func TestWhichChangeOfASharedClusterIsWorthAWrite(t *testing.T) {
	for name, test := range map[string]struct {
		change  fixture.Edit
		canWait bool
	}{
		"its counts":           {change: func(c *rayv1.RayCluster) { c.Status.ReadyWorkerReplicas++ }, canWait: true},
		"another job's demand": {change: demandOf("other"), canWait: true},
		"the job's demand":     {change: demandOf("id")},
		"its state":            {change: func(c *rayv1.RayCluster) { c.Status.State = rayv1.ClusterSuspended }},
		"its dashboard":        {change: func(c *rayv1.RayCluster) { c.Status.DashboardURL = "https://ray.example.com" }},
	} {
		s := running(edits{selectsCluster})
		s.job.Status = *planJob(s).status
		test.change(s.cluster)
		assert.Equal(t, test.canWait, copyCanWait(s.job, planJob(s).status), name)

		says("SUCCEEDED")(s)
		assert.False(t, copyCanWait(s.job, planJob(s).status), name)
	}
}
