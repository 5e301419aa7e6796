// Package released records what a released operator leaves behind, so that today's operator can be started on it.
package released

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Format is the version of a recording's layout.
const Format = 1

// Nameserver stands in a recording for the DNS servers of the machine that made it. It is reserved for documentation.
const Nameserver = "192.0.2.53"

// Recording is one namespace at the moment that its operator was stopped.
// In its file the first line holds every field but Objects, and each further line holds one object.
type Recording struct {
	Format    int       `json:"format"`
	StoppedAt time.Time `json:"stoppedAt"`
	Namespace string    `json:"namespace"`
	// Flags are the operator's flags that the scenario depends on.
	Flags []string `json:"flags,omitempty"`
	// Heads is what Ray knew, by the name of the head pod.
	Heads map[string]HeadState `json:"heads"`

	Objects []*unstructured.Unstructured `json:"-"`
}

// HeadState is what the Ray in one head pod had been given.
type HeadState struct {
	Jobs        []string `json:"jobs,omitempty"`
	ServeConfig string   `json:"serveConfig,omitempty"`
}

// Load reads a recording's file.
func Load(path string) (*Recording, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	header, objects, _ := bytes.Cut(text, []byte("\n"))

	recording := &Recording{}
	if err := json.Unmarshal(header, recording); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if recording.Format != Format {
		return nil, fmt.Errorf("%s has format %d, and only format %d can be read", path, recording.Format, Format)
	}

	for line := range bytes.Lines(objects) {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(line); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		recording.Objects = append(recording.Objects, object)
	}
	return recording, nil
}

// Encode gives the content of the recording's file.
func (r *Recording) Encode() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r); err != nil {
		return nil, err
	}
	for _, object := range r.Objects {
		if err := encoder.Encode(object.Object); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}
