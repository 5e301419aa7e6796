package lastsnapshot

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/test/fixture"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return now.Add(time.Duration(seconds) * time.Second) }

func token(seconds int) string { return at(seconds).Format(time.RFC3339Nano) }

func TestDecide(t *testing.T) {
	for name, test := range map[string]struct {
		wanted, taken    string
		ordered, noticed time.Time
		want             Decision
	}{
		"not asked":             {noticed: now, want: Decision{Request, at(30)}},
		"asked":                 {wanted: token(-10), noticed: now, want: Decision{Wait, at(20)}},
		"answered":              {wanted: token(-10), taken: token(-10), noticed: now, want: Decision{Action: Proceed}},
		"another's answer":      {wanted: token(-10), taken: token(-90), noticed: now, want: Decision{Wait, at(20)}},
		"overdue":               {wanted: token(-30), noticed: now, want: Decision{Action: GiveUp}},
		"no time":               {wanted: "soon", taken: "soon", noticed: now, want: Decision{Request, at(30)}},
		"in the future":         {wanted: token(3600), noticed: at(-10), want: Decision{Request, at(20)}},
		"renewed":               {wanted: token(0), noticed: at(-30), want: Decision{Action: GiveUp}},
		"renewed and restarted": {wanted: token(0), ordered: at(-25), noticed: now, want: Decision{Wait, at(5)}},
		"from an earlier wait":  {wanted: token(-90), taken: token(-90), ordered: at(-1), noticed: now, want: Decision{Request, at(29)}},
		"ordered in the future": {wanted: token(0), ordered: at(10), noticed: now, want: Decision{Wait, at(30)}},
	} {
		cluster := fixture.Cluster(fixture.Annotate(AnnotationWanted, test.wanted), fixture.Annotate(AnnotationTaken, test.taken))
		assert.Equal(t, test.want, Decide(Facts{Now: now, Cluster: cluster, Ordered: test.ordered, Noticed: test.noticed}), name)
	}
}

func TestAnIdleClusterOfAPoolGoesAtOnce(t *testing.T) {
	idle := fixture.Cluster(fixture.InPool)
	assert.Equal(t, Decision{Action: Proceed}, Decide(Facts{Now: now, Cluster: idle, Ordered: now, Noticed: now}))
}
