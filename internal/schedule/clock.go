package schedule

import "time"

// offsetAt is how far a moment's zone is ahead of UTC.
func offsetAt(moment time.Time) time.Duration {
	_, seconds := moment.Zone()
	return time.Duration(seconds) * time.Second
}

// steadyUntil is a later moment before which the zone's offset does not change. It is zero if it never does.
func steadyUntil(moment time.Time) time.Time {
	_, end := moment.ZoneBounds()
	if end.IsZero() || end.After(moment) {
		return end
	}
	// On the last day of a leap year, ZoneBounds can give an end that has passed. No clocks change on that day.
	return moment.Add(time.Hour)
}

// shownBefore reports whether the clock has shown the same time already, as it does after going back.
func shownBefore(moment time.Time) bool {
	formerOffset := offsetAt(moment.Add(-24 * time.Hour))
	wentBack := formerOffset - offsetAt(moment)
	return wentBack > 0 && offsetAt(moment.Add(-wentBack)) == formerOffset
}
