package reasons

// Reasons that every kind can report, for what others do to the objects that the operator makes.
const (
	ChangedByAdmission = "ChangedByAdmission"
	DeletedAtOnce      = "DeletedAtOnce"
)

// IsHoldUp reports whether a reason says that something cannot be made, because of a quota, a policy or a deletion.
func IsHoldUp(reason string) bool {
	switch reason {
	case ChangedByAdmission, DeletedAtOnce, QuotaExceeded, SubmitterHasNoPod:
		return true
	}
	return IsRefusal(reason)
}
