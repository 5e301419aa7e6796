// The time axis that the timeline and the plots share, so that they line up.
import { el } from "./dom.js";
import { timeText } from "./history-format.js";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const MAX_TICKS = 6;
const tickSteps = [
  ...[1, 2, 5, 10, 15, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14, 30, 90, 365].map((count) => count * DAY),
];

// svg is like el, for the elements of a drawing.
export function svg(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

// axisOf spans all that is known to have happened in a run. Its `percent` places a time on it.
export function axisOf(run) {
  const times = [
    run.start,
    run.end ?? run.deleted ?? run.updated,
    ...run.attempts.flatMap(({ start, end }) => [start, end]),
    ...run.pods.flatMap(({ created, end }) => [created, end]),
    run.usage.at(-1)?.time,
  ].filter(Boolean).map(Date.parse);

  const start = times.reduce((a, b) => Math.min(a, b));
  const end = times.reduce((a, b) => Math.max(a, b), start + SECOND);
  function percent(time) {
    const share = (new Date(time) - start) / (end - start);
    return Number((100 * Math.min(1, Math.max(0, share))).toFixed(3));
  }
  return { start, end, percent };
}

// lane is one row of a chart: a label, and a drawing along the axis.
export function lane(label, drawing, style = "") {
  return el("div", { class: `lane ${style}` }, el("div", { class: "lane-label" }, label), drawing);
}

export function tickLane(axis) {
  const step = tickSteps.find((length) => (axis.end - axis.start) / length <= MAX_TICKS) ?? tickSteps.at(-1);
  const format = new Intl.DateTimeFormat(undefined, tickFormat(step));
  // Ticks fall on round times of the reader's clock.
  const zone = new Date(axis.start).getTimezoneOffset() * MINUTE;
  const first = Math.ceil((axis.start - zone) / step) * step + zone;

  const ticks = [];
  for (let time = first; time <= axis.end; time += step) {
    const percent = axis.percent(time);
    const x = `${percent}%`;
    ticks.push(svg("g", {},
      svg("line", { x1: x, x2: x, y1: 0, y2: 5 }),
      svg("text", { x, y: 18, "text-anchor": anchorAt(percent) }, format.format(time)),
    ));
  }
  const label = `From ${timeText(axis.start)} to ${timeText(axis.end)}`;
  return lane("", svg("svg", { class: "ticks", role: "img", "aria-label": label }, ticks), "axis");
}

function tickFormat(step) {
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  if (step < MINUTE) return { ...clock, second: "2-digit" };
  if (step < 6 * HOUR) return clock;
  if (step < DAY) return { ...clock, weekday: "short" };
  return { month: "short", day: "numeric" };
}

// anchorAt keeps a label near either end inside the drawing.
function anchorAt(percent) {
  if (percent < 2) return "start";
  return percent > 98 ? "end" : "middle";
}

// legend takes pairs of a swatch's class and its meaning.
export function legend(entries) {
  const items = entries.map(([style, text]) => el("li", {}, el("span", { class: `swatch ${style}` }), text));
  return el("ul", { class: "legend" }, items);
}
