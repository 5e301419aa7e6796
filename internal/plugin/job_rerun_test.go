package plugin

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestADetachedRerunSaysThatItsClusterStays(t *testing.T) {
	old := failedJob()
	old.Spec.ShutdownAfterJobFinishes = false
	old.Annotations = map[string]string{rayv1.AnnotationOutputFetched: "uid", rayv1.AnnotationLogWanted: "2"}
	api := kubernetes(t, old)

	result := runWith(t, api, "", "job rerun j --name=again --no-wait")

	require.NoError(t, result.err)
	assert.Contains(t, result.said, "Warning: the job's cluster will stay until you run `kubectl ray delete rayjob/again -n ns`")
	assert.Empty(t, jobNamed(t, api, "again").Annotations)
}
