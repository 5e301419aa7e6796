package raypoll

import (
	"context"
	"time"

	"github.com/heliostat/heliostat/internal/ray"
)

// A submitter that has printed the whole log stores a receipt in Ray, and exits. Kubernetes would take seconds to tell.

const (
	// receiptPatience is how long after the job's end is seen its receipt is looked for.
	receiptPatience = 5 * time.Second
	// The pause between two looks grows with the wait, since most receipts come at once.
	shortestReceiptPause = 20 * time.Millisecond
)

// awaitReceipt sets ReceiptSettled once the receipt is in Ray, or is overdue.
func awaitReceipt(f *jobFollower, client ray.Client) {
	endSeen := f.latest().Asked
	ctx, cancel := context.WithDeadline(f.ctx, endSeen.Add(receiptPatience))
	defer cancel()

	poll(ctx, nil, func() time.Duration {
		if client.HasPackage(ctx, f.currentOrder().Receipt) {
			return finished
		}
		return max(time.Since(endSeen)/10, shortestReceiptPause)
	})
	f.publish(func(stored *JobReport) { stored.ReceiptSettled = true }, anyChange)
}
