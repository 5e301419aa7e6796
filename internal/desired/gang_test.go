package desired

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestGangSizeCountsEveryContainer(t *testing.T) {
	members, total := builder(fixture.Replicas(2), fixture.Hosts(2)).gangSize()
	assert.Equal(t, int64(5), members)
	assert.Equal(t, "500m", total.Cpu().String())

	b := builder(fixture.Replicas(2), fixture.Autoscaler(""), fixture.History())
	b.Config.HeadSidecarContainers = []corev1.Container{
		{Name: "logs", Resources: corev1.ResourceRequirements{Limits: amounts("1", "1Gi")}},
	}
	members, total = b.gangSize()
	assert.Equal(t, int64(1), members)
	assert.Equal(t, "1650m", total.Cpu().String())
}

func TestYuniKornIsToldOfNoEmptyTaskGroup(t *testing.T) {
	b := builder(fixture.Label(rayv1.LabelGangScheduling, ""), fixture.Autoscaler(""))
	b.Config.BatchScheduler = config.YuniKorn

	pod := workerPod(b)
	assert.Equal(t, []string{"headgroup"}, taskGroupNames(t, pod.Annotations))
	assert.NotContains(t, pod.Annotations, yuniKornTaskGroup)
}

func taskGroupNames(t *testing.T, annotations map[string]string) []string {
	var groups []taskGroup
	require.NoError(t, json.Unmarshal([]byte(annotations[YuniKornTaskGroups]), &groups))
	var names []string
	for _, group := range groups {
		names = append(names, group.Name)
	}
	return names
}

func gangJob(scheduler string, mode rayv1.JobSubmissionMode) JobBuilder {
	j := JobBuilder{Job: fixture.Job(mode, "true"), Config: config.Default()}
	j.Config.BatchScheduler = scheduler
	j.Job.Labels = texts{rayv1.LabelGangScheduling: "true", kaiQueue: "q", yuniKornApplication: "a"}
	j.Job.Status.RayClusterName = "j-abcde"
	return j
}

func TestYuniKornHoldsRoomForTheSubmitter(t *testing.T) {
	j := gangJob(config.YuniKorn, rayv1.K8sJobMode)
	cluster := j.Cluster()
	head := headPod(Builder{Cluster: cluster, Config: j.Config})
	assert.Equal(t, []string{"headgroup", "small", "submittergroup"}, taskGroupNames(t, head.Annotations))
	assert.Contains(t, head.Annotations[YuniKornTaskGroups], `{"name":"submittergroup","minMember":1,"minResource":{"cpu":`)

	submitter := j.Submitter(cluster, rayspec.Posture{}).Spec.Template
	assert.Equal(t, "submittergroup", submitter.Annotations[yuniKornTaskGroup])
	assert.Equal(t, head.Annotations[YuniKornTaskGroups], submitter.Annotations[YuniKornTaskGroups])
	assert.Equal(t, "a", submitter.Labels["applicationId"])

	delete(cluster.Annotations, YuniKornTaskGroups)
	submitter = j.Submitter(cluster, rayspec.Posture{}).Spec.Template
	assert.NotContains(t, submitter.Annotations, yuniKornTaskGroup, "an earlier release held no room for it")

	j = gangJob(config.YuniKorn, rayv1.HTTPMode)
	head = headPod(Builder{Cluster: j.Cluster(), Config: j.Config})
	assert.Equal(t, []string{"headgroup", "small"}, taskGroupNames(t, head.Annotations))
}

func TestJobKeepsItsOwnTaskGroups(t *testing.T) {
	const own = `[{"name": "headgroup", "minMember": 1}]`
	j := gangJob(config.YuniKorn, rayv1.K8sJobMode)
	j.Job.Annotations = texts{YuniKornTaskGroups: own}
	assert.Equal(t, own, j.Cluster().Annotations[YuniKornTaskGroups])
}

func TestSubmitterIsNotHandedToKAI(t *testing.T) {
	j := gangJob(config.KAI, rayv1.K8sJobMode)
	submitter := j.Submitter(j.Cluster(), rayspec.Posture{}).Spec.Template
	assert.Empty(t, submitter.Spec.SchedulerName)
	assert.NotContains(t, submitter.Labels, kaiQueue)
}

func TestSchedulersWithoutObjects(t *testing.T) {
	b := builder(
		fixture.Label(rayv1.LabelGangScheduling, ""),
		fixture.Label("yunikorn.apache.org/app-id", "a"),
		fixture.Label(kaiQueue, "q"),
	)
	b.Config.BatchScheduler = config.YuniKorn
	pod := workerPod(b)
	assert.Equal(t, "yunikorn", pod.Spec.SchedulerName)
	assert.Equal(t, "a", pod.Labels["applicationId"])
	assert.Equal(t, "small", pod.Annotations["yunikorn.apache.org/task-group-name"])
	assert.JSONEq(t, `[
		{"name": "headgroup", "minMember": 1, "minResource": {"cpu": "100m", "memory": "512Mi"}},
		{"name": "small", "minMember": 1, "minResource": {"cpu": "100m", "memory": "512Mi"}}
	]`, pod.Annotations[YuniKornTaskGroups])

	b.Config.BatchScheduler = config.KAI
	pod = headPod(b)
	assert.Equal(t, "kai-scheduler", pod.Spec.SchedulerName)
	assert.Equal(t, "q", pod.Labels[kaiQueue])

	b.Cluster.Labels[rayv1.LabelBatchScheduler] = "none"
	assert.Empty(t, headPod(b).Spec.SchedulerName)
}
