package integration

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/migrate"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestMigrateCheckForetellsTheTakeover(t *testing.T) {
	h := newHarness(t)
	h.restore(*dump)
	if *dump == ownDump {
		h.CreateCluster(fixture.Named("hostless"), fixture.Hosts(-1))
	}

	items, objects, err := migrate.Check(t.Context(), admin, h.Namespace, h.config)
	require.NoError(t, err)
	if *dump != ownDump {
		assert.Empty(t, items)
		return
	}

	assert.Equal(t, 6, objects)
	wanted := []string{
		"warn.*workerGroupSpecs",
		"warn.*CPU limit",
		"keep.*c-head-svc.*spec.type",
		"keep.*c-head-ingress",
		"keep.*group removed",
		"refuse.*hostless.*numOfHosts",
	}
	require.Len(t, items, len(wanted))
	for i, want := range wanted {
		assert.Regexp(t, want, fmt.Sprint(items[i]))
	}
}
