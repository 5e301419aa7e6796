package simulation

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
)

// object is never changed once it is stored.
type object = unstructured.Unstructured

// change has a nil before for a creation, and gone for a removal.
type change struct {
	before, after *object
	gone          bool
	at            time.Time
}

// store has the API server's rules for versions, conflicts, generations, status, finalizers and graceful deletion.
type store struct {
	mutex   sync.Mutex
	objects map[string]*object
	log     []change
	changed chan struct{}
	// check sees each change, with the store locked.
	check func(change)
}

func keyOf(kind, name string) string { return kind + "/" + name }

func resourceOf(kind string) schema.GroupResource { return schema.GroupResource{Resource: kind} }

func (s *store) commit(before, after *object, gone bool) *object {
	after.SetResourceVersion(strconv.Itoa(len(s.log) + 1))
	s.objects[keyOf(after.GetKind(), after.GetName())] = after
	if gone {
		delete(s.objects, keyOf(after.GetKind(), after.GetName()))
	}
	s.log = append(s.log, change{before, after, gone, time.Now()})
	s.check(s.log[len(s.log)-1])
	close(s.changed)
	s.changed = make(chan struct{})
	return after
}

// since gives the changes after a version, and a channel that closes at the next.
func (s *store) since(version int) ([]change, <-chan struct{}) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.log[version:], s.changed
}

// matching needs the store locked. An empty kind is any.
func (s *store) matching(kind string, selector labels.Selector) (found []*object) {
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		if o := s.objects[key]; (kind == "" || o.GetKind() == kind) && selector.Matches(labels.Set(o.GetLabels())) {
			found = append(found, o)
		}
	}
	return found
}

func (s *store) list(kind string, selector labels.Selector) (found []*object, version int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.matching(kind, selector), len(s.log)
}

func (s *store) get(kind, name string) (*object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if o := s.objects[keyOf(kind, name)]; o != nil {
		return o, nil
	}
	return nil, apierrors.NewNotFound(resourceOf(kind), name)
}

func (s *store) create(o *object, dryRun bool) (*object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.objects[keyOf(o.GetKind(), o.GetName())] != nil {
		return nil, apierrors.NewAlreadyExists(resourceOf(o.GetKind()), o.GetName())
	}
	o.SetUID(types.UID(fmt.Sprintf("%08d-uid", len(s.log))))
	o.SetCreationTimestamp(metav1.Now())
	o.SetGeneration(1)
	delete(o.Object, "status")
	if spec, _ := o.Object["spec"].(map[string]any); o.GetKind() == "Service" && spec["clusterIP"] == nil {
		spec["clusterIP"] = fmt.Sprintf("127.96.%d.%d", len(s.log)/250, len(s.log)%250)
	} else if o.GetKind() == "Pod" {
		o.Object["status"] = map[string]any{"phase": "Pending"}
	}
	if dryRun {
		return o, nil
	}
	return s.commit(nil, o, false), nil
}

// update applies a patch of that content type, or with none replaces the object.
func (s *store) update(kind, name string, status bool, patchType types.PatchType, body []byte) (*object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	before := s.objects[keyOf(kind, name)]
	if before == nil {
		return nil, apierrors.NewNotFound(resourceOf(kind), name)
	}
	text, err := json.Marshal(before.Object)
	switch patchType {
	case types.MergePatchType:
		body, err = jsonpatch.MergePatch(text, body)
	case types.JSONPatchType:
		var patch jsonpatch.Patch
		patch, err = jsonpatch.DecodePatch(body)
		if err == nil {
			body, err = patch.Apply(text)
		}
	}
	asked := &object{}
	if err != nil || kjson.Unmarshal(body, &asked.Object) != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprint("the body cannot be applied: ", err))
	}
	if asked.GetResourceVersion() != before.GetResourceVersion() || asked.GetUID() != before.GetUID() {
		return nil, apierrors.NewConflict(resourceOf(kind), name, fmt.Errorf("the object has been modified"))
	}
	after, statusFrom := asked, before
	if status {
		after, statusFrom = before.DeepCopy(), asked
	}
	after.Object["status"] = statusFrom.Object["status"]
	if after.Object["status"] == nil {
		delete(after.Object, "status")
	}
	after.SetGroupVersionKind(before.GroupVersionKind())
	if !reflect.DeepEqual(after.Object["spec"], before.Object["spec"]) {
		after.SetGeneration(before.GetGeneration() + 1)
	}
	if reflect.DeepEqual(before, after) {
		return before, nil
	}
	return s.commit(before, after, after.GetDeletionTimestamp() != nil && len(after.GetFinalizers()) == 0 && kind != "Pod"), nil
}

func (s *store) remove(kind, name string, options metav1.DeleteOptions) (*object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	before := s.objects[keyOf(kind, name)]
	if before == nil {
		return nil, apierrors.NewNotFound(resourceOf(kind), name)
	}
	required := ptr.Deref(options.Preconditions, metav1.Preconditions{})
	otherObject := required.UID != nil && *required.UID != before.GetUID()
	otherVersion := required.ResourceVersion != nil && *required.ResourceVersion != before.GetResourceVersion()
	if otherObject || otherVersion {
		return nil, apierrors.NewConflict(resourceOf(kind), name, fmt.Errorf("a precondition failed"))
	}
	after, graceful := before.DeepCopy(), kind == "Pod" && (options.GracePeriodSeconds == nil || *options.GracePeriodSeconds > 0)
	if !graceful && len(before.GetFinalizers()) == 0 {
		return s.commit(before, after, true), nil
	}
	if before.GetDeletionTimestamp() != nil {
		return before, nil
	}
	after.SetDeletionTimestamp(new(metav1.Now()))
	return s.commit(before, after, false), nil
}
