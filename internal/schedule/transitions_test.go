package schedule

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These zones change their clocks at midnight or at other hours, and by half an hour, an hour, two hours or a day.
var zonesWithTransitions = []string{
	"Africa/Cairo", "Africa/Casablanca", "America/Asuncion", "America/Caracas", "America/Havana", "America/New_York",
	"America/Nuuk", "America/Santiago", "America/Sao_Paulo", "America/St_Johns", "Antarctica/Casey", "Antarctica/Troll",
	"Asia/Amman", "Asia/Beirut", "Asia/Gaza", "Asia/Pyongyang", "Asia/Tehran", "Atlantic/Azores", "Australia/Lord_Howe",
	"Europe/Berlin", "Europe/Dublin", "Pacific/Apia", "Pacific/Chatham",
}

// rule is a schedule, and what it means in terms of the wall clock.
type rule struct {
	expression string
	everyHour  bool
	matches    func(wall time.Time) bool
}

func rulesAround(day time.Time) []rule {
	daily := func(hour, minute int) func(time.Time) bool {
		return func(wall time.Time) bool { return wall.Hour() == hour && wall.Minute() == minute }
	}
	onDate := func(day time.Time) rule {
		return rule{
			expression: "0 12 " + day.Format("2 1") + " *",
			matches:    func(wall time.Time) bool { return daily(12, 0)(wall) && wall.YearDay() == day.YearDay() },
		}
	}
	onWeekday := func(day time.Time) rule {
		return rule{
			expression: "0 12 * * " + day.Format("Mon"),
			matches:    func(wall time.Time) bool { return daily(12, 0)(wall) && wall.Weekday() == day.Weekday() },
		}
	}
	return []rule{
		{expression: "0 0 * * *", matches: daily(0, 0)},
		{expression: "15 1 * * *", matches: daily(1, 15)},
		{expression: "45 1 * * *", matches: daily(1, 45)},
		{expression: "30 2 * * *", matches: daily(2, 30)},
		{expression: "0 3 * * *", matches: daily(3, 0)},
		{expression: "0 12 * * *", matches: daily(12, 0)},
		{expression: "30 23 * * *", matches: daily(23, 30)},
		{expression: "*/15 0-3 * * *", matches: func(wall time.Time) bool { return wall.Hour() <= 3 }},
		{expression: "0 * * * *", everyHour: true, matches: func(wall time.Time) bool { return wall.Minute() == 0 }},
		onDate(day), onDate(day.AddDate(0, 0, 1)),
		onWeekday(day.AddDate(0, 0, -1)), onWeekday(day), onWeekday(day.AddDate(0, 0, 1)),
	}
}

// ticksByBruteForce reads the wall clock every quarter of an hour, which is as fine as the rules and the zones are.
func (r rule) ticksByBruteForce(from, to time.Time, zone *time.Location) []time.Time {
	var ticks []time.Time
	shown := map[string]bool{}
	for moment := from.Add(15 * time.Minute); !moment.After(to); moment = moment.Add(15 * time.Minute) {
		wall := moment.In(zone)
		if !r.matches(wall) {
			continue
		}
		if r.everyHour || !shown[wall.Format(time.DateTime)] {
			ticks = append(ticks, moment)
		}
		shown[wall.Format(time.DateTime)] = true
	}
	return ticks
}

// daysWithTransitions gives the start of each UTC day in which a zone's clocks change.
func daysWithTransitions(zone *time.Location) []time.Time {
	var days []time.Time
	for day := at("2010-01-01 00:00"); day.Year() <= 2030; day = day.AddDate(0, 0, 1) {
		_, before := day.In(zone).Zone()
		_, after := day.AddDate(0, 0, 1).In(zone).Zone()
		if before != after {
			days = append(days, day)
		}
	}
	return days
}

func TestTicksAroundEveryTransitionMatchBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	transitions := 0
	for _, name := range zonesWithTransitions {
		t.Run(name, func(t *testing.T) {
			zone, err := Zone(&name)
			require.NoError(t, err)
			for _, day := range daysWithTransitions(zone) {
				transitions++
				for _, r := range rulesAround(day) {
					compareWithBruteForce(t, r, day, zone, random)
				}
			}
		})
	}
	t.Log(transitions, "transitions")
	assert.Greater(t, transitions, 500)
}

func compareWithBruteForce(t *testing.T, r rule, day time.Time, zone *time.Location, random *rand.Rand) {
	s, err := Parse(r.expression, zone)
	require.NoError(t, err)
	from := day.AddDate(0, 0, -2)
	to := day.AddDate(0, 0, 3)
	want := r.ticksByBruteForce(from, to, zone)

	var got []time.Time
	for tick := s.Next(from); !tick.After(to) && len(got) <= len(want); tick = s.Next(tick) {
		got = append(got, tick.UTC())
	}
	require.Equal(t, want, got, "%q around %s", r.expression, day)

	// The operator may wake at any moment, and not only at a tick.
	moment := day.Add(time.Duration(random.Int64N(int64(24 * time.Hour))))
	passed, _ := slices.BinarySearchFunc(want, moment, time.Time.Compare)
	if passed > 0 {
		require.Equal(t, want[passed-1], s.Latest(from, moment).UTC(), "%q up to %s", r.expression, moment)
	}
	if passed < len(want) {
		require.Equal(t, want[passed], s.Next(moment).UTC(), "%q after %s", r.expression, moment)
	}
}

func TestNoonWhereClocksGoForwardAtMidnight(t *testing.T) {
	cairo, err := Zone(new("Africa/Cairo"))
	require.NoError(t, err)
	for expression, want := range map[string]string{
		"0 12 * * *":    "2026-04-24 09:00",
		"0 12 * * FRI":  "2026-04-24 09:00",
		"0 12 24 4 *":   "2026-04-24 09:00",
		"0 12 * * THU":  "2026-04-30 09:00",
		"0 12 25 4 *":   "2026-04-25 09:00",
		"0 12 29 FEB *": "2028-02-29 10:00",
	} {
		s, err := Parse(expression, cairo)
		require.NoError(t, err)
		assert.Equal(t, at(want), s.Next(at("2026-04-23 10:00")).UTC(), expression)
	}
}

func TestLastDayOfALeapYear(t *testing.T) {
	for _, year := range []string{"2028", "2040"} {
		assert.Equal(t, at(year+"-12-31 11:00"), berlin(t, "0 12 * * *").Next(at(year+"-12-30 11:00")).UTC())
		assert.Equal(t, at(year+"-12-31 23:00"), berlin(t, "@yearly").Next(at(year+"-12-31 06:00")).UTC())
	}
}
