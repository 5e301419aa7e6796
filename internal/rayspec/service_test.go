package rayspec

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
)

func TestServiceUpgrade(t *testing.T) {
	cfg := config.Default()
	incremental := parse[rayv1.RayServiceSpec](t, `upgradeStrategy: {type: NewClusterWithIncrementalUpgrade}`)
	assert.Equal(t, rayv1.ServiceUpgradeNewCluster, ServiceUpgrade(&rayv1.RayServiceSpec{}, cfg))

	cfg.ZeroDowntime = false
	cfg.Gates = config.Gates{config.GateIncrementalUpgrade: true}
	assert.Equal(t, rayv1.ServiceUpgradeNone, ServiceUpgrade(&rayv1.RayServiceSpec{}, cfg))
	assert.Equal(t, rayv1.ServiceUpgradeIncremental, ServiceUpgrade(incremental, cfg))

	cfg.Gates[config.GateIncrementalUpgrade] = false
	assert.Equal(t, rayv1.ServiceUpgradeNone, ServiceUpgrade(incremental, cfg))
}

func TestServeConfig(t *testing.T) {
	for text, want := range map[string]string{" \n": "", "b: 1\na: [x]": `{"a":["x"],"b":1}`} {
		got, err := ServeConfig(&rayv1.RayServiceSpec{ServeConfigV2: text})
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestServeConfigErrorsNeverQuoteTheText(t *testing.T) {
	for text, want := range map[string]string{
		"hunter2":             "YAML mapping",
		"a: 1\nb: hunter2: c": "line 2",
		"a: *hunter2":         "valid YAML",
	} {
		_, err := ServeConfig(&rayv1.RayServiceSpec{ServeConfigV2: text})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestWithCapacity(t *testing.T) {
	const serveConfig = `{"a":9007199254740993,"target_capacity":100}`
	assert.Equal(t, `{"a":9007199254740993,"target_capacity":20}`, WithCapacity(serveConfig, new(int32(20))))
	assert.Equal(t, serveConfig, WithCapacity(serveConfig, nil))
	assert.Empty(t, WithCapacity("", new(int32(20))))
}

func TestProxyLocation(t *testing.T) {
	for serveConfig, want := range map[string]string{
		``:                               "EveryNode",
		`{"proxy_location": "Unknown"}`:  "EveryNode",
		`{"proxy_location": "HeadOnly"}`: "HeadOnly",
		`{"proxy_location": "Disabled"}`: "Disabled",
	} {
		assert.Equal(t, want, ProxyLocation(serveConfig), serveConfig)
	}
}

func TestInitializingTimeout(t *testing.T) {
	annotated := func(text string) *rayv1.RayService {
		service := &rayv1.RayService{}
		service.Annotations = map[string]string{rayv1.AnnotationInitializingTimeout: text}
		return service
	}
	for text, want := range map[string]time.Duration{"": 0, "90": 90 * time.Second, "5m": 5 * time.Minute} {
		timeout, valid := InitializingTimeout(annotated(text))
		assert.True(t, valid, text)
		assert.Equal(t, want, timeout, text)
	}
	for _, text := range []string{"0", "-5m", "soon"} {
		_, valid := InitializingTimeout(annotated(text))
		assert.False(t, valid, text)
	}
}
