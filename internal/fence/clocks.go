package fence

import "time"

// moment is a reading of two clocks, since neither can be trusted alone. The steady one stands still while the
// machine is suspended, and the wall clock can be set back.
type moment struct{ steady, wall time.Time }

func readClocks() moment {
	now := time.Now()
	return moment{steady: now, wall: now.Round(0)} // Round drops the steady reading, which Sub would prefer
}

// since goes by the clock that has run further.
func (m moment) since(earlier moment) time.Duration {
	return max(m.steady.Sub(earlier.steady), m.wall.Sub(earlier.wall))
}
