package v1

// AnnotationCodeRollout on a RayService says how an edit of serveConfigV2 that restarts replicas takes effect.
const AnnotationCodeRollout = "heliostat.ray.io/serve-code-rollout"

// The values of AnnotationCodeRollout.
const (
	// CodeRolloutInPlace, the default, has Serve replace the replicas in the running cluster.
	CodeRolloutInPlace = "InPlace"
	// CodeRolloutNewCluster starts an upgrade, so the old code serves until the new code runs.
	CodeRolloutNewCluster = "NewCluster"
)

// AnnotationPreviousVersion on a RayService is what a rollback returns to. Clients write it, and the operator does not.
const AnnotationPreviousVersion = "heliostat.ray.io/serve-previous"

// AnnotationServeCode on a RayService's cluster lists the stored code that AnnotationServeConfig names, to keep it stored.
const AnnotationServeCode = "heliostat.ray.io/serve-code"

// ConditionRolledOut is present on a RayService that names stored code. It is true once the spec's version has served,
// and stays so, whatever happens to the cluster, until an edit makes another version.
const ConditionRolledOut = "RolledOut"
