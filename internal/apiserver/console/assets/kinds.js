// What the console knows of each kind.
import { countText, memoryText } from "./amounts.js";
import { age, duration, el, errorNote, link } from "./dom.js";
import { outcomeBadge } from "./history-format.js";
import { shutsDown, waitsForPool } from "./pooled.js";
// The server makes reasons.js, from the classification that the controllers and the doctor use.
import { classes } from "./reasons.js";

export function pageOf(plural, namespace, name) {
  return `#/${plural}/${encodeURIComponent(namespace)}/${encodeURIComponent(name)}`;
}

export function condition(object, type) {
  return object.status?.conditions?.find((found) => found.type === type) ?? {};
}

export function clusterLink(owner, name) {
  return name && link(name, pageOf("rayclusters", owner.metadata.namespace, name));
}

export function poolLink(member, name) {
  return name && link(name, pageOf("rayclusterpools", member.metadata.namespace, name));
}

// listingError explains a list that is not found, which is how Kubernetes answers for a kind that it does not have.
export function listingError(plural, error) {
  if (error.code !== 404) return errorNote(error);
  return errorNote(`Kubernetes does not have the CRD ${plural}. Ask an administrator to install Heliostat's CRDs.`);
}

// healthOf gives ok, waiting, off or broken. A reason that is not listed is broken.
function healthOf(reason = "New") {
  return Object.hasOwn(classes, reason) ? classes[reason] : "broken";
}

export function ago(time) {
  return time && [age(time), " ago"];
}

// unmetDemand is the state of an object whose work Ray has not placed, or undefined.
function unmetDemand(object) {
  const { reason, message } = condition(object, "DemandsUnmet");
  return reason && { health: healthOf(reason), word: reason, message };
}

function clusterState(cluster) {
  const { reason = "New", message } = condition(cluster, "Ready");
  const health = healthOf(reason);
  if (health === "ok") return unmetDemand(cluster) ?? { health, word: "Ready" };
  return { health, word: reason, message };
}

function jobState(job) {
  const { jobDeploymentStatus: stage = "New", jobStatus, reason, message } = job.status ?? {};
  if (stage === "Complete") {
    return { health: "ok", word: jobStatus === "STOPPED" ? "Stopped" : "Succeeded" };
  }
  if (stage === "Failed" && reason === "Stopped") {
    return { health: healthOf(reason), word: reason, message };
  }
  if (stage === "Failed" || stage === "ValidationFailed") {
    // Ray appends the end of the log to its message, and the log has a card of its own.
    return { health: "broken", word: stage, message: message?.split(", last available logs")[0] };
  }

  const cause = condition(job, "Complete");
  const health = healthOf(cause.reason);
  if (health !== "broken" && unmetDemand(job)) return unmetDemand(job);
  const showsReason = health === "broken" || (waitsForPool(job) && cause.reason);
  return { health, word: showsReason ? cause.reason : stage, message: cause.message };
}

function poolState(pool) {
  const { reason = "New", message } = condition(pool, "Ready");
  return { health: healthOf(reason), word: reason, message };
}

function serviceState(service) {
  const { reason = "New", message } = service.status ?? {};
  return { health: healthOf(reason), word: reason, message };
}

// A schedule that works is not healthy while its last run has failed.
function cronJobState(cronJob) {
  const { status, reason = "New", message } = condition(cronJob, "Ready");
  const health = status === "True" ? "ok" : healthOf(reason);
  if (cronJob.spec?.suspend && health !== "broken") return { health: "off", word: "Suspended", message };

  const hasFailed = cronJob.status?.lastResult?.outcome === "Failed";
  if (health === "ok" && hasFailed) return { health: "broken", word: "LastRunFailed", message };
  return { health, word: reason, message };
}

function schedule({ spec }) {
  return spec?.schedule && [el("code", {}, spec.schedule), spec.timeZone && [" ", el("small", {}, spec.timeZone)]];
}

function nextRun({ status }) {
  const time = status?.nextScheduleTime;
  if (!time) return null;

  const secondsLeft = (new Date(time) - Date.now()) / 1000;
  return el("time", { datetime: time, title: time }, secondsLeft > 0 ? `in ${duration(secondsLeft)}` : "due");
}

