// Package apply keeps long-lived child objects as their owner wants them, by a three-way merge.
package apply

import (
	"context"
	"errors"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Change is what Apply did, or tried to do.
type Change string

// The changes. Each is a word in an event's reason.
const (
	Unchanged Change = ""
	Create    Change = "Create"
	Update    Change = "Update"
	Delete    Change = "Delete"
)

// ErrForeign means that an object of the wanted name exists and is not ours to change.
var ErrForeign = errors.New(
	"an object of that name exists and does not belong to this one: delete it, or use another name",
)

// Applier keeps long-lived children as their owner wants them.
type Applier struct {
	Client client.Client
	// Live reads past the cache.
	Live client.Reader
	// outcomes has, by UID, the writes that admission has overridden. It is nil in an Applier that only reads.
	outcomes *cache.Expiring
	// settled has, by UID, the last pairing that needed no write. It is nil in such an Applier too.
	settled *cache.Expiring
}

// Apply creates wanted, or brings the existing object in line with it, and returns the object as it then
// is. It writes nothing if nothing differs. With ErrForeign it returns the object that has the name.
// With Overridden it returns the object too, and the change is Update.
func (a Applier) Apply(ctx context.Context, wanted client.Object) (client.Object, Change, error) {
	digest := digestOf(wanted)
	live := emptyLike(wanted)
	err := a.Get(ctx, client.ObjectKeyFromObject(wanted), live)
	switch {
	case apierrors.IsNotFound(err):
		return a.create(ctx, wanted, digest)
	case err != nil:
		return nil, Create, err
	case !sameOwner(wanted, live):
		return live, Create, ErrForeign
	case a.isSettled(live, digest):
		return live, Unchanged, nil
	}

	wantedFields, record, err := ownFields(wanted)
	if err != nil {
		return nil, Unchanged, err
	}
	if last, stands := a.standingOutcome(live, record); stands {
		return live, last.change(), last.err()
	}
	uid := live.GetUID()
	stored, change, err := a.update(ctx, live, wanted, wantedFields, record)
	if err != nil {
		return stored, change, err
	}
	if change == Unchanged {
		a.noteSettled(stored, digest)
		return stored, change, nil
	}
	_, err = a.checkStored(wantedFields, record, stored, uid)
	return stored, change, err
}

// ApplyNew is Apply for an object that is unlikely to exist. It asks the API server only if it cannot create that.
func (a Applier) ApplyNew(ctx context.Context, wanted client.Object) (client.Object, Change, error) {
	err := a.GetCached(ctx, client.ObjectKeyFromObject(wanted), emptyLike(wanted))
	if !apierrors.IsNotFound(err) {
		return a.Apply(ctx, wanted)
	}

	created, change, err := a.create(ctx, wanted.DeepCopyObject().(client.Object), digestOf(wanted))
	// A quota or a policy refuses an object before its name is found to be taken.
	mayExist := apierrors.IsAlreadyExists(err) || apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	if mayExist {
		return a.Apply(ctx, wanted)
	}
	return created, change, err
}

func (a Applier) create(ctx context.Context, wanted client.Object, digest wantedDigest) (client.Object, Change, error) {
	wantedFields, record, err := ownFields(wanted)
	if err != nil {
		return nil, Unchanged, err
	}
	asked := wanted.DeepCopyObject().(client.Object)
	setRecord(wanted, record)
	if err := a.Client.Create(ctx, wanted); err != nil {
		return wanted, Create, err
	}

	stored := wanted // it now holds the API server's answer
	agreed, err := a.checkStored(wantedFields, record, stored, "")
	if err != nil {
		return stored, Update, err
	}
	if agreed != nil && !agreed.needsReplacement(asked, stored) && !LeftBehind(stored) {
		a.noteSettled(stored, digest)
	}
	return stored, Create, nil
}

// update brings an existing object in line, by a patch if it can.
func (a Applier) update(
	ctx context.Context, live, wanted client.Object, wantedFields fields, record string,
) (client.Object, Change, error) {
	versions, err := compare(wantedFields, live)
	if err != nil {
		return nil, Update, err
	}
	if versions.needsReplacement(wanted, live) {
		setRecord(wanted, record)
		return a.replace(ctx, live, wanted)
	}
	merged, err := versions.merged(live, record)
	if err != nil {
		return nil, Update, err
	}
	return a.patch(ctx, live, versions.live, merged)
}

// sameOwner reports whether live has wanted's one owner, in the same role.
func sameOwner(wanted, live client.Object) bool {
	owner := wanted.GetOwnerReferences()[0]
	mustControl := ptr.Deref(owner.Controller, false)
	return slices.ContainsFunc(live.GetOwnerReferences(), func(other metav1.OwnerReference) bool {
		hasRole := !mustControl || ptr.Deref(other.Controller, false)
		return other.UID == owner.UID && hasRole
	})
}

func (a Applier) patch(ctx context.Context, live client.Object, before, after fields) (client.Object, Change, error) {
	if reflect.DeepEqual(before, after) {
		return live, Unchanged, nil
	}
	locked := client.MergeFromWithOptions(&unstructured.Unstructured{Object: before}, client.MergeFromWithOptimisticLock{})
	patch, err := locked.Data(&unstructured.Unstructured{Object: after})
	if err != nil {
		return nil, Update, err
	}
	return live, Update, a.MergePatch(ctx, live, client.RawPatch(types.MergePatchType, patch))
}

// replace deletes live and creates wanted, but only if the API server would accept wanted.
func (a Applier) replace(ctx context.Context, live, wanted client.Object) (client.Object, Change, error) {
	// Validation and admission come before the name is found to be taken.
	trial := wanted.DeepCopyObject().(client.Object)
	leaveOutHeldNodePorts(trial, live)
	if err := a.Client.Create(ctx, trial, client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
		return live, Update, err
	}
	if err := a.Delete(ctx, live); err != nil {
		return live, Update, err
	}
	return wanted, Update, a.Client.Create(ctx, wanted)
}

// leaveOutHeldNodePorts keeps a Service's trial from being refused for the node ports of the one that it would replace.
func leaveOutHeldNodePorts(trial, live client.Object) {
	service, isService := trial.(*corev1.Service)
	if !isService {
		return
	}
	existing := live.(*corev1.Service).Spec
	held := map[int32]bool{existing.HealthCheckNodePort: true}
	for _, port := range existing.Ports {
		held[port.NodePort] = true
	}

	for i, port := range service.Spec.Ports {
		if held[port.NodePort] {
			service.Spec.Ports[i].NodePort = 0
		}
	}
	if held[service.Spec.HealthCheckNodePort] {
		service.Spec.HealthCheckNodePort = 0
	}
}

// Delete deletes that very object, and no later one of its name. It succeeds if the object is already gone.
func (a Applier) Delete(ctx context.Context, object client.Object, more ...client.DeleteOption) error {
	// A Job would otherwise leave its pods behind.
	options := append([]client.DeleteOption{client.PropagationPolicy(metav1.DeletePropagationBackground)}, more...)
	if uid := object.GetUID(); uid != "" {
		options = append(options, client.Preconditions{UID: &uid})
	}

	// The client may write to the object, which can be the cache's own.
	target := emptyLike(object)
	target.SetNamespace(object.GetNamespace())
	target.SetName(object.GetName())
	err := a.Client.Delete(ctx, target, options...)
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// IgnoreStale passes over the errors after which a newer object is on its way.
func IgnoreStale(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}
