package v1

// The conditions that every kind shares. kstatus, and so Flux, reads them before it looks at Ready.
const (
	// ConditionStalled is present while an object will not do what its spec asks until someone acts.
	ConditionStalled = "Stalled"
	// ConditionReconciling is present while a spec is being carried out, where no Ready condition says so.
	ConditionReconciling = "Reconciling"
)

// The conditions about quotas and admission.
const (
	// ConditionOverridden is present while a RayJob or a RayService goes on although admission changes one of its children.
	ConditionOverridden = "Overridden"
	// ConditionJobHeldUp is present while a RayCronJob's job, or a RayCluster's clean-up Job, cannot get what it needs.
	ConditionJobHeldUp = "JobHeldUp"
)
