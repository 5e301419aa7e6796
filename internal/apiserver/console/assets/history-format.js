// How history writes times, amounts and states.
import { badge, el, table } from "./dom.js";

export const outcomeHealth = {
  Running: "waiting",
  Suspended: "off",
  Succeeded: "ok",
  Failed: "broken",
  Stopped: "off",
  Ended: "off",
  Unknown: "off",
};

export const kindNames = { RayJob: "Job", RayCluster: "Cluster" };

const rayStateHealth = {
  SUCCEEDED: "ok",
  FINISHED: "ok",
  ALIVE: "ok",
  FAILED: "broken",
  STOPPED: "off",
  DEAD: "off",
};

const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
const dayAndClock = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", ...CLOCK });
const inFull = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });
const largeAmount = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const smallAmount = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

// A terminal's codes for colours and for moving the cursor.
const TERMINAL_CODES = /\x1b\[[0-9;?]*[A-Za-z]/g;

export function plain(text) {
  return text.replace(TERMINAL_CODES, "");
}

export function healthOf(outcome) {
  return outcomeHealth[outcome] ?? "off";
}

export function outcomeBadge(outcome) {
  return badge(healthOf(outcome), outcome);
}

export function rayStateBadge(state) {
  return badge(rayStateHealth[state] ?? "waiting", state);
}

// timeText is in the reader's time zone.
export function timeText(time) {
  return dayAndClock.format(new Date(time));
}

export function when(time) {
  if (!time) return null;
  return el("time", { datetime: time, title: inFull.format(new Date(time)) }, timeText(time));
}

// lasted gives the time between two others in two units, as 3m 20s. It is null unless both are known.
export function lasted(start, end) {
  if (!start || !end) return null;

  const milliseconds = Math.max(0, new Date(end) - new Date(start));
  const seconds = Math.round(milliseconds / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (milliseconds > 0 && milliseconds < 1000) return `${milliseconds}ms`;
  if (minutes === 0) return `${seconds}s`;
  if (hours === 0) return twoUnits(minutes, "m", seconds % 60, "s");
  if (hours < 48) return twoUnits(hours, "h", minutes % 60, "m");
  return twoUnits(Math.floor(hours / 24), "d", hours % 24, "h");
}

function twoUnits(large, largeUnit, small, smallUnit) {
  return small === 0 ? `${large}${largeUnit}` : `${large}${largeUnit} ${small}${smallUnit}`;
}

export function amount(number) {
  return (number < 1 ? smallAmount : largeAmount).format(number);
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${amount(count)} ${count === 1 ? noun : plural}`;
}

export function byteSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.max(0, units.findLastIndex((_, index) => bytes >= 1024 ** index));
  return `${amount(bytes / 1024 ** power)} ${units[power]}`;
}

// facts lists the pairs of label and value that have a value.
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return el("dl", {}, known.map(([label, value]) => [el("dt", {}, label), el("dd", {}, value)]));
}

// labelledTable gives each cell its column's heading, which a narrow screen shows in place of the row of headings.
export function labelledTable(headings, rows) {
  const node = table(headings, rows);
  for (const cell of node.querySelectorAll("td")) cell.dataset.label = headings[cell.cellIndex];
  return node;
}

export function textBlock(text) {
  return el("pre", { tabindex: 0 }, plain(text).trimEnd());
}
