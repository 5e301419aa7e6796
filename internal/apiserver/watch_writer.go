package apiserver

import (
	"bytes"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// event is one line of a watch.
type event struct {
	Type   watch.EventType `json:"type"`
	Object json.RawMessage `json:"object"`
}

// eventWriter sends a watch to its caller.
type eventWriter struct {
	w impatientWriter
	// started is set once the answer's headers are sent.
	started bool
	// err is set once the caller has gone, or has stopped reading.
	err error
}

func (e *eventWriter) start() error { return e.write(nil) }

func (e *eventWriter) send(next event) error {
	line := bytes.NewBufferString(fmt.Sprintf(`{"type":%q,"object":`, next.Type))
	if err := json.Compact(line, next.Object); err != nil {
		return err
	}
	line.WriteString("}\n")
	return e.write(line.Bytes())
}

func (e *eventWriter) sendError(err error) {
	status, _ := json.Marshal(statusOf(err))
	_ = e.send(event{Type: watch.Error, Object: status})
}

func (e *eventWriter) write(line []byte) error {
	if e.err != nil {
		return e.err
	}
	if !e.started {
		e.w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		e.started = true
	}

	_, e.err = e.w.Write(line)
	return e.err
}
