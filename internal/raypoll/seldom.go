package raypoll

import (
	"context"
	"time"
)

// pollSeldom is poll for what is asked of every head, with long pauses. It returns at once, and runs the first round
// after a pause. No goroutine waits meanwhile, since each would keep the stack that its last call grew.
func pollSeldom(ctx context.Context, pause time.Duration, round func() time.Duration) {
	if pause == finished {
		return
	}
	time.AfterFunc(pause, func() {
		if ctx.Err() == nil {
			pollSeldom(ctx, round(), round)
		}
	})
}
