// A cron job's runs: the RayJobs that it still has, and those that only the history remembers.
import { objectPath, repeat, watch } from "./api.js";
import { badge, el, errorNote, fill, link, note, table } from "./dom.js";
import { runAddress } from "./history-address.js";
import { lasted, outcomeBadge } from "./history-format.js";
import { ago, kinds, pageOf } from "./kinds.js";
import { recordedRuns } from "./recorded.js";

const MAX_RUNS = 20;
const HISTORY_MS = 15000;
// The table is redrawn this often even if nothing changes, so that its ages stay true.
const REDRAW_MS = 5000;

// followRuns keeps `target` current until the signal aborts. `current` gives the cron job, or undefined.
export function followRuns(target, current, signal) {
  const { namespace, name } = current().metadata;
  let jobs;
  let records = [];

  watch({
    path: objectPath(namespace, "rayjobs"),
    query: new URLSearchParams({ labelSelector: `ray.io/cronjob-name=${name}` }).toString(),
    signal,
    onChange(listed) {
      jobs = listed;
      draw();
    },
    onError(error) {
      jobs = undefined;
      fill(target, error.code === 403 ? note(error.message) : errorNote(error));
    },
  });
  repeat({ signal, pauseMs: HISTORY_MS, step: readHistory, onError: draw });
  repeat({ signal, pauseMs: REDRAW_MS, step: draw, onError: (error) => fill(target, errorNote(error)) });

  async function readHistory() {
    records = await recordedRuns(namespace, name, { limit: MAX_RUNS + 1, signal });
    draw();
  }

  function draw() {
    const cronJob = current();
    if (!jobs || !cronJob) return;

    const own = jobs.filter((job) => job.metadata.ownerReferences?.some(({ uid }) => uid === cronJob.metadata.uid));
    const existing = new Set(jobs.map((job) => job.metadata.uid));
    const deleted = records.filter((record) => isRecordOf(cronJob, record) && !existing.has(record.uid));
    fill(target, runTable([...own.map(runOfJob), ...deleted.map(runOfRecord)], cronJob));
  }
}

function isRecordOf({ metadata }, { parent, start }) {
  const isOfNamesake = new Date(start) < new Date(metadata.creationTimestamp);
  return parent?.kind === "RayCronJob" && parent.name === metadata.name && !isOfNamesake;
}

function runOfJob(job) {
  const { metadata, status = {} } = job;
  const { health, word } = kinds.rayjobs.state(job);
  return {
    name: link(metadata.name, pageOf("rayjobs", metadata.namespace, metadata.name)),
    state: badge(health, word),
    cause: status.exception ?? status.reason,
    start: metadata.creationTimestamp,
    end: status.endTime,
  };
}

function runOfRecord(record) {
  return {
    name: [link(record.name, runAddress(record)), " ", el("small", {}, "in history")],
    state: outcomeBadge(record.outcome),
    cause: record.cause,
    start: record.start,
    end: record.end,
  };
}

function runTable(runs, { status }) {
  if (runs.length === 0) return note(status?.lastResult ? "Its runs have been deleted." : "It has not run yet.");

  runs.sort((a, b) => new Date(b.start) - new Date(a.start));
  return [
    table(["Job", "Status", "Cause", "Started", "Took"], runs.slice(0, MAX_RUNS).map(runRow)),
    runs.length > MAX_RUNS && note(`These are the latest ${MAX_RUNS}.`),
  ];
}

function runRow({ name, state, cause, start, end }) {
  return [name, state, cause, ago(start), lasted(start, end)];
}
