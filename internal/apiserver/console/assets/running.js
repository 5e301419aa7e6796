// Tells a dialog's reader which running jobs an action concerns.
import { call, consolePath, objectPath } from "./api.js";
import { el, fill, note } from "./dom.js";
import { ownerOf, shortName } from "./owner.js";
import { CLUSTER_LABEL, sharesCluster } from "./pooled.js";

const MAX_NAMED = 8;
const RESTING_STAGES = ["Complete", "Failed", "ValidationFailed", "Suspended"];

// drawRunningJobs fills `target`. `goOn` says that the action leaves the jobs running.
export async function drawRunningJobs(target, { plural, object, goOn, signal }) {
  fill(target, note("Looking for running jobs…"));
  const { jobs, total, unchecked } = await findRunningJobs(plural, object, signal);

  const named = jobs.slice(0, MAX_NAMED);
  fill(target,
    total > 0 && el("div", { class: "running", role: "status" },
      el("strong", {}, headline(total, goOn)),
      el("ul", {}, named.map(jobEntry)),
      total > named.length && el("small", {}, `and ${total - named.length} more`),
    ),
    total === 0 && unchecked.length === 0 && plural !== "rayjobs" && note("No job is running on it."),
    unchecked.map(note),
  );
}

function headline(count, goOn) {
  if (count === 1) return goOn ? "1 job goes on:" : "This stops 1 job:";
  return goOn ? `${count} jobs go on:` : `This stops ${count} jobs:`;
}

function jobEntry({ name, detail }) {
  return el("li", {}, el("span", {}, name), el("small", { title: detail }, detail));
}

// findRunningJobs gives RayJobs and Ray's own jobs, and a sentence for each source that could not be read.
async function findRunningJobs(plural, object, signal) {
  const { namespace } = object.metadata;
  const unchecked = new Set();
  async function read(path, what) {
    try {
      return await call(path, { signal });
    } catch (error) {
      unchecked.add(`${what} could not be checked. ${error.message}`);
      return { items: [] };
    }
  }

  const clusters = clustersOf(plural, object);
  const [all, ...heads] = await Promise.all([
    read(objectPath(namespace, "rayjobs"), "RayJobs"),
    ...clusters.map((name) => {
      return read(`${consolePath(namespace, "rayclusters", name)}/jobs`, "Jobs that were submitted straight to Ray");
    }),
  ]);

  const isConcerned = (job) => belongsTo(job, plural, object) || clusters.includes(clusterOf(job));
  const rayJobs = all.items.filter((job) => isUnderWay(job) && isConcerned(job));
  const idsInRay = new Set(rayJobs.map((job) => job.status?.jobId));
  const direct = heads.flatMap(({ items }) => items).filter((job) => !idsInRay.has(job.id));
  const unlisted = heads.reduce((sum, { omitted = 0 }) => sum + omitted, 0);

  const jobs = [
    ...rayJobs.map((job) => ({ name: job.metadata.name, detail: shortName(ownerOf(job)) })),
    ...direct.map((job) => ({ name: job.id, detail: job.entrypoint })),
  ];
  return { jobs, total: jobs.length + unlisted, unchecked: [...unchecked] };
}

// clustersOf names the clusters that stop with an object.
function clustersOf(plural, { metadata, spec = {}, status = {} }) {
  const names = {
    rayclusters: [metadata.name],
    rayjobs: [!sharesCluster(spec) && status.rayClusterName],
    rayservices: [status.activeServiceStatus?.rayClusterName, status.pendingServiceStatus?.rayClusterName],
    raycronjobs: [],
    rayclusterpools: [],
  };
  return names[plural].filter(Boolean);
}

function belongsTo(job, plural, { metadata, status = {} }) {
  if (plural === "raycronjobs") return status.active?.some(({ name }) => name === job.metadata.name);
  if (plural === "rayclusterpools") return job.status?.pool?.name === metadata.name && Boolean(job.status.rayClusterName);
  return job.metadata.uid === metadata.uid;
}

function clusterOf({ spec, status }) {
  return status?.rayClusterName ?? spec?.clusterSelector?.[CLUSTER_LABEL];
}

function isUnderWay({ status }) {
  return !RESTING_STAGES.includes(status?.jobDeploymentStatus);
}
