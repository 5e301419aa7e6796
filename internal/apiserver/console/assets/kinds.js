// What the console knows of each kind.
import { age, link } from "./dom.js";

export const pageOf = (plural, namespace, name) => `#/${plural}/${encodeURIComponent(namespace)}/${encodeURIComponent(name)}`;
export const condition = (object, type) => object.status?.conditions?.find((found) => found.type === type) ?? {};

const ordinary = /^(Starting|NotReady|Waiting.*|Deploying|ShiftingTraffic|Initializing|Submitting|Running|Retrying|New)$/;
const byReason = (reason = "New") => (reason.startsWith("Suspend") ? "off" : ordinary.test(reason) ? "waiting" : "broken");
const clusterLink = (object, name) => name && link(name, pageOf("rayclusters", object.metadata.namespace, name));

export const kinds = {
  rayclusters: {
    title: "Clusters", noun: "cluster", hint: "Create one with: kubectl ray create cluster NAME",
    suspends: "Its pods are deleted, and whatever runs on them stops.",
    state(object) {
      const ready = condition(object, "Ready");
      return ready.reason === "AllPodsReady" ? { health: "ok", word: "Ready" } : { health: byReason(ready.reason), word: ready.reason ?? "New", message: ready.message };
    },
    columns: {
      Workers: ({ status = {} }) => `${status.readyWorkerReplicas ?? 0} of ${status.desiredWorkerReplicas ?? 0}`,
      CPUs: ({ status }) => status?.desiredCPU,
      GPUs: ({ status }) => status?.desiredGPU,
      Memory: ({ status }) => status?.desiredMemory,
    },
    cluster: (object) => object.status,
  },
  rayjobs: {
    title: "Jobs", noun: "job", hint: "Submit one with the button above, or with: kubectl ray job submit",
    suspends: "The job stops and its cluster is deleted. Resuming starts it from the beginning.",
    state(object) {
      const { jobDeploymentStatus: stage, jobStatus, message } = object.status ?? {}, why = condition(object, "Complete");
      if (stage === "Complete") return { health: "ok", word: jobStatus === "STOPPED" ? "Stopped" : "Succeeded" };
      if (stage === "Failed" || stage === "ValidationFailed") return { health: "broken", word: stage, message: message?.split(", last available logs")[0] };
      const health = byReason(why.reason);
      return { health, word: health === "broken" ? why.reason : stage ?? "New", message: why.message };
    },
    columns: {
      Cluster: (object) => (object.status?.endTime && object.spec?.shutdownAfterJobFinishes ? object.status.rayClusterName : clusterLink(object, object.status?.rayClusterName)),
      Started: ({ status }) => status?.startTime && [age(status.startTime), " ago"],
      Ended: ({ status }) => status?.endTime && [age(status.endTime), " ago"],
    },
    cluster: ({ status }) => (status?.endTime ? undefined : status?.rayClusterStatus),
  },
  rayservices: {
    title: "Services", noun: "service", hint: "Create one with: kubectl apply -f examples/service.yaml",
    suspends: "Its clusters are deleted, and it stops taking requests.",
    state: ({ status = {} }) => ({ health: status.reason === "Serving" ? "ok" : byReason(status.reason), word: status.reason ?? "New", message: status.message }),
    columns: {
      Endpoints: ({ status }) => String(status?.numServeEndpoints ?? 0),
      Cluster: (object) => clusterLink(object, object.status?.activeServiceStatus?.rayClusterName),
      "Next cluster": (object) => clusterLink(object, object.status?.pendingServiceStatus?.rayClusterName),
    },
    cluster: ({ status }) => status?.activeServiceStatus?.rayClusterStatus,
  },
  raycronjobs: {
    title: "Cron jobs", noun: "cron job", hint: "Create one with: kubectl apply -f examples/cron-job.yaml",
    suspends: "No new job is started. Those that run go on.",
    state(object) {
      const ready = condition(object, "Ready");
      return { health: ready.status === "True" ? "ok" : byReason(ready.reason), word: object.spec?.suspend ? "Suspended" : ready.reason ?? "New", message: ready.message };
    },
    columns: {
      Schedule: ({ spec }) => spec?.schedule,
      Active: ({ status }) => String(status?.active?.length ?? 0),
      "Last run": ({ status }) => status?.lastScheduleTime && [age(status.lastScheduleTime), " ago"],
    },
    cluster: () => undefined,
  },
};
