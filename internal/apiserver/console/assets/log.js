// Draws a job's log.
import { el, fill, note } from "./dom.js";

const COLOUR_CODES = /\x1b\[[0-9;]*m/g;
// A reader who has scrolled to within this many pixels of the end is following the log.
const END_MARGIN = 8;

// drawLog keeps the reader's place: at the end if they were following, and otherwise where they were.
export function drawLog(target, { source, log }) {
  if (!log) {
    fill(target, note(source === "none" ? "The job has not started." : "The job has printed nothing."));
    return;
  }

  const before = target.querySelector("pre");
  const offset = before?.scrollTop;
  const following = !before || before.scrollHeight - offset - before.clientHeight < END_MARGIN;

  const attributes = { id: "log", tabindex: 0, "data-key": "log", "aria-label": "The job's log" };
  const origin = source === "saved" ? "saved when the job ended" : "live";
  fill(target,
    el("pre", attributes, log.replace(COLOUR_CODES, "")),
    note(`Up to its last 500 lines, ${origin}.`),
  );

  const after = target.querySelector("pre");
  after.scrollTop = following ? after.scrollHeight : offset;
}
