package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
)

// maxRerunStem leaves room for a suffix in a job's name, which has at most 47 characters.
const maxRerunStem = 41

// generatedSuffix ends a name that the plugin or a cron job made. A random one has no vowels.
var generatedSuffix = regexp.MustCompile(`-([bcdfghjklmnpqrstvwxz2456789]{5}|\d{8,})$`)

// notInherited starts each key of a label or an annotation that ties a job to its maker, or to one run.
// A GitOps tool would prune a copy that had its keys.
var notInherited = []string{
	rayv1.LabelCronJob, rayv1.AnnotationScheduledTime, rayv1.AnnotationLogWanted, rayv1.AnnotationOutputFetched,
	corev1.LastAppliedConfigAnnotation,
	"argocd.argoproj.io/", "kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "meta.helm.sh/",
}

// rerun is one `job rerun`.
type rerun struct {
	*app
	name   string
	noWait bool
}

func (a *app) jobRerunCommand() *cobra.Command {
	r := &rerun{app: a}
	command := &cobra.Command{
		Use:               "rerun NAME",
		Short:             "Run a job again, as a new job with the same spec and code",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeJobs,
		RunE:              a.onJob(r.run, "create"),
	}
	command.Flags().StringVar(&r.name, "name", "", "The new RayJob's name. The default is made from the old one.")
	command.Flags().BoolVar(&r.noWait, "no-wait", false, "Return once the RayJob is created.")
	a.output.bind(command.Flags())
	return command
}

func (r *rerun) run(ctx context.Context, old *rayv1.RayJob) error {
	if old.DecodeError != "" {
		return fmt.Errorf("%s cannot be read: %s", targetOf(old), old.DecodeError)
	}
	if old.Spec.SubmissionMode == rayv1.InteractiveMode {
		return fmt.Errorf("%s cannot be rerun: it was sent from its submitter's machine, so its code is not stored. "+
			"Run `kubectl ray job submit` again", targetOf(old))
	}

	job := copyForRerun(old, r.name)
	r.output.turnOn(&job.Spec)
	if err := r.undoAdmission(ctx, old, &job.Spec); err != nil {
		return err
	}
	if err := r.validate(job); err != nil {
		return err
	}
	if err := r.checkWhatItNames(ctx, job); err != nil {
		return err
	}

	if staysForEver(&job.Spec) {
		r.say("Warning: the job's cluster will stay until you run `%s`", r.suggestDelete(job))
	}
	if r.noWait {
		return r.createDetached(ctx, job)
	}
	if err := r.prepareForOutput(ctx, job); err != nil {
		return err
	}
	return r.createAndFollow(ctx, job)
}

func copyForRerun(old *rayv1.RayJob, name string) *rayv1.RayJob {
	stem := generatedSuffix.ReplaceAllString(old.Name, "")
	stem = strings.TrimRight(stem[:min(len(stem), maxRerunStem)], "-")

	job := &rayv1.RayJob{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   old.Namespace,
			Name:        cmp.Or(name, stem+"-"+randomSuffix()),
			Labels:      inherited(old.Labels),
			Annotations: inherited(old.Annotations),
		},
		Spec: *old.Spec.DeepCopy(),
	}
	job.Spec.Stop = false
	job.Spec.Suspend = false
	if job.Spec.JobID != "" {
		job.Spec.JobID = newRayJobID(job)
	}
	return job
}

func inherited(marks map[string]string) map[string]string {
	marks = maps.Clone(marks)
	maps.DeleteFunc(marks, func(key, _ string) bool {
		tied := slices.ContainsFunc(notInherited, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
		return tied || slices.Contains(kueuesOwnKeys, key)
	})
	return marks
}

// checkWhatItNames fails if the job's code or its shared cluster has gone. It keeps the code from being deleted now.
func (r *rerun) checkWhatItNames(ctx context.Context, job *rayv1.RayJob) error {
	if name := job.Spec.ClusterSelector[rayv1.LabelCluster]; name != "" {
		if _, err := r.clusterOf(ctx, name); err != nil {
			return fmt.Errorf("the job ran on the cluster %s: %w", name, err)
		}
	}

	spec, err := json.Marshal(job.Spec)
	if err != nil {
		return err
	}
	keys := codestore.KeysIn(string(spec))
	if len(keys) == 0 {
		return nil
	}
	if err := r.require(ctx, job.Namespace, toReadSecret("")); err != nil {
		return err
	}
	err = r.storeIn(job.Namespace).Keep(ctx, keys...)
	if errors.Is(err, codestore.ErrMissing) {
		return fmt.Errorf("the job's code or variables are gone (%w): run `kubectl ray job submit` again", err)
	}
	return err
}
