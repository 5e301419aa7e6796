package historypull

import "cmp"

// Budgets bound what is stored for one attempt. A field that is zero has its default.
type Budgets struct {
	// LogBytes is for all logs. Three quarters of it are for drivers' logs, so that no other log can crowd them out.
	LogBytes int64
	LogFiles int

	OutputBytes int64
	OutputFiles int
}

// DefaultBudgets gives each budget's default.
func DefaultBudgets() Budgets {
	return Budgets{
		LogBytes:    256 << 20,
		LogFiles:    1000,
		OutputBytes: 256 << 20,
		OutputFiles: 2000,
	}
}

func (b Budgets) withDefaults() Budgets {
	defaults := DefaultBudgets()
	return Budgets{
		LogBytes:    cmp.Or(b.LogBytes, defaults.LogBytes),
		LogFiles:    cmp.Or(b.LogFiles, defaults.LogFiles),
		OutputBytes: cmp.Or(b.OutputBytes, defaults.OutputBytes),
		OutputFiles: cmp.Or(b.OutputFiles, defaults.OutputFiles),
	}
}
