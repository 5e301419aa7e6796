// What Ray knew of an attempt: its failed tasks, and its lists of jobs, nodes, actors and tasks.
import { badge, button, el, note } from "./dom.js";
import { readAddress, remember } from "./history-address.js";
import { amount, byteSize, labelledTable, lasted, plain, rayStateBadge, textBlock, when } from "./history-format.js";
import { replace } from "./history-loading.js";
import { fromServer, pagedList } from "./history-paging.js";

const FAILED_TASKS_PER_PAGE = 5;
const ROWS_PER_PAGE = 10;
const SHORT_ID = 12;

// Each list has a function for each of its columns.
const lists = {
  jobs: {
    title: "Jobs",
    columns: {
      Job: (job) => [job.submission ?? job.id, remark(job.entrypoint)],
      Status: (job) => [rayStateBadge(job.status), remark(job.message)],
      "Exit code": (job) => job.exitCode?.toString(),
      Started: (job) => when(job.start),
      Lasted: (job) => lasted(job.start, job.end),
    },
  },
  nodes: {
    title: "Nodes",
    columns: {
      Node: (node) => [node.pod ?? shortID(node.id), el("small", {}, node.head ? `${node.address}, head` : node.address)],
      State: (node) => [rayStateBadge(node.state), remark(node.message)],
      Resources: (node) => resourceText(node.resources ?? {}),
      Started: (node) => when(node.start),
      Ended: (node) => when(node.end),
    },
  },
  actors: {
    title: "Actors",
    columns: {
      Actor: (actor) => [actor.class, el("small", {}, actor.name ?? shortID(actor.id))],
      State: (actor) => [rayStateBadge(actor.state), remark(actor.error)],
      Pod: placeOf,
      Restarts: (actor) => String(actor.restarts ?? 0),
    },
  },
  tasks: {
    title: "Tasks",
    columns: {
      Task: (task) => [task.name, el("small", {}, shortID(task.id), task.try > 0 && `, retry ${task.try}`)],
      State: (task) => [rayStateBadge(task.state), remark(task.errorType)],
      Pod: placeOf,
      Started: (task) => when(task.start),
      Lasted: (task) => lasted(task.start, task.end),
    },
  },
};

function shortID(id) {
  return el("code", { title: id }, id.slice(0, SHORT_ID));
}

function placeOf({ pod, node }) {
  return pod ?? (node && ["node ", shortID(node)]);
}

// remark folds a text of several lines under its first.
function remark(text) {
  if (!text) return null;

  const [first, ...rest] = plain(text).trim().split("\n");
  if (rest.length === 0) return el("small", {}, first);
  return el("details", {}, el("summary", {}, first), textBlock(text));
}

// resourceText leaves out the resources that Ray adds for its own use, such as node:10.0.0.1.
function resourceText(resources) {
  const named = Object.entries(resources).filter(([name]) => !name.startsWith("node:"));
  return named.map(([name, count]) => `${name.endsWith("memory") ? byteSize(count) : amount(count)} ${name}`).join(", ");
}

export function failedTaskList(path, signal) {
  return pagedList({
    noun: "failed tasks",
    source: fromServer(`${path}/failed-tasks`),
    pageSize: FAILED_TASKS_PER_PAGE,
    draw: (tasks) => tasks.map(failedTaskEntry),
    empty: "No failed task was recorded.",
    signal,
  });
}

// failedTaskEntry opens only the first error of a page. The others are often the same.
function failedTaskEntry(task, index) {
  const place = placeOf(task);
  const lastLine = plain(task.error ?? "").trim().split("\n").at(-1);
  return el("div", { class: "entry" },
    el("div", { class: "entry-head" },
      el("strong", {}, task.name),
      badge("broken", task.errorType ?? task.state),
      el("small", {}, when(task.end), place && [" on ", place], task.try > 0 && `, retry ${task.try}`),
    ),
    task.error && el("details", { class: "task-error", open: index === 0 },
      el("summary", {}, el("span", { class: "if-open" }, "Error"), el("span", { class: "if-closed" }, lastLine)),
      textBlock(task.error),
    ),
  );
}

export function rayLists(path, attempt, signal) {
  const body = el("div");
  const tabs = new Map();
  for (const [name, { title }] of Object.entries(lists)) {
    tabs.set(name, button(title, () => choose(name)));
  }

  function choose(name) {
    remember({ list: name });
    show(name);
  }

  function show(name) {
    for (const [other, tab] of tabs) tab.ariaPressed = String(other === name);
    replace(body, name === "tasks" && taskCounts(attempt.ray.tasks ?? {}), rayTable(path, name, signal));
  }

  const wanted = readAddress().query.list;
  show(tabs.has(wanted) ? wanted : "jobs");
  return [
    el("div", { class: "tabs", role: "group", "aria-label": "Ray's lists" }, [...tabs.values()]),
    body,
    note(["States are as of ", when(attempt.ray.pulled), ", when the head last answered."]),
  ];
}

function taskCounts(counts) {
  const parts = Object.entries(counts).map(([state, count]) => `${amount(count)} ${state}`);
  return parts.length > 0 && note(parts.join(" · "));
}

function rayTable(path, name, signal) {
  const { columns } = lists[name];
  const row = (item) => Object.values(columns).map((cell) => cell(item));
  return pagedList({
    noun: name,
    source: fromServer(`${path}/${name}`),
    pageSize: ROWS_PER_PAGE,
    draw: (items) => labelledTable(Object.keys(columns), items.map(row)),
    empty: `No ${name} were recorded.`,
    signal,
  });
}