// A service's first cluster is its pending one until it serves.
function currentSide({ status }) {
  return status?.activeServiceStatus?.rayClusterName ? status.activeServiceStatus : status?.pendingServiceStatus;
}

function nextCluster(service) {
  const pending = service.status?.pendingServiceStatus;
  return pending !== currentSide(service) && clusterLink(service, pending?.rayClusterName);
}

// jobCluster makes no link to a cluster that goes when its job ends.
function jobCluster(job) {
  if (waitsForPool(job)) return ["Awaited from the pool ", poolLink(job, job.status.pool.name)];

  const name = job.status?.rayClusterName;
  const shutDown = job.status?.endTime && shutsDown(job.spec);
  return shutDown ? name : clusterLink(job, name);
}

// Of each kind:
// - state gives an object's health, the word on its badge, and a message;
// - columns gives the cells that its list and summary show;
// - clusterStatus gives the status of the cluster that it runs on now, if there is one.
export const kinds = {
  rayclusters: {
    title: "Clusters",
    noun: "cluster",
    hint: "Create one with: kubectl ray create cluster NAME",
    effectOfSuspending: "Its pods are deleted, and whatever runs on them stops.",
    state: clusterState,
    columns: {
      Workers: ({ status }) => `${status?.readyWorkerReplicas ?? 0} of ${status?.desiredWorkerReplicas ?? 0}`,
      CPUs: ({ status }) => countText(status?.desiredCPU),
      GPUs: ({ status }) => countText(status?.desiredGPU),
      Memory: ({ status }) => memoryText(status?.desiredMemory),
    },
    clusterStatus: ({ status }) => status,
  },

  rayjobs: {
    title: "Jobs",
    noun: "job",
    hint: "Submit one with the button above, or with: kubectl ray job submit",
    effectOfSuspending: "The job stops and its cluster is deleted. Resuming starts it from the beginning.",
    state: jobState,
    columns: {
      Cluster: jobCluster,
      Started: ({ status }) => ago(status?.startTime),
      Ended: ({ status }) => ago(status?.endTime),
    },
    clusterStatus: ({ status }) => (status?.endTime ? undefined : status?.rayClusterStatus),
  },

  rayservices: {
    title: "Services",
    noun: "service",
    hint: "Create one with: kubectl apply -f examples/service.yaml",
    effectOfSuspending: "Its clusters are deleted, and it stops taking requests.",
    state: serviceState,
    columns: {
      Endpoints: ({ status }) => String(status?.numServeEndpoints ?? 0),
      Cluster: (service) => clusterLink(service, currentSide(service)?.rayClusterName),
      "Next cluster": nextCluster,
    },
    clusterStatus: (service) => currentSide(service)?.rayClusterStatus,
  },

  raycronjobs: {
    title: "Cron jobs",
    noun: "cron job",
    hint: "Create one with: kubectl apply -f examples/cron-job.yaml",
    effectOfSuspending: "No new job is started. Jobs that are running go on.",
    state: cronJobState,
    columns: {
      Schedule: schedule,
      Active: ({ status }) => String(status?.active?.length ?? 0),
      "Last run": ({ status }) => ago(status?.lastScheduleTime),
      "Last result": ({ status }) => status?.lastResult && outcomeBadge(status.lastResult.outcome),
      "Next run": nextRun,
    },
    clusterStatus: () => undefined,
  },

  rayclusterpools: {
    title: "Pools",
    noun: "pool",
    hint: "A pool keeps clusters ready, so that jobs start in seconds. Create one with: kubectl apply -f examples/pool.yaml",
    state: poolState,
    columns: {
      Ready: ({ spec, status }) => `${status?.ready ?? 0} of ${spec?.size ?? 0}`,
      Starting: ({ status }) => String(status?.starting ?? 0),
      Taken: ({ status }) => String(status?.taken ?? 0),
      Maximum: ({ spec }) => String(spec?.maxClusters ?? "None"),
      "Waiting jobs": ({ status }) => String(status?.waitingJobs ?? 0),
    },
    clusterStatus: () => undefined,
  },
};
