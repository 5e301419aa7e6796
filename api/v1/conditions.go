package v1

// The conditions that every kind shares. kstatus, and so Flux, reads them before it looks at Ready.
const (
	// ConditionStalled is present while an object will not do what its spec asks until someone acts.
	ConditionStalled = "Stalled"
	// ConditionReconciling is present while a spec is being carried out, where no Ready condition says so.
	ConditionReconciling = "Reconciling"
)
