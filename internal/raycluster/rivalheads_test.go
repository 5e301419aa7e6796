package raycluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOfTwoHeadsTheOneWithTheWorkersStays(t *testing.T) {
	old, young := pod("h"), pod("h2", aged(time.Minute))
	both := pods{old, young, pod("w0"), pod("w1")}

	for name, test := range map[string]struct {
		pods   pods
		joined map[string]int
		want   string
	}{
		"no answer yet":              {both, nil, ""},
		"the workers joined the old": {both, map[string]int{"h": 2, "h2": 0}, "-h2"},
		"they joined the young":      {both, map[string]int{"h": 0, "h2": 2}, "-h"},
		"they are split":             {both, map[string]int{"h": 1, "h2": 1}, "-h2"},
		"one answer with a majority": {both, map[string]int{"h2": 2}, "-h"},
		"one answer without":         {both, map[string]int{"h2": 1}, ""},
		"there are no workers":       {pods{old, young, pod("w0", pending)}, nil, "-h2"},
		"only the young one runs":    {pods{pod("h", pending), young, pod("w0")}, nil, "-h"},
		"neither has started":        {pods{pod("h", pending), pod("h2", pending, aged(0)), pod("w0")}, nil, "-h2"},
		"the old one has ended":      {pods{pod("h", failed), young, pod("w0")}, nil, "-h"},
	} {
		s := scene(nil, test.pods)
		s.workersJoined = test.joined
		assert.Equal(t, test.want, actions(planPods(s)), name)
	}
}
