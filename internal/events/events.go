// Package events records Kubernetes events within the API server's limits.
package events

import (
	"fmt"
	"hash/crc32"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"

	"github.com/heliostat/heliostat/internal/clip"
)

// maxEventNote is the API server's limit. A longer event is dropped whole.
const maxEventNote = 1024

// Recorder records events on Ray objects.
type Recorder struct{ Sink events.EventRecorder }

// Normal records something that went as planned.
func (e Recorder) Normal(object runtime.Object, reason, message string) {
	e.record(object, corev1.EventTypeNormal, reason, message)
}

// Warning records something that the user should look at.
func (e Recorder) Warning(object runtime.Object, reason, message string) {
	e.record(object, corev1.EventTypeWarning, reason, message)
}

func (e Recorder) record(object runtime.Object, eventType, reason, message string) {
	// The recorder takes events that differ only in their message for repeats, and keeps the first.
	action := fmt.Sprintf("Reconcile-%08x", crc32.ChecksumIEEE([]byte(message)))
	e.Sink.Eventf(object, nil, eventType, reason, action, "%s", clip.Text(message, maxEventNote))
}
