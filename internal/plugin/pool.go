package plugin

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/plural"
	"github.com/heliostat/heliostat/internal/rayspec"
)

var errNoPoolCRD = errors.New("there are no pools here, since the CRD of RayClusterPool is not installed: " + upgradeTheOperator)

func lacksPoolCRD(err error) bool {
	unknown, ok := errors.AsType[*meta.NoKindMatchError](err)
	return ok && unknown.GroupKind.Group == poolv1.GroupVersion.Group
}

// findPool fails if a new job would wait for a pool that is not there. It gives nil for a job that uses no pool, and
// for a pool that the user may not read, who can still submit to it.
func (a *app) findPool(ctx context.Context, job *rayv1.RayJob) (*poolv1.RayClusterPool, error) {
	name := rayspec.PoolOf(&job.Spec)
	if name == "" {
		return nil, nil
	}

	pool := &poolv1.RayClusterPool{}
	err := a.client.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: name}, pool)
	switch {
	case apierrors.IsForbidden(err):
		return nil, nil
	case meta.IsNoMatchError(err):
		return nil, errNoPoolCRD
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("there is no pool %s in namespace %s: choose one from `%s`, or create it with `%s`",
			name, job.Namespace, a.suggest(job.Namespace, "get pools"), a.suggest(job.Namespace, "create pool", name))
	case err != nil:
		return nil, err
	case pool.DeletionTimestamp != nil:
		return nil, fmt.Errorf("%s is being deleted: choose another from `%s`", targetOf(pool), a.suggest(job.Namespace, "get pools"))
	}
	return pool, nil
}

// checkNoneIsAPool is for `suspend` and `resume`.
func (a *app) checkNoneIsAPool(objects []client.Object) error {
	for _, object := range objects {
		if pool, isPool := object.(*poolv1.RayClusterPool); isPool {
			resize := a.suggest(pool.Namespace, "scale pool", pool.Name, "--"+sizeFlag, "0")
			return fmt.Errorf("a pool cannot be suspended or resumed: change its size, as in `%s`", resize)
		}
	}
	return nil
}

// warnOfWaitingJobs is for objects that are about to be deleted.
func (a *app) warnOfWaitingJobs(objects []client.Object) {
	for _, object := range objects {
		if pool, isPool := object.(*poolv1.RayClusterPool); isPool && pool.Status.WaitingJobs > 0 {
			a.say("Warning: %s has %s waiting, which will get no cluster until there is such a pool again",
				targetOf(pool), plural.Count(pool.Status.WaitingJobs, "job"))
		}
	}
}
