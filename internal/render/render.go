// Package render lists the objects that a valid Ray object becomes, with no API server. It leaves out Secrets,
// whose contents are made when they are needed.
package render

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// suffix stands for the random end of a name.
const suffix = "xxxxx"

// Objects lists them. Each group is shown by one pod, whatever its number of replicas.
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
	}
	return nil
}

func cluster(c *rayv1.RayCluster, cfg *config.Config) []client.Object {
	b := desired.Builder{Cluster: c, Config: cfg}
	b.Posture = b.WantedPosture(b.HeadService(), false)
	objects := []client.Object{b.HeadService()}
	if name := b.Posture.HeadService; name != "" && name != b.HeadServiceName() {
		objects = append(objects, b.HeadNamingService())
	}
	for _, service := range []*corev1.Service{b.WorkerService(), b.ServeService()} {
		objects = present(objects, service)
	}
	if rayspec.Autoscaling(&c.Spec) {
		if b.AutoscalerAccount() == b.ServiceAccount().Name {
			objects = append(objects, b.ServiceAccount())
		}
		objects = append(objects, b.AutoscalerRole(), b.AutoscalerRoleBinding([]string{b.AutoscalerAccount()}))
	}
	if rayspec.IngressEnabled(&c.Spec) && rayspec.IngressOptions(&c.Spec).Gateway != nil {
		objects = append(objects, b.HTTPRoute())
	} else if rayspec.IngressEnabled(&c.Spec) {
		objects = append(objects, b.Ingress())
	}
	if rayspec.UsesRocksDB(&c.Spec) {
		objects = present(objects, b.Claim())
	}
	for _, gang := range b.Gang() {
		objects = append(objects, gang)
	}
	for _, group := range rayspec.Groups(&c.Spec) {
		if c.Spec.NetworkPolicy != nil {
			objects = append(objects, b.NetworkPolicy(group, nil))
		}
		slot := desired.Slot{Suffix: suffix}
		if group.Hosts() > 1 {
			slot.ReplicaName = desired.ReplicaName(group.Name, suffix)
		}
		objects = append(present(objects, b.DisruptionBudget(group)), b.Pod(group, slot))
	}
	return objects
}

func job(j *rayv1.RayJob, cfg *config.Config) (objects []client.Object) {
	if rayspec.SharesCluster(&j.Spec) {
		return nil // its submitter is made from the cluster as that then is
	}
	j.Status = rayv1.RayJobStatus{RayClusterName: j.Name + "-" + suffix, JobID: cmp.Or(j.Spec.JobID, j.Name+"-"+suffix)}
	b := desired.JobBuilder{Job: j, Config: cfg}
	own := b.Cluster()
	objects = append(present(objects, b.VolcanoGroup(own, false)), own)
	objects = append(append(objects, Objects(own, cfg)...), b.Service(own))
	if rayspec.SubmissionMode(&j.Spec) == rayv1.K8sJobMode {
		cluster := desired.Builder{Cluster: own, Config: cfg}
		j.Status.DashboardURL = cluster.DashboardAddress()
		objects = append(objects, b.Submitter(own, cluster.WantedPosture(nil, false)))
	}
	return objects
}

func service(s *rayv1.RayService, cfg *config.Config) []client.Object {
	b := desired.ServiceBuilder{Service: s, Config: cfg}
	own := b.Cluster(s.Name + "-" + suffix)
	serveConfig, _ := rayspec.ServeConfig(&s.Spec)
	own.UID, own.Annotations[rayv1.AnnotationProxyLocation] = s.UID, rayspec.ProxyLocation(serveConfig)
	objects := append(append([]client.Object{own}, Objects(own, cfg)...), b.HeadService(own))
	if rayspec.ServiceUpgrade(&s.Spec, cfg) != rayv1.ServiceUpgradeIncremental {
		return append(objects, b.ServeService(own))
	}
	return append(present(objects, b.Gateway()), b.ClusterServeService(own), b.Route(desired.Share{Cluster: own, Percent: 100}))
}

// present appends an object unless it is nil.
func present[T any, Object interface {
	*T
	client.Object
}](objects []client.Object, object Object) []client.Object {
	if object == nil {
		return objects
	}
	return append(objects, object)
}
