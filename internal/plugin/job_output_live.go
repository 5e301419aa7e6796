package plugin

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// An output that was not saved comes from the pods themselves. Ray's dashboard would give up on a file after 5 minutes.

// archiveOutput runs in a pod, and takes what the operator would: a link to a file as that file, and a link to a
// directory as an empty one.
const archiveOutput = `[ -d "$1" ] || exit 0; cd "$1" || exit 2
find . \( -xtype d -o -xtype f -readable \) -print0 | tar -chf - --hard-dereference --no-recursion --null -T - || [ $? = 1 ]`

// extensionMargin is how long before its cluster would go a download asks for more time.
const extensionMargin = time.Minute

func (a *app) fetchLiveOutput(ctx context.Context, job *rayv1.RayJob, dir string) error {
	output := job.Status.Output
	a.say("Fetching the output from the job's cluster, because %s", output.Message)
	pods, err := a.podsWithOutput(ctx, job)
	if err != nil {
		return err
	}
	if output.KeptUntil != nil {
		extension := time.AfterFunc(time.Until(output.KeptUntil.Time)-extensionMargin, func() { a.extendOutputKeep(ctx, job) })
		defer extension.Stop()
	}

	into, err := a.unpackerFor(dir)
	if err != nil {
		return err
	}
	defer into.close()
	if err := into.unpackOutputOf(ctx, pods, output.Directory); err != nil {
		return err
	}
	if len(into.written) == 0 {
		return goneError{fmt.Errorf("no pod of the job's cluster has a file in %s", output.Directory)}
	}

	into.sayOutputArrived()
	a.markOutputFetched(ctx, job)
	return nil
}

// podsWithOutput lists the running pods of a job's cluster, the head first.
func (a *app) podsWithOutput(ctx context.Context, job *rayv1.RayJob) ([]corev1.Pod, error) {
	name := target{kind: rayv1.KindRayCluster, name: job.Status.RayClusterName}
	if err := a.require(ctx, job.Namespace, name.need("get"), toListPods, toExec); err != nil {
		return nil, err
	}
	cluster := &rayv1.RayCluster{}
	if err := a.client.Get(ctx, clusterKeyOf(job), cluster); err != nil {
		return nil, err
	}

	heads, headsErr := a.podsOf(ctx, cluster, rayv1.NodeTypeHead)
	workers, workersErr := a.podsOf(ctx, cluster, rayv1.NodeTypeWorker)
	pods := slices.DeleteFunc(slices.Concat(heads, workers), func(pod corev1.Pod) bool { return !takesCommands(&pod) })
	return pods, errors.Join(headsErr, workersErr)
}

// unpackOutputOf goes on past a pod that fails, so that the user has all that can be had.
func (u *unpacker) unpackOutputOf(ctx context.Context, pods []corev1.Pod, dir string) error {
	script := podScript{text: archiveOutput, arguments: []string{dir}}
	read := func(archive io.Reader) error { return u.unpackTar(tar.NewReader(archive)) }

	var failures []error
	for i := range pods {
		if err := u.readScript(ctx, rayContainerOf(&pods[i]), script, read); err != nil {
			failures = append(failures, fmt.Errorf("the output on pod %s was not fetched whole: %w", pods[i].Name, err))
		}
	}
	return errors.Join(failures...)
}

// extendOutputKeep keeps a slow download's cluster for as long as a RayJob can.
func (a *app) extendOutputKeep(ctx context.Context, job *rayv1.RayJob) {
	patch := fmt.Appendf(nil, `{"spec":{"output":{"keepSeconds":%d}}}`, int(rayspec.LongestOutputKeep.Seconds()))
	if err := a.client.Patch(ctx, job.DeepCopy(), client.RawPatch(types.MergePatchType, patch)); err != nil && ctx.Err() == nil {
		a.say("Warning: the cluster may go before the download ends, because spec.output.keepSeconds could not be raised: %v", err)
	}
}
