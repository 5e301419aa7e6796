// Package render lists the objects that a valid Ray object becomes, with no API server. It leaves out Secrets,
// whose contents are made when they are needed.
package render

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// suffix stands for the random end of a name.
const suffix = desired.PlaceholderSuffix

// Objects lists them. Each group is shown by one pod, whatever its number of replicas, and a pool by one cluster.
func Objects(object client.Object, cfg *config.Config) []client.Object {
	object = object.DeepCopyObject().(client.Object)
	object.SetUID(cmp.Or(object.GetUID(), "00000000-0000-0000-0000-000000000000"))
	switch object := object.(type) {
	case *rayv1.RayCluster:
		return cluster(object, cfg)
	case *rayv1.RayJob:
		return job(object, cfg)
	case *rayv1.RayService:
		return service(object, cfg)
	case *rayv1.RayCronJob:
		run := desired.CronRun(object, object.Name+"-"+suffix)
		return append([]client.Object{run}, Objects(run, cfg)...)
	case *poolv1.RayClusterPool:
		one := desired.PoolCluster(object, desired.ClusterName(object.Name, suffix))
		return append([]client.Object{one}, Objects(one, cfg)...)
	}
	return nil
}

func cluster(c *rayv1.RayCluster, cfg *config.Config) []client.Object {
	var objects []client.Object
	facts := children.OfNewCluster(c, cfg)
	for _, child := range children.List(facts) {
		if _, isSecret := child.Object.(*corev1.Secret); !isSecret {
			objects = append(objects, child.Object)
		}
	}
	for _, group := range rayspec.Groups(&c.Spec) {
		slot := desired.Slot{Suffix: suffix}
		if group.Hosts() > 1 {
			slot.ReplicaName = desired.ReplicaName(group.Name, suffix)
		}
		objects = append(objects, facts.Builder.Pod(group, slot))
	}
	return objects
}

func job(j *rayv1.RayJob, cfg *config.Config) []client.Object {
	if !rayspec.MakesCluster(&j.Spec) {
		return nil // its submitter is made from the cluster as that then is
	}
	j.Status = rayv1.RayJobStatus{
		RayClusterName: desired.ClusterName(j.Name, suffix),
		JobID:          cmp.Or(j.Spec.JobID, desired.SubmissionID(j.Name, suffix)),
	}
	b := desired.JobBuilder{Job: j, Config: cfg}
	own := b.Cluster()

	var objects []client.Object
	const ended = false
	if group := b.VolcanoGroup(own, ended); group != nil {
		objects = append(objects, group)
	}
	objects = append(objects, own)
	objects = append(objects, Objects(own, cfg)...)
	objects = append(objects, b.Service(own))
	if rayspec.SubmissionMode(&j.Spec) == rayv1.K8sJobMode {
		cluster := desired.Builder{Cluster: own, Config: cfg}
		j.Status.DashboardURL = cluster.DashboardAddress()
		objects = append(objects, b.Submitter(own, cluster.SpecPosture()))
	}
	return objects
}

func service(s *rayv1.RayService, cfg *config.Config) []client.Object {
	b := desired.ServiceBuilder{Service: s, Config: cfg}
	own := b.NewCluster(desired.ClusterName(s.Name, suffix))
	own.UID = s.UID

	objects := []client.Object{own}
	objects = append(objects, Objects(own, cfg)...)
	objects = append(objects, b.HeadService(own))
	if rayspec.ServiceUpgrade(&s.Spec, cfg) != rayv1.ServiceUpgradeIncremental {
		return append(objects, b.ServeService(own))
	}
	if gateway := b.Gateway(); gateway != nil {
		objects = append(objects, gateway)
	}
	return append(objects, b.ClusterServeService(own), b.Route(desired.Share{Cluster: own, Percent: 100}))
}
