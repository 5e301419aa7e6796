// The buttons that change an object. Each asks first.
import { deleteObject, patchObject } from "./change.js";
import { confirm, el } from "./dom.js";
import { kinds } from "./kinds.js";
import { sharesCluster, shutsDown } from "./pooled.js";
import { guardedButton } from "./rights.js";
import { drawRunningJobs } from "./running.js";
import { askToScale } from "./scale.js";

// actionsFor makes an object's buttons. `current` gives the object as it is when one is pressed, and `missing` is
// from missingRights.
export function actionsFor(plural, current, missing) {
  const object = current();
  const lack = missing.patch;

  const buttons = [];
  if (plural === "rayclusters" && object.spec?.workerGroupSpecs?.length > 0) {
    buttons.push(guardedButton("Scale", () => askToScale(current()), { lack }));
  }
  if (canSuspend(plural, object)) {
    const [verb, ask] = object.spec?.suspend ? ["Resume", askToResume] : ["Suspend", askToSuspend];
    buttons.push(guardedButton(verb, () => ask(plural, current()), { lack }));
  }
  const remove = () => askToDelete(plural, current());
  buttons.push(guardedButton("Delete", remove, { lack: missing.delete, style: "danger quiet" }));
  return buttons;
}

function canSuspend(plural, { spec = {}, status = {} }) {
  if (plural !== "rayjobs") return plural !== "rayclusterpools";

  const hasOwnCluster = shutsDown(spec) && !sharesCluster(spec);
  return hasOwnCluster && !status.endTime;
}

function question(verb, plural, { metadata }) {
  return `${verb} the ${kinds[plural].noun} ${metadata.name}?`;
}

function setSuspend(plural, object, suspend, signal) {
  function plan(latest) {
    if (plural === "rayjobs" && latest.status?.endTime) throw new Error("The job has ended meanwhile.");
    if (!latest.spec) return [{ op: "add", path: "/spec", value: { suspend } }];
    return [{ op: "add", path: "/spec/suspend", value: suspend }];
  }
  return patchObject(plural, object, plan, signal);
}

function askToResume(plural, object) {
  confirm({
    title: question("Resume", plural, object),
    verb: "Resume",
    body: el("p", {}, "It starts again."),
    action: (signal) => setSuspend(plural, object, false, signal),
  });
}

function askToSuspend(plural, object) {
  const jobs = el("div");
  confirm({
    title: question("Suspend", plural, object),
    verb: "Suspend",
    body: [el("p", {}, kinds[plural].effectOfSuspending), jobs],
    onOpen: (signal) => drawRunningJobs(jobs, { plural, object, goOn: plural === "raycronjobs", signal }),
    action: (signal) => setSuspend(plural, object, true, signal),
  });
}

function effectOfDeletingPool({ status }) {
  const waiting = status?.waitingJobs ?? 0;
  const effect = "The clusters that no job has are deleted. A job that has taken a cluster keeps it.";
  if (waiting === 0) return effect;
  return `${effect} ${waiting === 1 ? "1 waiting job gets" : `${waiting} waiting jobs get`} none until the pool is made again.`;
}

function askToDelete(plural, object) {
  const isPool = plural === "rayclusterpools";
  const effect = isPool ? effectOfDeletingPool(object) : "Everything that it runs stops. This cannot be undone.";
  const jobs = el("div");
  confirm({
    title: question("Delete", plural, object),
    verb: "Delete",
    danger: true,
    body: [el("p", {}, effect), jobs],
    onOpen: (signal) => drawRunningJobs(jobs, { plural, object, goOn: isPool, signal }),
    async action(signal) {
      await deleteObject(plural, object, signal);
      location.hash = `#/${plural}`;
    },
  });
}
