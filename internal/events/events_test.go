package events

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/runtime"
)

type sink struct{ actions, texts []string }

func (s *sink) Eventf(_, _ runtime.Object, eventType, reason, action, note string, args ...any) {
	s.actions = append(s.actions, action)
	s.texts = append(s.texts, eventType+" "+reason+" "+fmt.Sprintf(note, args...))
}

func TestAMessageIsSentAsItIsUpToTheLimit(t *testing.T) {
	sent := &sink{}
	Recorder{Sink: sent}.Normal(nil, "Shifted", "50% done")
	Recorder{Sink: sent}.Warning(nil, "Failed", strings.Repeat("a", 2000))
	assert.Equal(t, []string{"Normal Shifted 50% done", "Warning Failed " + strings.Repeat("a", 1021) + "..."}, sent.texts)
}

func TestOnlyEqualMessagesCountAsRepeats(t *testing.T) {
	sent := &sink{}
	for _, message := range []string{"pod a", "pod a", "pod b"} {
		Recorder{Sink: sent}.Normal(nil, "Created", message)
	}
	assert.Equal(t, sent.actions[0], sent.actions[1])
	assert.NotEqual(t, sent.actions[0], sent.actions[2])
}
