package validate

import (
	"time"

	"github.com/heliostat/heliostat/internal/rayspec"
)

func (c jobChecker) output() {
	if c.job.Output == nil || c.job.Output.KeepSeconds == nil {
		return
	}
	const longest = int32(rayspec.LongestOutputKeep / time.Second)
	if seconds := *c.job.Output.KeepSeconds; seconds < 0 || seconds > longest {
		c.Faults.add(c.path.Child("output", "keepSeconds"), "is out of range: use 0 to %d", longest)
	}
}
