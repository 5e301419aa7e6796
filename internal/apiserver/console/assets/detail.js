// The page of one object.
import { actionsFor } from "./actions.js";
import { call, consolePath, eventsPath, fieldSelector, objectPath, repeat, watch } from "./api.js";
import { applicationsCard } from "./applications.js";
import { findingCard, podTree } from "./diagnosis.js";
import { age, badge, card, el, errorNote, fill, link, note, table } from "./dom.js";
import { listAddress } from "./history-address.js";
import { kinds, listingError } from "./kinds.js";
import { logView, readLog } from "./log.js";
import { followQueue } from "./queue.js";
import { guardedButton, lackNote, missingRights } from "./rights.js";
import { followRuns } from "./runs.js";
import { submitJob } from "./submit.js";
import { summaryOf, upgradeCard } from "./summary.js";

const POLL_MS = 3000;
const MAX_EVENTS = 30;
const treeTitles = { raycronjobs: "Latest job", rayclusterpools: "Clusters" };

export async function detailPage(main, plural, namespace, name, signal, me) {
  const kind = kinds[plural];
  const hasLog = plural === "rayjobs";
  const hasRuns = plural === "raycronjobs";
  const isPool = plural === "rayclusterpools";

  const state = el("span");
  const actions = el("div", { class: "actions" });
  const lacks = el("div");
  const notice = loading();
  const findings = el("div");
  const summary = loading();
  const upgrade = el("div");
  const applications = el("div");
  const runs = loading();
  const queue = loading();
  const log = logView();
  const tree = loading();
  const events = loading();
  const body = el("div", { hidden: true },
    findings,
    card("Summary", summary),
    upgrade,
    applications,
    hasRuns && card("Runs", runs),
    isPool && card("Waiting jobs", queue),
    hasLog && card("Log", log.element),
    card(treeTitles[plural] ?? "Groups and pods", tree),
    card("Events", events),
  );
  // The history has jobs and clusters, and no pools.
  const toHistory = !isPool && el("span", { class: "to-history" }, pastRuns("Its history"));
  main.replaceChildren(
    el("p", { class: "crumbs" }, link(kind.title, `#/${plural}`), ` / ${namespace}`, toHistory),
    el("div", { class: "title" }, el("h1", {}, name), state, actions),
    lacks,
    notice,
    body,
  );

  // object is undefined while there is none of this name. uid is that of the last one seen.
  let object;
  let uid;

  const missing = await missingRights({ plural, namespace, name, signal });
  if (missing.list) {
    fill(notice, errorNote(missing.list));
    return;
  }

  watch({
    path: objectPath(namespace, plural),
    query: fieldSelector("metadata.name", name),
    signal,
    onChange: ([current]) => update(current),
    onError: (error) => fill(notice, listingError(plural, error)),
  });

  function pastRuns(text) {
    return link(text, listAddress({ namespace, name }));
  }

  function update(current) {
    object = current;
    if (!object) {
      drawAbsence();
      return;
    }

    const firstSeen = uid === undefined;
    uid = object.metadata.uid;
    if (firstSeen) startPolling();
    drawObject();
  }

  function drawAbsence() {
    body.hidden = true;
    fill(actions);
    fill(lacks);
    fill(state);
    fill(notice, el("div", { class: "empty" },
      el("h2", {}, `There is no ${kind.noun} of this name`),
      note(["It may have been deleted. ", !isPool && pastRuns("Look for it in History")]),
    ));
  }

  function drawObject() {
    const { health, word } = kind.state(object);
    body.hidden = false;
    fill(notice);
    const buttons = actionsFor(plural, () => object, missing);
    if (hasLog && hasEnded(object)) {
      buttons.unshift(guardedButton("Run again", runAgain, { lack: missing.create }));
    }
    fill(actions, buttons);
    fill(lacks, lackNote(buttons));
    fill(state, badge(health, object.metadata.deletionTimestamp ? "Deleting" : word));
    fill(upgrade, upgradeCard(object));
    fill(applications, applicationsCard(object));
    drawSummary();
  }

  function runAgain() {
    submitJob(namespace, { user: me.user, from: object.metadata });
  }

  function drawSummary() {
    if (!object) return;
    fill(summary, summaryOf(plural, object, { hasFindings: findings.hasChildNodes() }));
  }

  function drawDiagnosis(report) {
    const unchecked = report.unchecked && note(`These could not be read: ${report.unchecked.join(", ")}.`);
    fill(findings, report.findings.map(findingCard));
    fill(tree, podTree(report.tree, namespace), unchecked);
    drawSummary();
  }

  function startPolling() {
    const base = consolePath(namespace, plural, name);
    poll(tree, () => `${base}/diagnosis`, drawDiagnosis);
    poll(events, () => eventsPath(namespace, plural, uid), (list) => fill(events, eventTable(list.items)));
    if (hasRuns) followRuns(runs, () => object, signal);
    if (isPool) followQueue(queue, namespace, name, signal);
    if (hasLog) repeat({ signal, pauseMs: POLL_MS, step: drawLog, onError: log.drawError });
  }

  async function drawLog() {
    if (object) log.draw(await readLog(object, signal));
  }

  // poll keeps one part of the page current, and shows any error in its place. A viewer's lack of a right is no error.
  function poll(part, path, draw) {
    repeat({
      signal,
      pauseMs: POLL_MS,
      step: async () => draw(await call(path(), { signal })),
      onError: (error) => fill(part, error.code === 403 ? note(error.message) : errorNote(error)),
    });
  }
}

function hasEnded({ status }) {
  return ["Complete", "Failed", "ValidationFailed"].includes(status?.jobDeploymentStatus);
}

function loading() {
  return el("div", {}, note("Loading…"));
}

function eventTable(events) {
  if (events.length === 0) return note("No recent events. Kubernetes keeps events for about an hour.");

  events.sort((a, b) => lastSeen(b).localeCompare(lastSeen(a)));
  return table(["Age", "Reason", "Message"], events.slice(0, MAX_EVENTS).map(eventRow));
}

function eventRow(event) {
  const reason = event.type === "Warning" ? badge("broken", event.reason) : event.reason;
  return [age(lastSeen(event)), reason, event.note];
}

function lastSeen(event) {
  return event.series?.lastObservedTime ?? event.eventTime ?? event.metadata.creationTimestamp;
}
