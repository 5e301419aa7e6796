package desired

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// taskGroup describes a part of a gang to YuniKorn, which holds a placeholder for each member.
type taskGroup struct {
	Name         string              `json:"name"`
	MinMember    int                 `json:"minMember"`
	MinResource  corev1.ResourceList `json:"minResource"`
	NodeSelector map[string]string   `json:"nodeSelector,omitempty"`
	Tolerations  []corev1.Toleration `json:"tolerations,omitempty"`
	Affinity     *corev1.Affinity    `json:"affinity,omitempty"`
}

func newTaskGroup(name string, members int, pod *corev1.Pod) taskGroup {
	return taskGroup{
		Name:         name,
		MinMember:    members,
		MinResource:  PodRequests(pod),
		NodeSelector: pod.Spec.NodeSelector,
		Tolerations:  pod.Spec.Tolerations,
		Affinity:     pod.Spec.Affinity,
	}
}

// SizesTaskGroups reports whether the cluster is a gang of YuniKorn's that no annotation describes already.
func (b Builder) SizesTaskGroups() bool {
	return b.Scheduler() == config.YuniKorn && b.asksForGang() && b.Cluster.Annotations[YuniKornTaskGroups] == ""
}

// taskGroups leaves out a group without members, because YuniKorn would drop the whole gang for it.
func (b Builder) taskGroups() []taskGroup {
	var groups []taskGroup
	for _, group := range b.sizedGroups() {
		if members := b.gangMembers(group); members > 0 {
			groups = append(groups, newTaskGroup(group.Name, members, b.soloPod(group, Slot{})))
		}
	}
	return groups
}

func encodeTaskGroups(groups []taskGroup) string {
	text, _ := json.Marshal(groups) // it was decoded from JSON
	return string(text)
}

// joinTaskGroup describes the gang on a pod, and makes the pod a member if the gang has a task group of that name.
func (b Builder) joinTaskGroup(meta *metav1.ObjectMeta, name string) {
	if !b.asksForGang() {
		return
	}
	description := cmp.Or(b.Cluster.Annotations[YuniKornTaskGroups], encodeTaskGroups(b.taskGroups()))
	metav1.SetMetaDataAnnotation(meta, YuniKornTaskGroups, description)

	type namedGroup struct {
		Name string `json:"name"`
	}
	var groups []namedGroup
	_ = json.Unmarshal([]byte(description), &groups) // YuniKorn reports a description that it cannot read
	if slices.ContainsFunc(groups, func(group namedGroup) bool { return group.Name == name }) {
		meta.Annotations[yuniKornTaskGroup] = name
	}
}

// holdRoomForSubmitter describes the gang on a job's new cluster, with a task group for the submitter. The cluster's
// pods tell YuniKorn of the gang, and their builder does not know the job.
func (j JobBuilder) holdRoomForSubmitter(cluster *rayv1.RayCluster) {
	b := Builder{Cluster: cluster, Config: j.Config}
	if !b.SizesTaskGroups() || rayspec.SubmissionMode(&j.Job.Spec) != rayv1.K8sJobMode {
		return
	}

	b.Posture = b.SpecPosture()
	submitter := &corev1.Pod{Spec: j.Submitter(cluster, b.Posture).Spec.Template.Spec}
	groups := append(b.taskGroups(), newTaskGroup(submitterGroup, 1, submitter))
	cluster.Annotations[YuniKornTaskGroups] = encodeTaskGroups(groups)
}
