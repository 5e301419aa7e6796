package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheChartsHistory(t *testing.T) {
	t.Parallel()
	const chart = "heliostat-operator"
	assert.Contains(t, rendered(t, chart, "history: {enabled: true}"), "PersistentVolumeClaim")
	assert.NotContains(t, rendered(t, chart, "history: {enabled: true, storage: 's3://b', maxSize: 1Ti}"), "PersistentVolumeClaim")

	for values, cure := range map[string]string{
		"storage: 's3://key:secret@b'": "name it in history.envSecret",
		"storage: 's3://b/directory'":  "?prefix=DIRECTORY/",
		"storage: 'file:///data'":      "set history.volume",
		"logBudget: 256":               "history.logBudget is 256",
		"volume: {size: 5Gi}":          "history.maxSize must be below history.volume.size",
	} {
		out, err := helmTemplate(t, chart, "history: {enabled: true, "+values+"}")
		assert.Error(t, err, values)
		assert.Contains(t, out, cure)
	}
}
