package raycluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestIdleShutdown(t *testing.T) {
	at := func(minute int) time.Time { return now.Add(time.Duration(minute) * time.Minute) }
	for name, test := range map[string]struct {
		answers map[int]ray.Activity
		// away are the minutes in which the operator does not run.
		away [2]int
		due  int
	}{
		"never used":              {due: 20},
		"busy for a while":        {answers: map[int]ray.Activity{9: {Busy: "a driver"}}, due: 30},
		"used after the warning":  {answers: map[int]ray.Activity{18: {Busy: "a driver"}}, due: 39},
		"a job between questions": {answers: map[int]ray.Activity{10: {LastEnd: at(9)}}, due: 29},
		"a head that is silent":   {answers: map[int]ray.Activity{20: {Failure: "no answer"}}, due: 41},
		"the warning comes first": {away: [2]int{1, 50}, due: 55},
	} {
		s, due := scene(edits{fixture.Idle(20*time.Minute, rayv1.IdleSuspend)}, pods{pod("h"), pod("w0")}), 0
		for minute := 0; minute < 60 && due == 0; minute++ {
			if minute >= test.away[0] && minute < test.away[1] {
				continue
			}
			s.now, s.activity = at(minute), test.answers[minute]
			s.activity.Asked = s.now
			if s.judgeIdleness().Shutdown != nil {
				due = minute
			}
			s.cluster.Status = *summarize(s, nil)
		}
		assert.Equal(t, test.due, due, name)
	}
}
