package leanread

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/heliostat/heliostat/internal/protoprune"
)

// The fields of runtime.Unknown, the envelope in which Kubernetes sends an object, and of the runtime.TypeMeta in it.
const (
	envelopeType   = 1
	envelopeObject = 2
	typeVersion    = 1
	typeKind       = 2
)

var envelopePrefix = []byte("k8s\x00")

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Pruning gives a context for a request whose answer is to lose what the rules cut. Other kinds stay whole.
func Pruning(ctx context.Context, rules *protoprune.Rules) context.Context {
	prune := func(response *http.Response) error {
		defer response.Body.Close()
		whole := buffers.Get().(*bytes.Buffer)
		defer buffers.Put(whole)
		whole.Reset()
		if _, err := whole.ReadFrom(response.Body); err != nil {
			return err
		}

		pruned, err := pruneWrapped(whole.Bytes(), rules)
		response.Body = io.NopCloser(bytes.NewReader(pruned))
		response.ContentLength = int64(len(pruned))
		return err
	}
	return interceptor{mediaType: runtime.ContentTypeProtobuf, intercept: prune}.addTo(ctx)
}

func pruneWrapped(wrapped []byte, rules *protoprune.Rules) ([]byte, error) {
	kind, message, err := unwrap(wrapped)
	if err != nil {
		return nil, err
	}
	if kind.Kind != rules.Kind() {
		return bytes.Clone(wrapped), nil
	}

	const usualSize = 1 << 10
	message, err = rules.Append(make([]byte, 0, usualSize), message)
	if err != nil {
		return nil, err
	}
	envelope, err := (&runtime.Unknown{TypeMeta: kind, Raw: message}).Marshal()
	return append(bytes.Clone(envelopePrefix), envelope...), err
}

// unwrap takes an object's message out of its envelope, with no copy.
func unwrap(wrapped []byte) (runtime.TypeMeta, []byte, error) {
	envelope, hasPrefix := bytes.CutPrefix(wrapped, envelopePrefix)
	message := protoprune.Field(envelope, envelopeObject)
	if !hasPrefix || message == nil {
		return runtime.TypeMeta{}, nil, errors.New("the API server's answer is not a Kubernetes object in protobuf")
	}

	encodedType := protoprune.Field(envelope, envelopeType)
	kind := runtime.TypeMeta{
		APIVersion: string(protoprune.Field(encodedType, typeVersion)),
		Kind:       string(protoprune.Field(encodedType, typeKind)),
	}
	return kind, message, nil
}
