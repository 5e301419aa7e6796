package apiserver

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/rerun"
	"github.com/heliostat/heliostat/internal/teamdefaults"
	"github.com/heliostat/heliostat/internal/validate"
)

// original names the job that is run again.
type original struct {
	Name string `json:"name"`
	// UID keeps a namesake from being copied in its place.
	UID types.UID `json:"uid"`
}

// copyFrom fills the form in from a job. The fields that the job has no value for stay as they are.
func (s *formStart) copyFrom(request *http.Request, c *caller, from original) error {
	old, err := from.read(request, c)
	if err != nil {
		return err
	}
	job := rerun.Copy(old, "")
	warning, err := rerun.UndoAdmission(request.Context(), c, old, &job.Spec)
	if err != nil {
		return err
	}
	if warning != "" {
		s.Warnings = append(s.Warnings, warning)
	}

	s.Form = s.Form.filledFrom(job)
	s.Form.From = &original{Name: old.Name, UID: old.UID}
	if cluster := ownCluster(job); cluster != nil && len(cluster.WorkerGroupSpecs) > 0 {
		s.Group = cluster.WorkerGroupSpecs[0].GroupName
	}
	s.Kept, err = keptFields(job)
	return err
}

func (o original) read(request *http.Request, c *caller) (*rayv1.RayJob, error) {
	if err := checkNames(o.Name); err != nil {
		return nil, err
	}

	job := &rayv1.RayJob{}
	err := c.Get(request.Context(), client.ObjectKey{Namespace: request.PathValue("namespace"), Name: o.Name}, job)
	isNamesake := err == nil && o.UID != "" && o.UID != job.UID
	switch {
	case apierrors.IsNotFound(err) || isNamesake:
		return nil, badRequest("The job %s has been deleted, so it cannot be copied. Submit a new job.", o.Name)
	case err != nil:
		return nil, err
	case job.DecodeError != "":
		return nil, badRequest("The job %s cannot be read: %s", o.Name, job.DecodeError)
	case job.Spec.SubmissionMode == rayv1.InteractiveMode:
		return nil, badRequest("The job %s was sent from its submitter's machine, so its code is not stored. "+
			"Run kubectl ray job submit again.", o.Name)
	}
	return job, nil
}

// ownCluster is nil for a job on a shared cluster, or on a pool's.
func ownCluster(job *rayv1.RayJob) *rayv1.RayClusterSpec {
	if !rayspec.MakesCluster(&job.Spec) {
		return nil
	}
	return job.Spec.RayClusterSpec
}

func (f jobForm) filledFrom(job *rayv1.RayJob) jobForm {
	f.Name = job.Name
	f.Entrypoint = job.Spec.Entrypoint
	f.RuntimeEnvYAML = job.Spec.RuntimeEnvYAML
	f.Cluster = job.Spec.ClusterSelector[rayv1.LabelCluster]
	f.Pool = rayspec.PoolOf(&job.Spec)
	cluster := ownCluster(job)
	if cluster == nil {
		return f
	}

	head := rayspec.Head(cluster).RayContainer()
	f.Image = head.Image
	f.Head = sizeOf(head)
	f.Workers = 0
	if groups := rayspec.Workers(cluster); len(groups) > 0 {
		f.Workers = ptr.Deref(groups[0].Worker.Replicas, 0)
		f.Worker = sizeOf(groups[0].RayContainer())
	}
	return f
}

// editedCopy copies the original whole, and then changes what the user has changed in the form.
func (o original) editedCopy(
	request *http.Request, c *caller, body []byte, defaults *teamdefaults.Defaults,
) (*rayv1.RayJob, error) {
	old, err := o.read(request, c)
	if err != nil {
		return nil, err
	}
	job := rerun.Copy(old, "")
	if _, err := rerun.UndoAdmission(request.Context(), c, old, &job.Spec); err != nil {
		return nil, err
	}

	// The operator's settings are not known here, so a fault of a job that it took proves nothing.
	var excused validate.Findings
	if old.Status.JobDeploymentStatus != rayv1.JobValidationFailed {
		excused = validate.Job(job, config.Default())
	}
	if err := editJob(job, body, defaults); err != nil {
		return nil, err
	}
	faults := slices.DeleteFunc(validate.Job(job, config.Default()), func(fault validate.Finding) bool {
		return slices.Contains(excused, fault)
	})
	if len(faults) > 0 {
		return nil, badRequest("The copy would be invalid: %s", faults)
	}
	return job, keepStoredCode(request.Context(), c, job)
}

