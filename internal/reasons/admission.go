package reasons

// Reasons that every kind can report, for what others do to the objects that the operator makes.
const (
	ChangedByAdmission = "ChangedByAdmission"
	DeletedAtOnce      = "DeletedAtOnce"
)
