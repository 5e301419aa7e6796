package plugin

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/joboutput"
	"github.com/heliostat/heliostat/internal/plural"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (a *app) jobOutputCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "output NAME [DIR]",
		Short: "Download what a finished job wrote to $" + rayv1.EnvOutputDir,
		Long: "Download what a finished job wrote to $" + rayv1.EnvOutputDir + ".\n" +
			"The default for DIR is a directory named after the job. Files of the same name in it are replaced.",
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: a.completeJobs,
		RunE:              a.connected(a.downloadOutput),
	}
}

func (a *app) downloadOutput(ctx context.Context, args []string) error {
	named, err := parseJob(args[0])
	if err != nil {
		return err
	}
	dir := named.name
	if len(args) > 1 {
		dir = args[1]
	}

	if err := a.require(ctx, a.namespace(), named.need("get"), toReadSecret("")); err != nil {
		return err
	}
	job := &rayv1.RayJob{}
	err = a.client.Get(ctx, client.ObjectKey{Namespace: a.namespace(), Name: named.name}, job)
	if isGone(err) {
		return a.fetchOutputOfGone(ctx, named, dir, err)
	}
	if err != nil {
		return err
	}
	if err := checkHasOutput(job); err != nil {
		return err
	}
	if job.Status.EndTime == nil {
		wait := a.suggest(job.Namespace, "job wait", job.Name, "--output", "DIR")
		return fmt.Errorf("%s has not ended: wait for its output with `%s`", targetOf(job), wait)
	}
	return a.fetchOutput(ctx, job, dir)
}

func checkHasOutput(job *rayv1.RayJob) error {
	if job.Spec.Output == nil && job.Status.Output == nil {
		return fmt.Errorf("%s keeps no output: submit a job with --output, or with `output: {}` in its spec", targetOf(job))
	}
	return nil
}

// fetchOutput downloads the output of a job that Ray has ended.
func (a *app) fetchOutput(ctx context.Context, job *rayv1.RayJob, dir string) error {
	err := a.fetchKeptOutput(ctx, job, dir)
	if isGone(err) || errors.Is(err, codestore.ErrMissing) {
		return a.fetchOutputFromHistory(ctx, job, dir, err)
	}
	return err
}

// fetchKeptOutput waits until the operator has said where it keeps the output.
func (a *app) fetchKeptOutput(ctx context.Context, job *rayv1.RayJob, dir string) error {
	job = job.DeepCopy()
	if err := a.await(ctx, job, 0, func() progress { return progressOfOutput(job) }); err != nil {
		return err
	}

	output := job.Status.Output
	if output == nil {
		return fmt.Errorf("%s has no output: it never had a cluster, or spec.output was set after it started", targetOf(job))
	}
	switch output.State {
	case rayv1.OutputSaved:
		return a.fetchSavedOutput(ctx, job, dir)
	case rayv1.OutputOnCluster:
		return a.fetchLiveOutput(ctx, job, dir)
	case rayv1.OutputEmpty:
		a.say("The job wrote no file to $%s.", rayv1.EnvOutputDir)
		a.warnOfGaps(output)
		return nil
	case rayv1.OutputFetched:
		const format = "the output of %s was fetched from its cluster, which has gone since: %s"
		return goneError{fmt.Errorf(format, targetOf(job), output.Message)}
	}
	return goneError{fmt.Errorf("the output of %s is gone: %s", targetOf(job), output.Message)}
}

func progressOfOutput(job *rayv1.RayJob) progress {
	return progress{
		done: job.Status.EndTime != nil && !rayspec.OutputIsDue(&job.Status),
		why:  metav1.Condition{Reason: string(rayv1.OutputSaving), Message: "the operator is saving the job's output"},
	}
}

func (a *app) fetchSavedOutput(ctx context.Context, job *rayv1.RayJob, dir string) error {
	output := job.Status.Output
	files, err := a.openSavedOutput(ctx, job.Namespace, output.Package)
	if err != nil {
		return fmt.Errorf("the saved output of %s cannot be read: %w", targetOf(job), err)
	}

	into, err := a.unpackerFor(dir)
	if err != nil {
		return err
	}
	defer into.close()
	if err := into.unpackZip(files); err != nil {
		return fmt.Errorf("writing the output to %s: %w", dir, err)
	}

	into.sayOutputArrived()
	a.warnOfGaps(output)
	if output.KeptUntil != nil {
		a.markOutputFetched(ctx, job)
	}
	return nil
}

func (a *app) openSavedOutput(ctx context.Context, namespace, name string) ([]*zip.File, error) {
	digests := codestore.KeysIn(name)
	if len(digests) != 1 {
		return nil, errors.New("status.output.package names no stored package")
	}
	stored, err := a.storeIn(namespace).Open(ctx, digests[0])
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(stored)
	if err != nil {
		return nil, err
	}
	return joboutput.Open(data)
}

func (u *unpacker) sayOutputArrived() {
	u.say("The job's output is in %s (%s, %s)", u.root.Name(), plural.Count(len(u.written), "file"), sizeInWords(int(u.bytes)))
}

func (a *app) warnOfGaps(output *rayv1.JobOutputStatus) {
	if output.Message != "" {
		a.say("Warning: %s", output.Message)
	}
}

// markOutputFetched lets the deletions go ahead that wait for a client.
func (a *app) markOutputFetched(ctx context.Context, job *rayv1.RayJob) {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, rayv1.AnnotationOutputFetched, job.UID)
	if err := a.client.Patch(ctx, job.DeepCopy(), client.RawPatch(types.MergePatchType, patch)); client.IgnoreNotFound(err) != nil {
		a.say("Warning: the operator could not be told that the output is fetched, and may go on waiting for that: %v", err)
	}
}
