package certplan

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestRecordsThatShareTheirStartAreReadAsJSONReadsThem(t *testing.T) {
	const start = `{"expires":"2027-01-01T00:00:00Z","signer":"a","trusts":["a","b"]`
	for _, end := range []string{
		`}`,
		`,"for":"127.0.0.1"}`,
		`,"for":"127.0.0.2,::1"}`,
		`,"for":""}`,
		`,"for":"a\u0026b"}`,
		`,"for":"127.0.0.3","later":"field"}`,
		`,"for":"127.0.0.4"`,
	} {
		want := &Record{}
		if err := json.Unmarshal([]byte(start+end), want); err != nil {
			want = nil
		}
		pod := &corev1.Pod{}
		pod.Annotations = map[string]string{rayv1.AnnotationCertificate: start + end}
		assert.Equal(t, want, RecordOf(pod), end)
	}
}
