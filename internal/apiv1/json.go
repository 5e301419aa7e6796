package apiv1

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/httpwarning"
)

var (
	// otherNames are the keys under which KubeRay's Python client sends some of a submission's fields.
	otherNames = map[string]protoreflect.Name{
		"proto.RayJobSubmission.numCpus":   "entrypoint_num_cpus",
		"proto.RayJobSubmission.numGpus":   "entrypoint_num_gpus",
		"proto.RayJobSubmission.resources": "entrypoint_resources",
	}
	withoutSeparators = strings.NewReplacer("_", "", " ", "")

	// position starts protojson's errors. It would refer to the tidied text, which the caller has not seen.
	position = regexp.MustCompile(`^proto:.*?\(line \d+:\d+\): `)
)

// jsonBody is a request's body, with the headers of its answer, to which the decoder adds its warnings.
type jsonBody struct {
	io.ReadCloser
	headers http.Header
}

// jsonMarshaler is protobuf's standard JSON, with a decoder that says what it has ignored.
type jsonMarshaler struct{ runtime.JSONPb }

// Marshal passes JSON that is ready through.
func (m *jsonMarshaler) Marshal(value any) ([]byte, error) {
	if text, isReady := value.(json.RawMessage); isReady {
		return text, nil
	}
	return m.JSONPb.Marshal(value)
}

// NewDecoder decodes into a pointer to a request's field, which is itself a pointer to a message.
func (m *jsonMarshaler) NewDecoder(body io.Reader) runtime.Decoder {
	return runtime.DecoderFunc(func(target any) error {
		slot := reflect.ValueOf(target).Elem()
		message := reflect.New(slot.Type().Elem())
		ignored, err := decodeJSON(body, message.Interface().(proto.Message))
		if err != nil {
			return err
		}

		slot.Set(message)
		for _, key := range ignored[:min(len(ignored), maxWarnings)] {
			httpwarning.Add(body.(jsonBody).headers, "%s", printable(fmt.Sprintf("%q is unknown, and is ignored", key)))
		}
		return nil
	})
}

// decodeJSON lists the keys that it has ignored. protojson's own DiscardUnknown would not, and would also take an
// enum's unknown name for its first.
func decodeJSON(body io.Reader, message proto.Message) (ignored []string, err error) {
	var tree map[string]any
	decoder := json.NewDecoder(body)
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return nil, fmt.Errorf("the body is not a JSON object: %w", err)
	}

	t := &tidier{}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(t.message(nil, tree, message.ProtoReflect().Descriptor())); err != nil {
		return nil, err
	}
	if t.fault != nil {
		return nil, t.fault
	}
	if err := protojson.Unmarshal(text.Bytes(), message); err != nil {
		return nil, errors.New(clip.Text(position.ReplaceAllString(err.Error(), ""), maxMessage))
	}
	return t.ignored, nil
}

// tidier gives the keys of a JSON value their fields' own names, and drops the others.
type tidier struct {
	ignored []string
	// fault is about the first value that does not have its field's shape. protojson would not name that field.
	fault error
}

func (t *tidier) refuse(path *field.Path, shape string) {
	if t.fault == nil {
		t.fault = fmt.Errorf("%s: must be %s", clip.Text(path.String(), maxWarning), shape)
	}
}

func (t *tidier) message(path *field.Path, members map[string]any, message protoreflect.MessageDescriptor) map[string]any {
	tidied := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		described := findField(message, key)
		if described == nil {
			t.ignored = append(t.ignored, path.Child(key).String())
		} else if members[key] != nil {
			tidied[string(described.Name())] = t.field(path.Child(key), members[key], described)
		}
	}
	return tidied
}

func (t *tidier) field(path *field.Path, value any, described protoreflect.FieldDescriptor) any {
	switch {
	case described.IsList():
		items, isList := value.([]any)
		if !isList {
			t.refuse(path, "a list")
		}
		for i, item := range items {
			items[i] = t.value(path.Index(i), item, described)
		}
		return items
	case described.IsMap():
		entries, isObject := value.(map[string]any)
		if !isObject {
			t.refuse(path, "an object")
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			entries[key] = t.value(path.Key(key), entries[key], described.MapValue())
		}
		return entries
	default:
		return t.value(path, value, described)
	}
}

func (t *tidier) value(path *field.Path, value any, described protoreflect.FieldDescriptor) any {
	if isOwnMessage(described) {
		members, isObject := value.(map[string]any)
		if !isObject {
			t.refuse(path, "an object")
		}
		return t.message(path, members, described.Message())
	}

	if described.Kind() == protoreflect.StringKind {
		if number, isNumber := value.(json.Number); isNumber {
			return number.String()
		}
		if _, isText := value.(string); !isText {
			t.refuse(path, "a string")
		}
	}
	return value
}

// isOwnMessage is false for a timestamp, whose JSON is a string.
func isOwnMessage(described protoreflect.FieldDescriptor) bool {
	return described.Message() != nil && described.Message().ParentFile().Package() == "proto"
}

// findField is nil for a key that stands for no field.
func findField(message protoreflect.MessageDescriptor, key string) protoreflect.FieldDescriptor {
	fields := message.Fields()
	if name, isOther := otherNames[string(message.FullName())+"."+key]; isOther {
		return fields.ByName(name)
	}

	// KubeRay's Python client has blanks in a template's keys, and other callers have their own case.
	anySpelling := message.Name() == "ComputeTemplate" || message.Name() == "PodToleration"
	for i := range fields.Len() {
		described := fields.Get(i)
		isExact := key == string(described.Name()) || key == described.JSONName()
		if isExact || (anySpelling && strings.EqualFold(withoutSeparators.Replace(key), described.JSONName())) {
			return described
		}
	}
	return nil
}
