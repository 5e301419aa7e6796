package admission

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
)

const (
	// trustLasts is how long after a good dry run the same kind is created in a namespace without one.
	trustLasts = time.Minute
	// distrustLasts is how long after a change every creation of that kind in that namespace has a dry run.
	distrustLasts = 10 * time.Minute
	// undoTimeout bounds the deletion of a changed object, which goes ahead even if the operator is stopping.
	undoTimeout = 5 * time.Second
)

// Guard is a client whose writes fail if admission takes an object's Marks, and that paces the writes which
// admission refuses. It deletes an object that was created without its marks.
type Guard struct {
	client.Client
	live client.Reader
	// trusted says, by namespace and kind, whether admission has lately left the marks alone.
	trusted *cache.Expiring
	// refusals and creations are in pace.go.
	refusals  *cache.Expiring
	creations *cache.Expiring
}

// NewGuard wraps a client. live reads past its cache.
func NewGuard(inner client.Client, live client.Reader) *Guard {
	return &Guard{
		Client:    inner,
		live:      live,
		trusted:   cache.NewExpiring(),
		refusals:  cache.NewExpiring(),
		creations: cache.NewExpiring(),
	}
}

// objectID names an object, or with no name a kind in a namespace.
type objectID struct {
	kind      string
	namespace string
	name      string
}

func (g *Guard) idOf(object client.Object) objectID {
	kind, _ := g.GroupVersionKindFor(object) // the write itself reports a kind that is not known
	return objectID{kind: kind.Kind, namespace: object.GetNamespace(), name: object.GetName()}
}

func (id objectID) wholeKind() objectID { return objectID{kind: id.kind, namespace: id.namespace} }

// Create leaves an object with no UID if it fails.
func (g *Guard) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	id := g.idOf(object)
	if len(new(client.CreateOptions).ApplyOptions(options).DryRun) > 0 {
		return g.checked(id, MarksOf(object), object, func() error { return g.Client.Create(ctx, object, options...) })
	}
	// Each pod has a new name, so the RayCluster controller paces them by group.
	if _, isPod := object.(*corev1.Pod); isPod {
		return g.create(ctx, id, object, options)
	}

	if err := g.holdBackIfDeletedAtOnce(id, object); err != nil {
		return err
	}
	err := g.paced(id, contentOf(object), func() error { return g.create(ctx, id, object, options) })
	if err == nil {
		g.noteCreation(id, object)
	}
	return err
}

func (g *Guard) create(ctx context.Context, id objectID, object client.Object, options []client.CreateOption) error {
	marks := MarksOf(object)
	if g.needsDryRun(id, object) {
		trial := copyOf(object)
		dryRun := append(slices.Clone(options), client.DryRunAll)
		if err := g.checked(id, marks, trial, func() error { return g.Client.Create(ctx, trial, dryRun...) }); err != nil {
			return err
		}
		if _, known := g.trusted.Get(id.wholeKind()); !known {
			g.trusted.Set(id.wholeKind(), true, trustLasts)
		}
	}

	if err := g.Client.Create(ctx, object, options...); err != nil {
		return err
	}
	changeErr := g.check(id, marks, object)
	if changeErr == nil {
		return nil
	}
	undoErr := g.undo(ctx, object)
	object.SetUID("")
	if undoErr != nil {
		// The text alone is kept, so that the caller takes the creation to be in doubt.
		return fmt.Errorf("%s, and delete %s %s, which the operator could not: %s",
			changeErr.Error(), id.kind, id.name, undoErr.Error())
	}
	return changeErr
}

// needsDryRun is true where admission is known to change marks. It is also true now and then for the kinds that
// would start a job in the moment before they are deleted, and for ConfigMaps, which the operator may not delete.
func (g *Guard) needsDryRun(id objectID, object client.Object) bool {
	trusted, known := g.trusted.Get(id.wholeKind())
	if known {
		return !trusted.(bool)
	}
	switch object := object.(type) {
	case *rayv1.RayCluster, *rayv1.RayJob, *batchv1.Job, *corev1.ConfigMap:
		return true
	case *corev1.Pod:
		return slices.ContainsFunc(object.Spec.Containers, isSubmitter)
	}
	return false
}

func isSubmitter(container corev1.Container) bool {
	return container.Name == desired.SubmitterContainerName
}

// checked makes a write that leaves the API server's answer in answer, and checks that.
func (g *Guard) checked(id objectID, marks Marks, answer client.Object, write func() error) error {
	if err := write(); err != nil {
		return err
	}
	return g.check(id, marks, answer)
}

func (g *Guard) check(id objectID, marks Marks, answer client.Object) error {
	changed := marks.ChangedIn(answer)
	if answer.GetName() != id.name {
		changed = append(changed, "metadata.name")
	}
	if len(changed) == 0 {
		return nil
	}
	g.trusted.Set(id.wholeKind(), false, distrustLasts)
	return ChangedError(id.kind, changed)
}

// undo deletes an object that has just been created. Nothing would find it later, so it tries more than once.
func (g *Guard) undo(ctx context.Context, object client.Object) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()

	mayPass := func(err error) bool { return !apierrors.IsForbidden(err) }
	return retry.OnError(retry.DefaultBackoff, mayPass, func() error {
		err := g.Client.Delete(ctx, copyOf(object),
			client.Preconditions{UID: new(object.GetUID())},
			client.PropagationPolicy(metav1.DeletePropagationBackground),
			client.GracePeriodSeconds(1),
		)
		return client.IgnoreNotFound(err)
	})
}

func copyOf(object client.Object) client.Object { return object.DeepCopyObject().(client.Object) }
