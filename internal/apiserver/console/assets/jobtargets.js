// What the job form offers besides a new cluster: the namespace's pools and its clusters.
// A choice is a cluster's name, or POOL and a pool's name. It is empty for a new cluster.
import { call, objectPath } from "./api.js";
import { el } from "./dom.js";
import { kinds } from "./kinds.js";

const POOL = "pool/";

// choiceIn gives the choice that the server's form stands for, and fieldsOf does the reverse.
export function choiceIn({ cluster, pool }) {
  return pool ? POOL + pool : cluster;
}

export function fieldsOf(choice) {
  return choice.startsWith(POOL) ? { cluster: "", pool: choice.slice(POOL.length) } : { cluster: choice, pool: "" };
}

// listTargets leaves a kind undefined if it cannot be listed. The user can still make a new cluster.
export async function listTargets(namespace, signal) {
  async function list(plural) {
    const answer = await call(objectPath(namespace, plural), { signal }).catch(() => ({}));
    return answer.items;
  }
  const [clusters, pools] = await Promise.all([list("rayclusters"), list("rayclusterpools")]);
  return { clusters, pools };
}

// targetOptions offers the wanted choice even if it is not listed, so that the job never moves to another unnoticed.
export function targetOptions(targets, wanted) {
  const { clusters = [], pools = [] } = targets;
  const standalone = clusters.filter(({ metadata }) => !metadata.ownerReferences);
  const choices = new Set([
    ...pools.map(({ metadata }) => POOL + metadata.name),
    ...standalone.map(({ metadata }) => metadata.name),
    wanted,
  ]);
  return [...choices].filter(Boolean).map((choice) => option(choice, targets));
}

function option(choice, targets) {
  const { cluster, pool } = fieldsOf(choice);
  const text = pool ? `One from the pool ${pool}` : cluster;
  const { mark } = outlookOf(choice, targets);
  return el("option", { value: choice }, mark ? `${text} (${mark})` : text);
}

export function targetWarning(choice, targets) {
  const { warning } = outlookOf(choice, targets);
  return warning && el("p", { class: "warning", role: "status" }, warning);
}

// outlookOf may give a mark for a choice's name, and a warning of what would hold the job up.
function outlookOf(choice, { clusters, pools }) {
  const { cluster, pool } = fieldsOf(choice);
  const named = (name) => ({ metadata }) => metadata.name === name;
  if (pool && pools) return poolOutlook(pools.find(named(pool)));
  if (cluster && clusters) return clusterOutlook(clusters.find(named(cluster)));
  return {};
}

function clusterOutlook(cluster) {
  if (!cluster) return { mark: "does not exist", warning: "There is no such cluster here. Choose another." };
  if (cluster.metadata.deletionTimestamp) return { mark: "being deleted", warning: "This cluster is being deleted." };

  const { health, word } = kinds.rayclusters.state(cluster);
  if (health === "off" || cluster.spec?.suspend) {
    return { mark: "suspended", warning: "This cluster is suspended. The job will wait until it is resumed." };
  }
  if (health === "ok") return {};
  return { mark: word, warning: `This cluster's status is ${word}, so the job may have to wait.` };
}

function poolOutlook(pool) {
  if (!pool) return { mark: "does not exist", warning: "There is no such pool here. Choose another." };
  if (pool.metadata.deletionTimestamp) return { mark: "being deleted", warning: "This pool is being deleted." };

  const { ready = 0, taken = 0, waitingJobs = 0 } = pool.status ?? {};
  if (ready > waitingJobs) return { mark: `${ready - waitingJobs} ready` };

  const { health, word } = kinds.rayclusterpools.state(pool);
  if (health === "broken") return { mark: word, warning: `This pool's status is ${word}, so the job may have to wait.` };
  if (taken + waitingJobs >= (pool.spec?.maxClusters ?? Infinity)) {
    return { mark: "full", warning: "This pool is at its maximum. The job will wait until another job's cluster has gone." };
  }
  return { mark: "none ready", warning: "This pool has no ready cluster. The job will wait for one to start." };
}
