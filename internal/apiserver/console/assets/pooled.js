// How a job or a cluster stands with its pool. The rules for jobs are those of the Go package internal/rayspec.

export const POOL_LABEL = "heliostat.ray.io/pool";
export const CLUSTER_LABEL = "ray.io/cluster";

// poolOfJob takes a job's spec, and gives the name of the pool that the job takes its clusters from, if any.
export function poolOfJob({ clusterSelector = {} } = {}) {
  return clusterSelector[CLUSTER_LABEL] ? undefined : clusterSelector[POOL_LABEL];
}

// sharesCluster takes a job's spec. A cluster from a pool is the job's own.
export function sharesCluster(spec = {}) {
  return Object.keys(spec.clusterSelector ?? {}).length > 0 && !poolOfJob(spec);
}

// shutsDown takes a job's spec, and says whether the job's cluster goes when the job ends.
export function shutsDown(spec = {}) {
  return Boolean(spec.shutdownAfterJobFinishes || poolOfJob(spec));
}

export function waitsForPool({ metadata, status = {} }) {
  const hasNoCluster = status.jobDeploymentStatus === "Initializing" && !status.rayClusterName;
  return Boolean(status.pool) && hasNoCluster && !metadata.deletionTimestamp;
}
