// Package statusfit shortens a status until the API server can store it beside its spec. A status that is refused
// leaves the last one in place, and no step that must be stored first can be taken. The package is pure.
package statusfit

import (
	"encoding/json"
	"reflect"

	"github.com/heliostat/heliostat/internal/clip"
)

// Mark ends a message that was cut.
const Mark = "... [cut to fit the status]"

const (
	// maxObject is etcd's default limit. The API server drops an object's managed fields to stay within it.
	maxObject = 1536 << 10
	// maxMetadata is the limit on annotations, and some more.
	maxMetadata = 288 << 10

	leastRoom = 64 << 10
	mostRoom  = 768 << 10

	longestMessage = 16 << 10
	// shortestMessage keeps the pod's name with which a message may start, and which a job reads.
	shortestMessage = 128
)

// Fits reports whether a status can be stored beside a spec.
func Fits(status, spec any) bool {
	size := sizeOf(status)
	return size <= leastRoom || size <= roomBeside(spec)
}

// CutMessages cuts the longest of the fields named Message until the status fits. It does not look into maps.
// The status must be a pointer, and share nothing with a cached object.
func CutMessages(status, spec any) {
	if Fits(status, spec) {
		return
	}
	room := roomBeside(spec)
	messages := messagesIn(reflect.ValueOf(status))
	for limit := longestMessage; limit >= shortestMessage && sizeOf(status) > room; limit /= 2 {
		for _, message := range messages {
			if clip.StoredSize(*message) > limit {
				*message = clip.Stored(*message, limit-len(Mark)) + Mark
			}
		}
	}
}

func roomBeside(spec any) int {
	return min(max(maxObject-maxMetadata-sizeOf(spec), leastRoom), mostRoom)
}

func sizeOf(value any) int {
	text, _ := json.Marshal(value) // the API's types always encode
	return len(text)
}

func messagesIn(value reflect.Value) []*string {
	var messages []*string
	switch value.Kind() {
	case reflect.Pointer:
		return messagesIn(value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			messages = append(messages, messagesIn(value.Index(i))...)
		}
	case reflect.Struct:
		for field, member := range value.Fields() {
			if field.Name == "Message" {
				messages = append(messages, member.Addr().Interface().(*string))
			} else if field.IsExported() {
				messages = append(messages, messagesIn(member)...)
			}
		}
	}
	return messages
}
