package integration

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	poolapply "github.com/heliostat/heliostat/pkg/client/applyconfiguration/heliostat/v1alpha1"
	rayapply "github.com/heliostat/heliostat/pkg/client/applyconfiguration/ray/v1"
	"github.com/heliostat/heliostat/pkg/client/clientset/versioned"
	"github.com/heliostat/heliostat/pkg/client/informers/externalversions"
	"github.com/heliostat/heliostat/test/fixture"
)

// kindClient is what the Go client has for every kind. T is the kind, L its list and C its apply configuration.
type kindClient[T, L, C any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
	UpdateStatus(context.Context, T, metav1.UpdateOptions) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
	Get(context.Context, string, metav1.GetOptions) (T, error)
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
	Patch(context.Context, string, types.PatchType, []byte, metav1.PatchOptions, ...string) (T, error)
	Apply(context.Context, C, metav1.ApplyOptions) (T, error)
	ApplyStatus(context.Context, C, metav1.ApplyOptions) (T, error)
}

type kindLister[T any] interface {
	Get(string) (T, error)
	List(labels.Selector) ([]T, error)
}

// goKind has all that the Go client's tests need of one kind, in one namespace.
type goKind[T client.Object, L runtime.Object, C any] struct {
	kind      string
	namespace string
	client    kindClient[T, L, C]
	lister    kindLister[T]
	informers externalversions.SharedInformerFactory
	example   T
	configure func(name, namespace string) C
	extract   func(T, string) (C, error)
	// observed points into the status.
	observed func(T) *int64
	// clusterPath leads to the RayClusterSpec.
	clusterPath []string
}

// goKindTests hides a goKind's type parameters.
type goKindTests interface {
	testEverydayCalls(*testing.T)
	testApply(*testing.T)
	testUndecodable(*testing.T)
}

func goKinds(clients versioned.Interface, namespace string) map[string]goKindTests {
	ray := clients.RayV1()
	newInformers := func() externalversions.SharedInformerFactory {
		return externalversions.NewSharedInformerFactoryWithOptions(clients, 0, externalversions.WithNamespace(namespace))
	}
	kinds := map[string]goKindTests{}

	informers := newInformers()
	kinds["clusters"] = goKind[*rayv1.RayCluster, *rayv1.RayClusterList, *rayapply.RayClusterApplyConfiguration]{
		kind:        rayv1.KindRayCluster,
		namespace:   namespace,
		client:      ray.RayClusters(namespace),
		lister:      informers.Ray().V1().RayClusters().Lister().RayClusters(namespace),
		informers:   informers,
		example:     fixture.Cluster(),
		configure:   rayapply.RayCluster,
		extract:     rayapply.ExtractRayCluster,
		observed:    func(cluster *rayv1.RayCluster) *int64 { return &cluster.Status.ObservedGeneration },
		clusterPath: []string{"spec"},
	}

	informers = newInformers()
	job := fixture.Job(rayv1.HTTPMode, "true")
	kinds["jobs"] = goKind[*rayv1.RayJob, *rayv1.RayJobList, *rayapply.RayJobApplyConfiguration]{
		kind:        rayv1.KindRayJob,
		namespace:   namespace,
		client:      ray.RayJobs(namespace),
		lister:      informers.Ray().V1().RayJobs().Lister().RayJobs(namespace),
		informers:   informers,
		example:     job,
		configure:   rayapply.RayJob,
		extract:     rayapply.ExtractRayJob,
		observed:    func(job *rayv1.RayJob) *int64 { return &job.Status.ObservedGeneration },
		clusterPath: []string{"spec", "rayClusterSpec"},
	}

	informers = newInformers()
	kinds["services"] = goKind[*rayv1.RayService, *rayv1.RayServiceList, *rayapply.RayServiceApplyConfiguration]{
		kind:        rayv1.KindRayService,
		namespace:   namespace,
		client:      ray.RayServices(namespace),
		lister:      informers.Ray().V1().RayServices().Lister().RayServices(namespace),
		informers:   informers,
		example:     fixture.Service(),
		configure:   rayapply.RayService,
		extract:     rayapply.ExtractRayService,
		observed:    func(service *rayv1.RayService) *int64 { return &service.Status.ObservedGeneration },
		clusterPath: []string{"spec", "rayClusterConfig"},
	}

	informers = newInformers()
	kinds["cron jobs"] = goKind[*rayv1.RayCronJob, *rayv1.RayCronJobList, *rayapply.RayCronJobApplyConfiguration]{
		kind:        rayv1.KindRayCronJob,
		namespace:   namespace,
		client:      ray.RayCronJobs(namespace),
		lister:      informers.Ray().V1().RayCronJobs().Lister().RayCronJobs(namespace),
		informers:   informers,
		example:     &rayv1.RayCronJob{Spec: rayv1.RayCronJobSpec{Schedule: "@daily", JobTemplate: job.Spec}},
		configure:   rayapply.RayCronJob,
		extract:     rayapply.ExtractRayCronJob,
		observed:    func(cron *rayv1.RayCronJob) *int64 { return &cron.Status.ObservedGeneration },
		clusterPath: []string{"spec", "jobTemplate", "rayClusterSpec"},
	}

	informers = newInformers()
	kinds["pools"] = goKind[*poolv1.RayClusterPool, *poolv1.RayClusterPoolList, *poolapply.RayClusterPoolApplyConfiguration]{
		kind:        poolv1.KindRayClusterPool,
		namespace:   namespace,
		client:      clients.HeliostatV1alpha1().RayClusterPools(namespace),
		lister:      informers.Heliostat().V1alpha1().RayClusterPools().Lister().RayClusterPools(namespace),
		informers:   informers,
		example:     fixture.Pool(1),
		configure:   poolapply.RayClusterPool,
		extract:     poolapply.ExtractRayClusterPool,
		observed:    func(pool *poolv1.RayClusterPool) *int64 { return &pool.Status.ObservedGeneration },
		clusterPath: []string{"spec", "rayClusterSpec"},
	}
	return kinds
}
