package leanread

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/heliostat/heliostat/internal/protoprune"
)

// maxEvent is client-go's limit too.
const maxEvent = 16 << 20

// The fields of metav1.WatchEvent, and of the runtime.RawExtension in it.
const (
	eventType      = 1
	eventObject    = 2
	extensionBytes = 1
)

// Message is an object of one of Kubernetes' own kinds.
type Message interface {
	runtime.Object
	Unmarshal(data []byte) error
}

// Protobuf reads objects of the same kind as empty, without the fields that the rules cut.
func Protobuf(empty Message, rules *protoprune.Rules) Format {
	newDecoder := func(body io.ReadCloser) watch.Decoder {
		return &protobufDecoder{body: body, empty: empty, rules: rules}
	}
	return Format{mediaType: runtime.ContentTypeProtobuf, newDecoder: newDecoder}
}

type protobufDecoder struct {
	body  io.ReadCloser
	empty Message
	rules *protoprune.Rules
	// The buffers serve every event, since Unmarshal copies what it keeps.
	event  []byte
	pruned []byte
}

func (d *protobufDecoder) Close() { _ = d.body.Close() }

func (d *protobufDecoder) Decode() (watch.EventType, runtime.Object, error) {
	if err := d.readEvent(); err != nil {
		return "", nil, err
	}
	change := watch.EventType(protoprune.Field(d.event, eventType))
	_, encoded, err := unwrap(protoprune.Field(protoprune.Field(d.event, eventObject), extensionBytes))
	if err != nil {
		return "", nil, err
	}
	if change == watch.Error {
		status := &metav1.Status{}
		return change, status, status.Unmarshal(encoded)
	}

	d.pruned, err = d.rules.Append(d.pruned[:0], encoded)
	if err != nil {
		return "", nil, err
	}
	object := d.empty.DeepCopyObject().(Message)
	return change, object, object.Unmarshal(d.pruned)
}

// readEvent reads a length, and then as many bytes.
func (d *protobufDecoder) readEvent() error {
	var prefix [4]byte
	if _, err := io.ReadFull(d.body, prefix[:]); err != nil {
		return err
	}
	length := int(binary.BigEndian.Uint32(prefix[:]))
	if length > maxEvent {
		return fmt.Errorf("a watch event has %d bytes, and the limit is %d", length, maxEvent)
	}
	d.event = slices.Grow(d.event[:0], length)[:length]
	_, err := io.ReadFull(d.body, d.event)
	return err
}
