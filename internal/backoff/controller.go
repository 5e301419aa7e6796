package backoff

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const firstDelayAfterError = 5 * time.Millisecond

// ControllerOptions has a reconcile that ends in an error tried again within LongestDelay.
// The default limit is over 16 minutes, for which an object would stand still after an outage.
func ControllerOptions() controller.Options {
	limiter := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstDelayAfterError, LongestDelay)
	return controller.Options{RateLimiter: limiter}
}
