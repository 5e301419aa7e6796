package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

const anyKind = ""

// change has a nil before for a creation, and gone for a removal.
type change struct {
	before, after *object
	gone          bool
	version       int
	at            time.Time
}

// shelf holds the objects of one kind, or of any.
type shelf struct {
	// objects are in the order of their creation.
	objects []*object
	log     []change
	// changed is closed at the next change.
	changed chan struct{}
}

// store has the API server's rules for versions, conflicts, generations, status, finalizers and graceful deletion.
type store struct {
	mutex   sync.Mutex
	shelves map[string]*shelf
	version int
	// check sees each change, with the store locked.
	check func(change)
	// unlocked is a kind whose writes succeed whatever resource version they ask for.
	unlocked string
}

func newStore(check func(change)) *store { return &store{shelves: map[string]*shelf{}, check: check} }

func resourceOf(kind string) schema.GroupResource { return schema.GroupResource{Resource: kind} }

// shelf needs the store locked, as do find, matching and commit.
func (s *store) shelf(kind string) *shelf {
	if s.shelves[kind] == nil {
		s.shelves[kind] = &shelf{changed: make(chan struct{})}
	}
	return s.shelves[kind]
}

func (s *store) find(kind, name string) *object {
	for _, o := range s.shelf(kind).objects {
		if o.GetName() == name {
			return o
		}
	}
	return nil
}

func (s *store) matching(kind string, selector labels.Selector) []*object {
	var found []*object
	for _, o := range s.shelf(kind).objects {
		if selector.Matches(o.labels()) {
			found = append(found, o)
		}
	}
	return found
}

func (s *store) commit(c change) *object {
	s.version++
	c.version = s.version
	c.at = time.Now()
	c.after.SetResourceVersion(strconv.Itoa(s.version))

	s.shelf(anyKind).take(c)
	s.shelf(c.after.GetKind()).take(c)
	s.check(c)
	return c.after
}

func (s *shelf) take(c change) {
	place := slices.Index(s.objects, c.before)
	switch {
	case c.before == nil:
		s.objects = append(s.objects, c.after)
	case c.gone:
		s.objects = slices.Delete(s.objects, place, place+1)
	default:
		s.objects[place] = c.after
	}
	s.log = append(s.log, c)
	close(s.changed)
	s.changed = make(chan struct{})
}

// since gives a kind's changes after a version, and a channel that closes at the next.
func (s *store) since(kind string, version int) ([]change, <-chan struct{}) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	shelf := s.shelf(kind)
	first, _ := slices.BinarySearchFunc(shelf.log, version+1, func(c change, version int) int { return c.version - version })
	return shelf.log[first:], shelf.changed
}

func (s *store) list(kind string, selector labels.Selector) (found []*object, version int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.matching(kind, selector), s.version
}

func (s *store) all(kind string) []*object {
	found, _ := s.list(kind, labels.Everything())
	return found
}

// each gives the objects of a kind as they are now. They are shared: do not change them.
func each[T any](s *store, kind string) []*T {
	var all []*T
	for _, o := range s.all(kind) {
		all = append(all, typed[T](o))
	}
	return all
}

// one is like each for the object of that name. It is nil if there is none.
func one[T any](s *store, kind, name string) *T {
	if o, err := s.get(kind, name); err == nil {
		return typed[T](o)
	}
	return nil
}

func (s *store) get(kind, name string) (*object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if o := s.find(kind, name); o != nil {
		return o, nil
	}
	return nil, apierrors.NewNotFound(resourceOf(kind), name)
}

func (s *store) create(o *object, options metav1.CreateOptions) (*object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.find(o.GetKind(), o.GetName()) != nil {
		return nil, apierrors.NewAlreadyExists(resourceOf(o.GetKind()), o.GetName())
	}

	o.SetUID(types.UID(fmt.Sprintf("%08d-uid", s.version)))
	o.SetCreationTimestamp(metav1.Now())
	o.SetGeneration(1)
	delete(o.Object, "status")
	spec, _ := o.Object["spec"].(fields)
	if o.GetKind() == "Service" && spec["clusterIP"] == nil {
		spec["clusterIP"] = fmt.Sprintf("127.96.%d.%d", s.version/250, s.version%250)
	}
	if o.GetKind() == "Pod" {
		o.Object["status"] = fields{"phase": "Pending"}
	}

	if len(options.DryRun) > 0 {
		return o, nil
	}
	return s.commit(change{after: o}), nil
}

