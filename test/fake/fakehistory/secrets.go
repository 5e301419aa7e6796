package fakehistory

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const allSecretsPath = "/api/v1/secrets"

var errNoRight = errors.New("the user cannot read this resource")

// Secrets is Kubernetes' API for getting and applying a Secret, and for listing those of one name.
type Secrets struct {
	lock   sync.Mutex
	stored map[types.NamespacedName]*corev1.Secret
	writes int
}

// Get gives a copy of a Secret, or nil.
func (s *Secrets) Get(namespace, name string) *corev1.Secret {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.stored[types.NamespacedName{Namespace: namespace, Name: name}].DeepCopy()
}

// Put stores a Secret in place of any namesake.
func (s *Secrets) Put(secret *corev1.Secret) {
	secret = secret.DeepCopy()
	secret.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}

	s.lock.Lock()
	defer s.lock.Unlock()
	if s.stored == nil {
		s.stored = map[types.NamespacedName]*corev1.Secret{}
	}
	s.stored[types.NamespacedName{Namespace: secret.Namespace, Name: secret.Name}] = secret
	s.writes++
}

// Delete removes a Secret.
func (s *Secrets) Delete(namespace, name string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	delete(s.stored, types.NamespacedName{Namespace: namespace, Name: name})
}

// Writes counts how often a Secret has been stored.
func (s *Secrets) Writes() int {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.writes
}

// Client calls the Secrets without a network.
func (s *Secrets) Client() kubernetes.Interface {
	return kubernetes.NewForConfigOrDie(&rest.Config{Host: "http://127.0.0.1", QPS: -1, Transport: s})
}

// RoundTrip answers a client in the same process.
func (s *Secrets) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	s.ServeHTTP(answer, request)
	return answer.Result(), nil
}

func (s *Secrets) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	namespace, name, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/api/v1/namespaces/"), "/secrets/")
	secret := s.Get(namespace, name)
	switch {
	case request.URL.Path == allSecretsPath:
		reply(w, http.StatusOK, s.named(secretAskedFor(request)))
	case request.Method == http.MethodPatch:
		s.apply(w, request, secret)
	case secret == nil:
		refuse(w, apierrors.NewNotFound(corev1.Resource("secrets"), name))
	default:
		reply(w, http.StatusOK, secret)
	}
}

func (s *Secrets) named(name string) corev1.SecretList {
	s.lock.Lock()
	defer s.lock.Unlock()
	list := corev1.SecretList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}}
	for key, secret := range s.stored {
		if key.Name == name {
			list.Items = append(list.Items, *secret)
		}
	}
	return list
}

func (s *Secrets) apply(w http.ResponseWriter, request *http.Request, old *corev1.Secret) {
	secret := &corev1.Secret{}
	if err := json.NewDecoder(request.Body).Decode(secret); err != nil {
		refuse(w, apierrors.NewBadRequest(err.Error()))
		return
	}
	if old != nil && old.Type != secret.Type {
		fault := field.Invalid(field.NewPath("type"), secret.Type, "field is immutable")
		refuse(w, apierrors.NewInvalid(schema.GroupKind{Kind: "Secret"}, secret.Name, field.ErrorList{fault}))
		return
	}
	s.Put(secret)
	reply(w, http.StatusOK, secret)
}

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	reply(w, int(status.Code), status)
}

func reply(w http.ResponseWriter, code int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(value)
}
