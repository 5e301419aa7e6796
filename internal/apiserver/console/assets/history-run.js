// The page of one run.
import { call } from "./api.js";
import { button, el, field, link, note } from "./dom.js";
import { listAddress, readAddress, remember, runAddress, wholeNumber } from "./history-address.js";
import { attemptPath, runPath } from "./history-api.js";
import { outputList } from "./history-files.js";
import { outcomeBadge } from "./history-format.js";
import { cutList, eventList, objectList } from "./history-kubernetes.js";
import { loader, replace, whyUnreadable } from "./history-loading.js";
import { logViewer } from "./history-logs.js";
import { findingCards, outcomeCard } from "./history-outcome.js";
import { usagePlots } from "./history-plot.js";
import { failedTaskList, rayLists } from "./history-ray.js";
import { failureList, timeline } from "./history-timeline.js";
import { pageOf } from "./kinds.js";

export function runPage(page, key, signal) {
  document.title = `${key.id} · History · Heliostat`;
  const body = el("div");
  const show = loader(body, signal);
  page.append(
    el("p", { class: "crumbs" }, link("History", listAddress({ namespace: key.namespace })), ` / ${key.namespace}`),
    body,
  );

  async function load(whileShown) {
    let record;
    try {
      record = await call(runPath(key), { signal: whileShown });
    } catch (error) {
      return whyUnreadable(error, refresh);
    }

    // Go writes an empty list as null.
    for (const list of ["attempts", "pods", "events", "usage", "cuts"]) record[list] ??= [];
    document.title = `${record.name} · History · Heliostat`;
    return drawRun(record, refresh, whileShown);
  }

  function refresh() {
    return show(load);
  }

  refresh();
}

function drawRun(run, refresh, signal) {
  const sections = {
    timeline: section("timeline", "Timeline"),
    resources: section("resources", "Resources"),
    failedTasks: section("failed-tasks", "Failed tasks"),
    logs: section("logs", "Logs"),
    events: section("events", "Events"),
    ray: section("ray", "Ray"),
    output: section("output", "Output files"),
    objects: section("objects", "Objects"),
    cuts: section("cuts", "What was cut"),
  };
  sections.timeline.draw(timeline(run, signal), failureList(run, signal));
  sections.resources.draw(usagePlots(run));
  sections.events.draw(eventList(run, signal));
  sections.objects.draw(objectList(run, signal));
  sections.cuts.draw(cutList(run, signal));

  let shown;
  function showAttempt(attempt) {
    shown?.abort();
    shown = new AbortController();
    drawAttempt(sections, run, attempt, AbortSignal.any([signal, shown.signal]));
  }

  const attempt = attemptInAddress(run) ?? run.attempts.findLast(({ ray }) => ray) ?? run.attempts.at(-1);
  showAttempt(attempt);

  return [
    titleBar(run, refresh),
    outcomeCard(run, sections.cuts.jump),
    findingCards(run),
    el("div", { class: "contents" },
      el("div", { role: "group", "aria-label": "Sections" }, Object.values(sections).map(({ title, jump }) => button(title, jump))),
      run.attempts.length > 1 && attemptChoice(run, attempt, showAttempt),
    ),
    Object.values(sections).map(({ node }) => node),
  ];
}

// section is a card whose body is drawn later. The address is taken by the route, so a button leads to it.
function section(id, title) {
  const scope = el("small");
  const heading = el("h2", { tabindex: -1 }, title, scope);
  const body = el("div");
  const node = el("section", { class: "card", id }, heading, body);
  return {
    title,
    node,
    scope,
    draw: (...content) => replace(body, content),
    jump() {
      node.scrollIntoView();
      heading.focus({ preventScroll: true });
    },
  };
}

function titleBar(run, refresh) {
  const livePage = pageOf(`${run.kind.toLowerCase()}s`, run.namespace, run.name);
  return el("div", { class: "title" },
    el("h1", {}, run.name),
    outcomeBadge(run.outcome),
    el("div", { class: "actions" },
      !run.deleted && link("Live page", livePage),
      !run.closed && button("Refresh", refresh),
      // Browsers offer the clipboard only over HTTPS and on loopback.
      navigator.clipboard && button("Copy link", copyLink),
    ),
  );
}

async function copyLink({ target }) {
  const copied = await navigator.clipboard.writeText(location.href).then(() => true, () => false);
  target.textContent = copied ? "Copied" : "Copy it from the address bar";
  setTimeout(() => (target.textContent = "Copy link"), 2000);
}

function attemptInAddress(run) {
  const wanted = wholeNumber(readAddress().query.attempt);
  return run.attempts.find(({ number }) => number === wanted);
}

function attemptChoice(run, shown, showAttempt) {
  const options = run.attempts.map(({ number, outcome }) => {
    return el("option", { value: number, selected: number === shown.number }, `${number}: ${outcome}`);
  });
  const select = el("select", { id: "attempt", onchange }, options);

  function onchange() {
    // Each attempt numbers its own files.
    remember({ attempt: select.value, file: "", at: "", match: "" });
    showAttempt(attemptInAddress(run));
  }

  return field("Attempt", select);
}

// drawAttempt fills the sections that show one attempt.
function drawAttempt({ failedTasks, logs, ray, output }, run, attempt, signal) {
  const sections = [failedTasks, logs, ray, output];
  for (const { scope } of sections) {
    scope.textContent = run.attempts.length > 1 ? ` of attempt ${attempt.number}` : "";
  }

  if (!attempt?.ray) {
    for (const { draw } of sections) draw(note("None. Ray's head never answered the recorder."));
    return;
  }

  const path = attemptPath(run, attempt);
  const readFiles = sharedRead(`${path}/files`, signal);
  const shared = attempt.clusterRecord && sharedClusterNote(run, attempt);
  failedTasks.draw(failedTaskList(path, signal));
  logs.draw(logViewer({ path, attempt, readFiles, signal }), shared);
  ray.draw(rayLists(path, attempt, signal));
  output.draw(outputList({ path, readFiles, signal }));
}

// sharedRead lets several parts of the page use one answer. After a failure it asks again.
function sharedRead(path, signal) {
  let reading;
  return async () => {
    reading ??= call(path, { signal });
    try {
      return (await reading).items ?? [];
    } catch (error) {
      reading = undefined;
      throw error;
    }
  };
}

function sharedClusterNote({ namespace }, { cluster, clusterRecord }) {
  const record = link(cluster, runAddress({ namespace, id: clusterRecord }));
  return note(["The job ran on the shared cluster ", record, ", whose record has the pods and the other logs."]);
}