// update stores what edit makes of an object, which it must not change in place.
func (s *store) update(kind, name string, edit func(before *object) (fields, error)) (*object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	after, err := s.edited(kind, name, edit)
	before := s.find(kind, name)
	if err != nil || after == before {
		return after, err
	}
	released := after.GetDeletionTimestamp() != nil && len(after.GetFinalizers()) == 0 && kind != "Pod"
	return s.commit(change{before: before, after: after, gone: released}), nil
}

// tryUpdate is the dry run of update.
func (s *store) tryUpdate(kind, name string, edit func(before *object) (fields, error)) (*object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.edited(kind, name, edit)
}

// edited is the stored object itself if edit changes nothing.
func (s *store) edited(kind, name string, edit func(before *object) (fields, error)) (*object, error) {
	before := s.find(kind, name)
	if before == nil {
		return nil, apierrors.NewNotFound(resourceOf(kind), name)
	}
	content, err := edit(before)
	if err != nil {
		return nil, err
	}

	after := successor(content)
	after.SetGroupVersionKind(before.GroupVersionKind())
	if kind == s.unlocked {
		after.SetResourceVersion(before.GetResourceVersion())
	}
	if after.GetResourceVersion() != before.GetResourceVersion() || after.GetUID() != before.GetUID() {
		return nil, apierrors.NewConflict(resourceOf(kind), name, errors.New("the object has been modified"))
	}
	if reflect.DeepEqual(before.Object, after.Object) {
		return before, nil
	}
	if !reflect.DeepEqual(after.Object["spec"], before.Object["spec"]) {
		after.SetGeneration(before.GetGeneration() + 1)
	}
	return after, nil
}

// patch is the way in which Kubernetes' own controllers write. It does nothing if that very object is gone.
func (s *store) patch(kind string, o metav1.Object, patch fields) {
	_, _ = s.update(kind, o.GetName(), func(before *object) (fields, error) {
		return merged(merged(before.Object, patch), fields{"metadata": fields{"uid": string(o.GetUID())}}), nil
	})
}

func (s *store) remove(kind, name string, options metav1.DeleteOptions) (*object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	before := s.find(kind, name)
	if before == nil {
		return nil, apierrors.NewNotFound(resourceOf(kind), name)
	}
	required := ptr.Deref(options.Preconditions, metav1.Preconditions{})
	otherObject := required.UID != nil && *required.UID != before.GetUID()
	otherVersion := required.ResourceVersion != nil && *required.ResourceVersion != before.GetResourceVersion()
	if otherObject || (otherVersion && kind != s.unlocked) {
		return nil, apierrors.NewConflict(resourceOf(kind), name, errors.New("a precondition failed"))
	}

	after := successor(before.Object)
	grace := gracePeriod(before, options)
	if grace == 0 && len(before.GetFinalizers()) == 0 {
		return s.commit(change{before: before, after: after, gone: true}), nil
	}
	if before.GetDeletionTimestamp() != nil {
		return before, nil
	}
	after.SetDeletionTimestamp(new(metav1.NewTime(time.Now().Add(time.Duration(grace) * time.Second))))
	after.SetDeletionGracePeriodSeconds(&grace)
	return s.commit(change{before: before, after: after}), nil
}

// gracePeriod is in seconds. Only a pod that a kubelet may be running has one.
func gracePeriod(o *object, options metav1.DeleteOptions) int64 {
	if o.GetKind() != "Pod" {
		return 0
	}
	pod := typed[corev1.Pod](o)
	if pod.Spec.NodeName == "" || hasEnded(pod) {
		return 0
	}
	usual := int64(corev1.DefaultTerminationGracePeriodSeconds)
	return *cmp.Or(options.GracePeriodSeconds, pod.Spec.TerminationGracePeriodSeconds, &usual)
}
