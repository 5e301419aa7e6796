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

// yearsSearched is how far the cron library looks for a tick.
const yearsSearched = 5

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

	s := Schedule{cron: parsed, zone: zone}
	if s.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, zone)).IsZero() {
		return Schedule{}, errors.New("names a date that never comes: correct the day or the month")
	}
	return s, nil
}

// Next is the first tick after a time, or zero. When clocks go back, a schedule that names its hours
// does not run a second time in the repeated one.
func (s Schedule) Next(after time.Time) time.Time {
	if every, ok := s.cron.(cron.ConstantDelaySchedule); ok {
		return every.Next(after)
	}
	tick := s.nextOnTheClock(after)
	for !tick.IsZero() && s.namesItsHours() && shownBefore(tick) {
		tick = s.nextOnTheClock(tick)
	}
	return tick
}

// NextInLaterMinute is Next without the ticks in the rest of that time's minute.
func (s Schedule) NextInLaterMinute(after time.Time) time.Time {
	tick := s.Next(after)
	for Minute(tick) == Minute(after) {
		tick = s.Next(tick)
	}
	return tick
}

// Minute numbers the minutes since 1970. Each has one run at most.
func Minute(tick time.Time) int64 { return tick.Unix() / 60 }

// nextOnTheClock is the first moment after a time at which the zone's clock matches the schedule, or zero.
// The cron library loses its way where a midnight or a full hour does not exist, so it is asked about one
// offset from UTC at a time.
func (s Schedule) nextOnTheClock(after time.Time) time.Time {
	from := after.Truncate(time.Second).Add(time.Second).In(s.zone)
	for from.Year() <= after.Year()+yearsSearched {
		steady := time.FixedZone("", int(offsetAt(from).Seconds()))
		tick := s.cron.Next(from.Add(-time.Second).In(steady))
		if tick.IsZero() {
			return tick
		}
		until := steadyUntil(from)
		if until.IsZero() || tick.Before(until) {
			return tick.In(s.zone)
		}
		from = until
	}
	return time.Time{}
}

// namesItsHours reports whether the schedule runs in some hours of the day, and not in others.
func (s Schedule) namesItsHours() bool {
	const everyHour = 1<<24 - 1 // one bit for each hour
	fields, isCalendar := s.cron.(*cron.SpecSchedule)
	return isCalendar && fields.Hour&everyHour != everyHour
}

// Latest is the last tick after one time and up to another, or zero. It takes no longer for a long gap.
func (s Schedule) Latest(after, upTo time.Time) time.Time {
	if every, ok := s.cron.(cron.ConstantDelaySchedule); ok {
		elapsed := upTo.Sub(after).Truncate(every.Delay)
		if elapsed <= 0 {
			return time.Time{}
		}
		return after.Add(elapsed)
	}

	// Ticks can only be walked forwards, so the search looks back over a window that doubles.
	for window := time.Hour; ; window *= 2 {
		from := upTo.Add(-window)
		if !from.After(after) {
			return s.walk(after, upTo)
		}
		if latest := s.walk(from, upTo); !latest.IsZero() {
			return latest
		}
	}
}

// walk is Latest by way of every tick between the two times.
func (s Schedule) walk(after, upTo time.Time) time.Time {
	var latest time.Time
	for tick := s.Next(after); !tick.IsZero() && !tick.After(upTo); tick = s.Next(tick) {
		latest = tick
	}
	return latest
}
