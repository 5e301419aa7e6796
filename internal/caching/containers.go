package caching

import (
	"hash/crc32"
	"io"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"
)

// fewContainers are not worth sharing.
const fewContainers = 4

// recentContainers has the latest long lists of trimmed containers.
var recentContainers = lru.New(32)

// shareContainers has the pods of one template share one list. Even a container with only a name takes 400 bytes.
func shareContainers(containers []corev1.Container) []corev1.Container {
	if len(containers) <= fewContainers {
		return containers
	}

	names := crc32.NewIEEE()
	for i := range containers {
		_, _ = io.WriteString(names, containers[i].Name+" ") // a hash cannot fail
	}
	key := names.Sum32()
	if known, found := recentContainers.Get(key); found && reflect.DeepEqual(known, containers) {
		return known.([]corev1.Container)
	}
	recentContainers.Add(key, containers)
	return containers
}
