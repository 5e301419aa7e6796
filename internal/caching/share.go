package caching

import (
	"hash/maphash"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
)

// Nothing changes a cached object, so objects can share their equal parts. These hold the latest of each sort.
var (
	recentContainers  = lru.New(32)
	recentAnnotations = lru.New(256)
	recentPorts       = lru.New(32)
	recentOwners      = lru.New(256)
)

var hashSeed = maphash.MakeSeed()

func hashOf(text string) uint64 { return maphash.String(hashSeed, text) }

// share gives an earlier value in place of an equal one. Unequal values may have the same key.
func share[T any](recent *lru.Cache, key uint64, value T, equal func(a, b T) bool) T {
	if known, found := recent.Get(key); found && equal(known.(T), value) {
		return known.(T)
	}
	recent.Add(key, value)
	return value
}

// shareContainers has the pods of one template share one list. Even a container with only a name takes 400 bytes.
func shareContainers(trimmed []corev1.Container) []corev1.Container {
	var key uint64
	for i := range trimmed {
		key += hashOf(trimmed[i].Name)
	}
	return share(recentContainers, key, trimmed, sameTrimmedContainers)
}

func sameTrimmedContainers(a, b []corev1.Container) bool {
	return slices.EqualFunc(a, b, func(x, y corev1.Container) bool { return x.Name == y.Name && slices.Equal(x.Env, y.Env) })
}

func shareAnnotations(annotations map[string]string) map[string]string {
	var key uint64
	for _, value := range annotations {
		key += hashOf(value)
	}
	return share(recentAnnotations, key, annotations, maps.Equal)
}

// sharePorts serves head Services, which nearly all have the same.
func sharePorts(ports []corev1.ServicePort) []corev1.ServicePort {
	var key uint64
	for i := range ports {
		key += maphash.Comparable(hashSeed, ports[i].Port+ports[i].NodePort)
	}
	return share(recentPorts, key, ports, func(a, b []corev1.ServicePort) bool { return reflect.DeepEqual(a, b) })
}

func shareOwners(owners []metav1.OwnerReference) []metav1.OwnerReference {
	if len(owners) != 1 {
		return owners
	}
	equal := func(a, b []metav1.OwnerReference) bool { return reflect.DeepEqual(&a[0], &b[0]) }
	return share(recentOwners, hashOf(string(owners[0].UID)), slices.Clone(owners), equal)
}
