package doctor

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
)

const (
	// timeToNotice is how long the operator may take to notice a new object.
	timeToNotice = 5 * time.Second
	// leaseLifetime is how long a lease counts as held after its last renewal.
	leaseLifetime = time.Minute
)

// checkOperator finds out whether any operator acts on the object.
func (v *visit) checkOperator(ctx context.Context, object client.Object, conditions []metav1.Condition, managedBy *string) {
	if rayv1.ManagedElsewhere(managedBy) {
		return
	}

	// Few users may read leases, so a failure to is not worth reporting.
	var leases coordinationv1.LeaseList
	leasesErr := v.Client.List(ctx, &leases, client.MatchingFields{"metadata.name": config.LeaseName})

	operatorRuns := slices.ContainsFunc(leases.Items, isHeld)
	neverSeen := len(conditions) == 0 && time.Since(object.GetCreationTimestamp().Time) > timeToNotice
	where := kindAndName(object)

	switch {
	case neverSeen && operatorRuns:
		v.add(Finding{Cause: NotWatched, Where: where, Problem: "An operator runs, but it has never looked at this object."})
	case neverSeen && leasesErr != nil:
		const problem = "No operator has looked at this object: either none runs, or none watches this namespace. " +
			"Your rights do not show which, so tell whoever runs the operator."
		v.add(Finding{Cause: NoOperator, Where: where, Problem: problem})
	case neverSeen:
		v.add(Finding{Cause: NoOperator, Where: where, Problem: "No operator has looked at this object."})
	case len(leases.Items) > 0 && !operatorRuns:
		const problem = "No operator holds the lease, so nothing is healed and status may be out of date."
		v.add(Finding{Cause: NoOperator, Where: where, Problem: problem})
	}
}

func isHeld(lease coordinationv1.Lease) bool {
	if ptr.Deref(lease.Spec.HolderIdentity, "") == "" || lease.Spec.RenewTime == nil {
		return false
	}
	return time.Since(lease.Spec.RenewTime.Time) < leaseLifetime
}
