// The jobs that wait for a pool's clusters.
import { objectPath, repeat, watch } from "./api.js";
import { age, errorNote, fill, link, note, table } from "./dom.js";
import { pageOf } from "./kinds.js";
import { ownerOf, shortName } from "./owner.js";
import { waitsForPool } from "./pooled.js";

const MAX_ROWS = 100;
// The queue is redrawn this often even if nothing changes, so that its times stay true.
const REDRAW_MS = 5000;

// followQueue keeps the waiting jobs in `target` current until the signal aborts.
export function followQueue(target, namespace, name, signal) {
  let waiting;

  watch({
    path: objectPath(namespace, "rayjobs"),
    signal,
    onChange(jobs) {
      waiting = jobs.filter((job) => waitsForPool(job) && job.status.pool.name === name).sort(inOrderOfService);
      draw();
    },
    onError,
  });
  repeat({ signal, pauseMs: REDRAW_MS, step: draw, onError });

  function draw() {
    if (waiting) fill(target, queueTable(waiting));
  }

  function onError(error) {
    waiting = undefined;
    fill(target, error.code === 403 ? note(error.message) : errorNote(error));
  }
}

// inOrderOfService follows the Go package internal/warmpool. It compares text, since a Date would drop microseconds.
function inOrderOfService(a, b) {
  const byAge = a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp);
  const byArrival = a.status.pool.queuedTime.localeCompare(b.status.pool.queuedTime);
  return byAge || byArrival || a.metadata.name.localeCompare(b.metadata.name);
}

function queueTable(jobs) {
  if (jobs.length === 0) return note("No job is waiting.");
  return [
    table(["Place", "Job", "Owner", "Waiting for"], jobs.slice(0, MAX_ROWS).map(queueRow)),
    jobs.length > MAX_ROWS && note(`These are the first ${MAX_ROWS} of ${jobs.length}.`),
  ];
}

function queueRow(job, index) {
  const { name, namespace } = job.metadata;
  return [
    String(index + 1),
    link(name, pageOf("rayjobs", namespace, name)),
    shortName(ownerOf(job)),
    age(job.status.pool.queuedTime),
  ];
}
