package leanread

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// Parts is a custom resource in JSON, without its kind and its managed fields. A part that it lacks is empty.
type Parts struct {
	Metadata string
	Spec     string
	Status   string
}

// Join makes one JSON object of the parts.
func (p Parts) Join() []byte {
	return []byte(`{"metadata":` + orNull(p.Metadata) + `,"spec":` + orNull(p.Spec) + `,"status":` + orNull(p.Status) + `}`)
}

func orNull(part string) string {
	if part == "" {
		return "null"
	}
	return part
}

// JSON reads custom resources, which decode makes from their parts.
func JSON(decode func(Parts) (runtime.Object, error)) Format {
	newDecoder := func(body io.ReadCloser) watch.Decoder {
		events := bufio.NewScanner(body)
		events.Buffer(nil, maxEvent)
		events.Split(new(framer).split)
		return &jsonDecoder{body: body, events: events, decode: decode}
	}
	return Format{mediaType: runtime.ContentTypeJSON, newDecoder: newDecoder}
}

type jsonDecoder struct {
	body   io.Closer
	events *bufio.Scanner
	decode func(Parts) (runtime.Object, error)
}

func (d *jsonDecoder) Close() { _ = d.body.Close() }

func (d *jsonDecoder) Decode() (watch.EventType, runtime.Object, error) {
	if !d.events.Scan() {
		return "", nil, cmp.Or(d.events.Err(), io.EOF)
	}
	event := d.events.Text()
	change := watch.EventType(gjson.Get(event, "type").Str)
	encoded := gjson.Get(event, "object")
	if !encoded.IsObject() {
		return "", nil, errors.New("a watch event has no object")
	}
	if change == watch.Error {
		status := &metav1.Status{}
		return change, status, json.Unmarshal([]byte(encoded.Raw), status)
	}

	object, err := d.decode(split(encoded))
	return change, object, err
}

func split(object gjson.Result) Parts {
	var parts Parts
	object.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "metadata":
			parts.Metadata = withoutManagedFields(value.Raw)
		case "spec":
			parts.Spec = value.Raw
		case "status":
			parts.Status = value.Raw
		}
		return true
	})
	return parts
}

func withoutManagedFields(metadata string) string {
	managed := gjson.Get(metadata, "managedFields")
	if managed.Index == 0 {
		return metadata
	}
	return metadata[:managed.Index] + "null" + metadata[managed.Index+len(managed.Raw):]
}
