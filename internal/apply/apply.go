// Package apply keeps long-lived child objects as their owner wants them, by a three-way merge.
package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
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
var ErrForeign = errors.New("an object of that name exists and does not belong to this one: delete it, or use another name")

// Applier keeps long-lived children as their owner wants them.
type Applier struct {
	Client client.Client
	// Live reads past the cache.
	Live client.Reader
}

// Get reads from the cache, and on a miss from the API server: the cache may lag, and it lacks
// adopted objects that do not have our labels yet.
func (a Applier) Get(ctx context.Context, key client.ObjectKey, object client.Object) error {
	err := a.Client.Get(ctx, key, object)
	if apierrors.IsNotFound(err) {
		return a.Live.Get(ctx, key, object)
	}
	return err
}

// Find reads an object by a name that a user may have written. It is nil if there is none.
func Find[T any, Object interface {
	*T
	client.Object
}](ctx context.Context, get func(context.Context, client.ObjectKey, client.Object) error, namespace, name string) (*T, error) {
	if name == "" || strings.ContainsAny(name, "/%") {
		return nil, nil
	}
	object := new(T)
	if err := get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, Object(object)); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// GetCached is Get without the question to the API server.
func (a Applier) GetCached(ctx context.Context, key client.ObjectKey, object client.Object) error {
	return a.Client.Get(ctx, key, object)
}

// Apply creates wanted, or brings the existing object in line with it, and returns the object as it then
// is. It writes nothing if nothing differs. With ErrForeign it returns the namesake.
func (a Applier) Apply(ctx context.Context, wanted client.Object) (client.Object, Change, error) {
	wantedFields, record, err := ownFields(wanted)
	if err != nil {
		return nil, Unchanged, err
	}
	live := emptyLike(wanted)
	if err := a.Get(ctx, client.ObjectKeyFromObject(wanted), live); apierrors.IsNotFound(err) {
		return wanted, Create, a.Client.Create(ctx, withRecord(wanted, record))
	} else if err != nil {
		return nil, Create, err
	}
	if !sameOwner(wanted, live) {
		return live, Create, ErrForeign
	}

	var applied fields
	_ = kjson.Unmarshal([]byte(live.GetAnnotations()[rayv1.AnnotationApplied]), &applied) // absent on adopted objects
	before, err := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	if err != nil {
		return nil, Update, err
	}
	held := heldFields(live, applied, wantedFields, before)
	if service, ok := wanted.(*corev1.Service); ok {
		if !slices.Contains(held, "spec.type") && needsNewAddress(service, live.(*corev1.Service), applied) {
			return a.replace(ctx, live, withRecord(wanted, record))
		}
		delete(child(wantedFields, "spec"), "clusterIP")
		delete(child(applied, "spec"), "clusterIP")
	}
	for _, name := range held {
		unstructured.RemoveNestedField(wantedFields, pathOf(name)...)
		unstructured.RemoveNestedField(applied, pathOf(name)...)
	}
	if err := unstructured.SetNestedField(wantedFields, record, "metadata", "annotations", rayv1.AnnotationApplied); err != nil {
		return nil, Update, err
	}
	after := merge("", applied, wantedFields, before)
	annotations := child(child(after, "metadata"), "annotations")
	if delete(annotations, rayv1.AnnotationDrift); len(held) > 0 {
		annotations[rayv1.AnnotationDrift] = strings.Join(held, ",")
	}
	return a.patch(ctx, live, before, after)
}

// sameOwner reports whether live has wanted's one owner, in the same role.
func sameOwner(wanted, live client.Object) bool {
	owner := wanted.GetOwnerReferences()[0]
	return slices.ContainsFunc(live.GetOwnerReferences(), func(other metav1.OwnerReference) bool {
		return other.UID == owner.UID && (ptr.Deref(other.Controller, false) || !ptr.Deref(owner.Controller, false))
	})
}

func (a Applier) patch(ctx context.Context, live client.Object, before, after fields) (client.Object, Change, error) {
	if reflect.DeepEqual(before, after) {
		return live, Unchanged, nil
	}
	patch, err := client.MergeFromWithOptions(&unstructured.Unstructured{Object: before}, client.MergeFromWithOptimisticLock{}).
		Data(&unstructured.Unstructured{Object: after})
	if err != nil {
		return nil, Update, err
	}
	return live, Update, a.Client.Patch(ctx, live, client.RawPatch(types.MergePatchType, patch))
}

// needsNewAddress reports whether an edit asks for a cluster IP that the Service can only get by being
// made anew. An adopted Service keeps the address that it has wherever it can.
func needsNewAddress(wanted, live *corev1.Service, applied fields) bool {
	want, have := wanted.Spec.ClusterIP, live.Spec.ClusterIP
	if want == have || want == "" && have != corev1.ClusterIPNone {
		return false
	}
	before, _ := child(applied, "spec")["clusterIP"].(string)
	return applied != nil && before != want || wanted.Spec.Type != corev1.ServiceTypeClusterIP
}

// replace deletes live and creates wanted, but only if the API server would accept wanted.
func (a Applier) replace(ctx context.Context, live, wanted client.Object) (client.Object, Change, error) {
	// Validation and admission come before the name is found to be taken.
	trial := wanted.DeepCopyObject().(client.Object)
	if err := a.Client.Create(ctx, trial, client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
		return live, Update, err
	}
	if err := a.Delete(ctx, live); err != nil {
		return live, Update, err
	}
	return wanted, Update, a.Client.Create(ctx, wanted)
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

// ownFields gives the fields of an object that Apply keeps in step, and their record for AnnotationApplied.
func ownFields(object client.Object) (own fields, record string, err error) {
	if own, err = runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject()); err != nil {
		return nil, "", err
	}
	for _, key := range []string{"apiVersion", "kind", "status"} {
		delete(own, key)
	}
	maps.DeleteFunc(child(own, "metadata"), func(key string, _ any) bool { return key != "labels" && key != "annotations" })
	text, err := json.Marshal(own)
	return own, string(text), err
}

func withRecord(object client.Object, record string) client.Object {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	annotations[rayv1.AnnotationApplied] = record
	object.SetAnnotations(annotations)
	return object
}

// IgnoreStale passes over the errors after which a newer object is on its way.
func IgnoreStale(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// KindOf names an object's kind, which a typed object does not carry.
func KindOf(object client.Object) string {
	return cmp.Or(object.GetObjectKind().GroupVersionKind().Kind, reflect.TypeOf(object).Elem().Name())
}

func emptyLike(object client.Object) client.Object {
	empty := reflect.New(reflect.TypeOf(object).Elem()).Interface().(client.Object)
	empty.GetObjectKind().SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	return empty
}
