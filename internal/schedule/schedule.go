// Package schedule reads a RayCronJob's schedule, and finds its ticks.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/robfig/cron/v3"
)

// Schedule is a cron expression in a time zone.
type Schedule struct {
	cron cron.Schedule
	zone *time.Location
}

// Zone loads a time zone. The default is the operator's own.
func Zone(name *string) (*time.Location, error) {
	if name == nil {
		return time.Local, nil
	}
	return time.LoadLocation(*name)
}

// Parse fails with a message that names the cure.
func Parse(expression string, zone *time.Location) (Schedule, error) {
	if strings.Contains(expression, "TZ") {
		return Schedule{}, errors.New("cannot name a time zone: use spec.timeZone")
	}
	parsed, err := cron.ParseStandard(strings.TrimSpace(expression))
	if err != nil {
		return Schedule{}, fmt.Errorf("%w: write five fields, as in \"0 3 * * *\"", err)
	}
	s := Schedule{parsed, zone}
	if s.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, zone)).IsZero() {
		return Schedule{}, errors.New("names a date that never comes: correct the day or the month")
	}
	return s, nil
}

// Next is the first tick after a time, or zero. When clocks go back, a schedule that names its hours
// does not run a second time in the repeated one.
func (s Schedule) Next(after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	fields, isCalendar := s.cron.(*cron.SpecSchedule)
	tick := s.cron.Next(after.In(s.zone))
	for isCalendar && fields.Hour&everyHour != everyHour && !tick.IsZero() && tick.Add(-time.Hour).Hour() == tick.Hour() {
		tick = s.cron.Next(tick)
	}
	return tick
}

// Latest is the last tick after one time and up to another, or zero. It takes no longer for a long gap.
func (s Schedule) Latest(after, upTo time.Time) (latest time.Time) {
	if every, ok := s.cron.(cron.ConstantDelaySchedule); ok {
		if elapsed := upTo.Sub(after).Truncate(every.Delay); elapsed > 0 {
			return after.Add(elapsed)
		}
		return latest
	}
	for window, from := time.Hour, upTo; latest.IsZero() && from.After(after); window *= 2 {
		if from = upTo.Add(-window); from.Before(after) {
			from = after
		}
		for tick := s.Next(from); !tick.IsZero() && !tick.After(upTo); tick = s.Next(tick) {
			latest = tick
		}
	}
	return latest
}
