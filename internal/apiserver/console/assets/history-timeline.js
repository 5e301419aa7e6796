// A run's attempts, pods and failures over time.
import { call } from "./api.js";
import { badge, button, el, note } from "./dom.js";
import { attemptPath } from "./history-api.js";
import { axisOf, lane, legend, svg, tickLane } from "./history-axis.js";
import { amount, counted, healthOf, plain, textBlock, timeText, when } from "./history-format.js";
import { replace } from "./history-loading.js";
import { fromArray, pagedList } from "./history-paging.js";

const FIRST_ATTEMPTS = 5;
const FIRST_PODS = 8;
const MORE_PODS = 200;
const MARKED_TASKS = 50;
const FAILURES_PER_PAGE = 5;
// A bar is at least this percentage of the axis wide, so that it can be seen.
const THINNEST_BAR = 0.3;

export function timeline(run, signal) {
  if (run.attempts.length === 0) return note("Nothing was started for this run.");

  const axis = axisOf(run);
  const pods = Map.groupBy(run.pods, (pod) => pod.attempt);
  const draw = (attempt) => el("div", { class: "attempt" },
    attemptLane(attempt, axis),
    failedTaskLane(run, attempt, axis, signal),
    podLanes(pods.get(attempt.number) ?? [], attempt, axis),
  );

  const earlier = run.attempts.slice(0, -FIRST_ATTEMPTS);
  const folded = el("div");
  if (earlier.length > 0) {
    const unfold = () => replace(folded, earlier.map(draw));
    folded.append(button(`Show ${counted(earlier.length, "earlier attempt")}`, unfold, "as-link"));
  }

  return [
    el("div", { class: "chart" }, folded, run.attempts.slice(-FIRST_ATTEMPTS).map(draw), tickLane(axis)),
    legend([["starting", "Pod starting"], ["ready", "Pod ready"], ["failure", "Failure"]]),
  ];
}

function track(description, ...shapes) {
  return svg("svg", { class: "track", role: "img", "aria-label": description }, svg("title", {}, description), shapes);
}

function bar(style, from, to, axis) {
  const x = Math.min(axis.percent(from), 100 - THINNEST_BAR);
  const width = Math.max(axis.percent(to) - x, THINNEST_BAR);
  return svg("rect", { class: style, x: `${x}%`, width: `${width}%`, y: 5, height: 12, rx: 2 });
}

function failureMark(time, description, axis) {
  const title = svg("title", {}, `${timeText(time)}: ${description}`);
  return svg("circle", { class: "failure", cx: `${axis.percent(time)}%`, cy: 11, r: 6 }, title);
}

function attemptLane({ number, outcome, cause, start, end }, axis) {
  const result = cause ? `${outcome}, ${cause}` : outcome;
  const description = `Attempt ${number}: ${result}. Started ${timeText(start)}.`;
  const label = [el("strong", {}, `Attempt ${number}`), " ", el("small", { title: result }, result)];
  return lane(label, track(description, bar(`span ${healthOf(outcome)}`, start, end ?? axis.end, axis)));
}

// failedTaskLane is filled later. If that fails it stays empty, and the section of failed tasks says why.
function failedTaskLane(run, attempt, axis, signal) {
  if (!attempt.ray?.tasks?.FAILED) return null;

  const place = el("div", {}, lane("Failed tasks", track("Failed tasks")));
  function draw({ items, total }) {
    const ended = (items ?? []).filter((task) => task.end);
    const marks = ended.map((task) => failureMark(task.end, `${task.name} failed`, axis));
    const label = total > MARKED_TASKS ? `Last ${MARKED_TASKS} of ${amount(total)} failed tasks` : counted(total, "failed task");
    replace(place, lane(label, track(label, marks)));
  }

  call(`${attemptPath(run, attempt)}/failed-tasks?limit=${MARKED_TASKS}`, { signal }).then(draw, () => {});
  return place;
}

