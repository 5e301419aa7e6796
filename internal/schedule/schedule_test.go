package schedule

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func berlin(t *testing.T, expression string) Schedule {
	zone, err := Zone(new("Europe/Berlin"))
	require.NoError(t, err)
	s, err := Parse(expression, zone)
	require.NoError(t, err)
	return s
}

func at(text string) time.Time {
	parsed, _ := time.Parse("2006-01-02 15:04", text)
	return parsed
}

func TestDaylightSaving(t *testing.T) {
	for name, test := range map[string]struct {
		expression string
		utc        []string
	}{
		"noon stays noon in spring":  {"0 12 * * *", []string{"2026-03-28 11:00", "2026-03-29 10:00"}},
		"noon stays noon in autumn":  {"0 12 * * *", []string{"2026-10-24 10:00", "2026-10-25 11:00"}},
		"a skipped hour has no run":  {"30 2 * * *", []string{"2026-03-28 01:30", "2026-03-30 00:30"}},
		"a repeated hour has one":    {"30 2 * * *", []string{"2026-10-24 00:30", "2026-10-25 00:30", "2026-10-26 01:30"}},
		"hourly runs in both of its": {"30 * * * *", []string{"2026-10-25 00:30", "2026-10-25 01:30", "2026-10-25 02:30"}},
	} {
		for i, want := range test.utc[1:] {
			assert.Equal(t, at(want), berlin(t, test.expression).Next(at(test.utc[i])).UTC(), name)
		}
	}
}

func TestLatest(t *testing.T) {
	now := at("2026-06-01 10:07")
	assert.Equal(t, at("2026-06-01 10:05"), berlin(t, "*/5 * * * *").Latest(at("1990-01-01 00:00"), now).UTC())
	assert.Equal(t, at("2025-12-31 23:00"), berlin(t, "@yearly").Latest(at("2020-01-01 00:00"), now).UTC())
	assert.Equal(t, at("2026-06-01 10:01"), berlin(t, "@every 10m").Latest(at("2026-01-01 00:01"), now).UTC())
	assert.Zero(t, berlin(t, "*/5 * * * *").Latest(at("2026-06-01 10:05"), now))
}

func TestFaults(t *testing.T) {
	for expression, fault := range map[string]string{
		"TZ=UTC * * * * *": "spec.timeZone",
		"* * *":            "five fields",
		"0 0 30 2 *":       "never comes",
	} {
		_, err := Parse(expression, time.UTC)
		assert.ErrorContains(t, err, fault)
	}
}