func editJob(job *rayv1.RayJob, body []byte, defaults *teamdefaults.Defaults) error {
	before := startingForm(defaults).filledFrom(job)
	f, err := before.overlaid(body)
	if err != nil {
		return err
	}
	if err := f.check(before); err != nil {
		return err
	}
	job.Name = f.Name
	job.Spec.Entrypoint = f.Entrypoint
	job.Spec.RuntimeEnvYAML = f.RuntimeEnvYAML

	switch {
	case f.clusterSelector() != nil:
		if ownCluster(job) != nil {
			delete(job.Labels, rayspec.KueueQueueLabel) // Kueue admits only a job that describes its cluster
		}
		job.Spec.RayClusterSpec = nil
		job.Spec.ClusterSelector = f.clusterSelector()
		return nil
	case ownCluster(job) == nil:
		job.Spec.ClusterSelector = nil
		_, err := f.addCluster(job, defaults)
		return err
	}
	return f.editCluster(job.Spec.RayClusterSpec, before, defaults)
}

func (f jobForm) editCluster(cluster *rayv1.RayClusterSpec, before jobForm, defaults *teamdefaults.Defaults) error {
	if f.Image != before.Image {
		replaceImage(cluster, before.Image, f.Image)
	}
	if err := resize(rayspec.Head(cluster).RayContainer(), "head", before.Head, f.Head); err != nil {
		return err
	}

	if len(cluster.WorkerGroupSpecs) > 0 {
		if f.Workers != before.Workers {
			setWorkers(&cluster.WorkerGroupSpecs[0], f.Workers)
		}
		return resize(rayspec.Workers(cluster)[0].RayContainer(), "worker", before.Worker, f.Worker)
	}
	if f.Workers == 0 {
		return nil
	}

	group, err := f.workerGroup()
	if err != nil {
		return err
	}
	cluster.WorkerGroupSpecs = []rayv1.WorkerGroupSpec{group}
	defaults.ApplyToGroup(cluster, 0)
	return nil
}

// replaceImage changes every container that has the old image, since a cluster's nodes must run one version of Ray.
func replaceImage(cluster *rayv1.RayClusterSpec, before, after string) {
	for _, group := range rayspec.Groups(cluster) {
		pod := &group.Template.Spec
		for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
			for i := range containers {
				if containers[i].Image == before {
					containers[i].Image = after
				}
			}
		}
	}
	cluster.RayVersion = cmp.Or(rayspec.StockImageVersion(after), cluster.RayVersion)
}

// setWorkers widens the group's bounds, which would otherwise overrule the count.
func setWorkers(group *rayv1.WorkerGroupSpec, count int32) {
	group.Replicas = new(count)
	if ptr.Deref(group.MinReplicas, 0) > count {
		group.MinReplicas = new(count)
	}
	if ptr.Deref(group.MaxReplicas, count) < count {
		group.MaxReplicas = new(count)
	}
}

// keepStoredCode keeps the job's code from being swept away before the job exists.
func keepStoredCode(ctx context.Context, c *caller, job *rayv1.RayJob) error {
	keys, err := rerun.StoredKeys(job)
	if err != nil {
		return err
	}
	err = codestore.Store{Reader: c, Writer: c, Namespace: job.Namespace}.Keep(ctx, keys...)
	if errors.Is(err, codestore.ErrMissing) {
		return badRequest("The job's stored code or variables are gone. Run kubectl ray job submit again.")
	}
	return err
}
