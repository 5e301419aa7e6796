package ray

import (
	"context"
	"strconv"
	"strings"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

// Log is all that a job has printed so far. It fails for a log of more than 32 MiB, which StreamLog can give.
func (s Session) Log(ctx context.Context, id string) (string, error) {
	var log strings.Builder
	err := s.client().get(ctx, jobPath(id)+"/logs", asJSON(maxLongAnswer, func(a *answer) error {
		return a.Fields(jsonstream.Fields{"logs": func() error { return a.WriteText(&log) }})
	}))
	return log.String(), err
}

// LogTail gives the last lines of a job's output.
func (s Session) LogTail(ctx context.Context, id string) (string, error) {
	return LogTail(ctx, s.client().HTTP, s.Dashboard, id)
}

// MayLackStart reports whether a tail is as long as a tail can be, so that the log may have begun earlier.
func MayLackStart(tail string) bool {
	// The last line may have no end, and bytes that are not UTF-8 were replaced by fewer.
	maxLines, _ := strconv.Atoi(logLines)
	return strings.Count(tail, "\n") >= maxLines-1 || len(tail) >= MaxLogTail*15/16
}