// podLanes starts with the head and the pods that failed, and adds the others on request.
function podLanes(pods, attempt, axis) {
  const waiting = pods.toSorted((a, b) => rank(a) - rank(b) || Date.parse(a.created) - Date.parse(b.created));
  const lanes = el("div");
  const more = button("", () => add(MORE_PODS), "as-link");

  function add(count) {
    lanes.append(...waiting.splice(0, count).map((pod) => podLane(pod, attempt, axis)));
    more.hidden = waiting.length === 0;
    more.textContent = waiting.length > MORE_PODS
      ? `Show ${MORE_PODS} of ${amount(waiting.length)} more pods`
      : `Show ${counted(waiting.length, "more pod")}`;
  }

  add(FIRST_PODS);
  return [lanes, more];
}

function rank(pod) {
  if (pod.role === "head") return 0;
  return failuresOf(pod).length > 0 ? 1 : 2;
}

function podLane(pod, attempt, axis) {
  const end = pod.end ?? attempt.end ?? axis.end;
  const description = [
    `${pod.name}: created ${timeText(pod.created)}`,
    pod.ready ? `ready ${timeText(pod.ready)}` : "never ready",
    pod.end && `ended ${timeText(pod.end)}`,
    pod.node && `on node ${pod.node}`,
    pod.reason,
  ].filter(Boolean).join(", ");

  // The pods of one cluster differ only in how their names end.
  const prefix = `${attempt.cluster}-`;
  const shortName = pod.name.startsWith(prefix) ? pod.name.slice(prefix.length) : pod.name;
  const failures = failuresOf(pod);
  const label = el("span", { title: pod.name, class: failures.length > 0 && "failed" }, shortName);
  const drawing = track(description,
    bar("starting", pod.created, pod.ready ?? end, axis),
    pod.ready && bar("ready", pod.ready, end, axis),
    failures.map(({ time, reason }) => failureMark(time ?? end, reason, axis)),
  );
  return lane(label, drawing, "of-pod");
}

// failuresOf gives each death of a pod's containers, and the pod's own reason if that is another one.
function failuresOf(pod) {
  const failures = (pod.deaths ?? []).map(({ container, time, reason, exitCode, lastLines }) => {
    return { subject: pod.name, time, reason, detail: `container ${container}, exit code ${exitCode}`, lastLines };
  });

  const message = pod.message?.replace(`pod ${pod.name}: `, "");
  const same = failures.findLast(({ reason }) => reason === pod.reason);
  if (same) same.message = message;
  if (pod.reason && !same) failures.push({ subject: pod.name, time: pod.end, reason: pod.reason, message });
  return failures;
}

// attemptFailure is for an attempt before the last, whose cause the top of the page does not give.
function attemptFailure({ number, end, outcome, cause, message, findings }) {
  return { subject: `Attempt ${number}`, time: end, reason: cause ?? outcome, message, findings };
}

// failureList gives the words for the timeline's marks, the earliest first.
export function failureList(run, signal) {
  const earlierAttempts = run.attempts.slice(0, -1).filter(({ outcome }) => outcome === "Failed");
  const failures = [...run.pods.flatMap(failuresOf), ...earlierAttempts.map(attemptFailure)];
  if (failures.length === 0) return null;

  failures.sort((a, b) => Date.parse(a.time ?? run.updated) - Date.parse(b.time ?? run.updated));
  return [
    el("h3", {}, "Failures"),
    pagedList({
      noun: "failures",
      source: fromArray(failures, ({ subject, reason, message }) => [subject, reason, message].join(" ")),
      pageSize: FAILURES_PER_PAGE,
      draw: (items) => items.map(failureEntry),
      signal,
    }),
  ];
}

function failureEntry({ subject, time, reason, detail, message, lastLines, findings = [] }) {
  const circumstances = el("small", {}, when(time), detail && `, ${detail}`);
  return el("div", { class: "entry" },
    el("div", { class: "entry-head" }, el("strong", {}, subject), badge("broken", reason), circumstances),
    message && el("p", { class: "message" }, plain(message)),
    findings.map(({ cure }) => el("p", {}, el("strong", {}, "Cure: "), cure)),
    lastLines && el("details", {}, el("summary", {}, "Its last lines"), textBlock(lastLines.join("\n"))),
  );
}
