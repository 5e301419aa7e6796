// Command go-client creates a RayJob in the namespace of your kubeconfig, and watches it to its end.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	watchtools "k8s.io/client-go/tools/watch"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/pkg/client/clientset/versioned"
	"github.com/heliostat/heliostat/pkg/client/decoding"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()

	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil)
	namespace, _, err := kubeconfig.Namespace()
	if err != nil {
		return err
	}
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return err
	}
	clients, err := versioned.NewForConfig(config)
	if err != nil {
		return err
	}

	jobs := clients.RayV1().RayJobs(namespace)
	job, err := jobs.Create(ctx, newJob(), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	fmt.Println("Created", job.Name)

	// The API server ends a watch now and then. Until starts it again where it left off.
	watchJob := func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", job.Name).String()
		return jobs.Watch(ctx, options)
	}
	_, err = watchtools.Until(ctx, job.ResourceVersion, &cache.ListWatch{WatchFuncWithContext: watchJob}, report)
	return err
}

// report prints an event, and says whether the job is complete. It returns an error if the job never will be.
func report(event watch.Event) (bool, error) {
	job, isJob := event.Object.(*rayv1.RayJob)
	if !isJob {
		return false, apierrors.FromObject(event.Object)
	}
	if event.Type == watch.Deleted {
		return false, fmt.Errorf("%s was deleted", job.Name)
	}
	if err := decoding.Check(job); err != nil {
		return false, err
	}

	stage := job.Status.JobDeploymentStatus
	fmt.Println(job.Name, stage, job.Status.JobStatus)
	if stage == rayv1.JobFailed || stage == rayv1.JobValidationFailed {
		return false, fmt.Errorf("%s failed: %s", job.Name, job.Status.Message)
	}
	return stage == rayv1.JobComplete, nil
}

// newJob gives a job that runs one task on a cluster of its own, which is deleted afterwards.
func newJob() *rayv1.RayJob {
	head := corev1.Container{
		Name:  "ray-head",
		Image: "rayproject/ray:2.54.0",
		Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("2"),
			corev1.ResourceMemory: resource.MustParse("4Gi"),
		}},
	}
	return &rayv1.RayJob{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "hello-"},
		Spec: rayv1.RayJobSpec{
			Entrypoint:               `python -c 'import ray; print("The answer is", ray.get(ray.remote(lambda: 6 * 7).remote()))'`,
			ShutdownAfterJobFinishes: true,
			RayClusterSpec: &rayv1.RayClusterSpec{
				RayVersion: "2.54.0",
				HeadGroupSpec: rayv1.HeadGroupSpec{
					Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{head}}},
				},
			},
		},
	}
}
