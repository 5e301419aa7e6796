// Draws a job's log, which it adds to rather than replaces, so that the reader's selection and place stay.
import { call, consolePath } from "./api.js";
import { el, errorNote, fill, link, note } from "./dom.js";
import { runAddress } from "./history-address.js";
import { plainText } from "./message.js";
import { hasSelection } from "./place.js";
import { recordedLog } from "./recorded.js";

// A reader who has scrolled to within this many pixels of the end is following the log.
const END_MARGIN = 8;
// Old lines are kept for a reader who is busy with them, up to this many characters.
const MAX_KEPT = 2_000_000;

const origins = {
  live: "live",
  saved: "saved when the job ended",
  history: "as the history last recorded them",
};

// readLog turns to the history if there is no other log, none that the user may read, or only a part.
export async function readLog(job, signal) {
  const { namespace, name } = job.metadata;
  const answer = await call(`${consolePath(namespace, "rayjobs", name)}/log`, { signal }).catch((error) => {
    if (error.code !== 403) throw error;
    return { source: "none", why: error.message };
  });
  if (answer.source !== "none" && !answer.cutShort) return answer;

  // The history may be off or down, and the answer already says why there is no log.
  const recorded = await recordedLog(job, signal).catch(() => undefined);
  if (recorded?.log) return { ...answer, ...recorded, source: "history" };
  return { ...answer, record: recorded?.record };
}

// logView gives an element, and the functions that draw an answer or an error in it.
export function logView() {
  const text = document.createTextNode("");
  const pre = el("pre", { id: "log", tabindex: 0, hidden: true, "aria-label": "The job's log" }, text);
  const above = el("div", {}, note("Loading…"));
  const below = el("div");
  // latest is the last answer that was drawn. The text ends with it.
  let latest = "";

  function draw({ source, log = "", why, detail, record, earlierAttempt }) {
    const isEmpty = !log && !why;
    const which = earlierAttempt && note(`This is the log of attempt ${earlierAttempt} of ${record.attemptCount}.`);
    fill(above, why && note(why), detail && errorDetail(detail), which, isEmpty && note("The job has printed nothing."));

    const isCurrent = show(plainText(log));
    const origin = log && `Up to its last 500 lines, ${origins[source]}. `;
    const toHistory = record && link(source === "history" ? "Read all of it in History" : "See this run in History", runAddress(record));
    const footer = isCurrent ? [origin, toHistory] : ["Paused while you have text selected."];
    fill(below, footer.some(Boolean) && note(footer));
  }

  // drawError leaves the lines that were read before.
  function drawError(error) {
    fill(above, errorNote(error));
  }

  // show returns false if the new lines have to wait, because they would take selected ones away.
  function show(next) {
    const isSelected = hasSelection(pre);
    const isAtEnd = pre.scrollHeight - pre.scrollTop - pre.clientHeight < END_MARGIN;
    const overlap = overlapOf(latest, next);
    const canAppend = overlap > 0 && text.length < MAX_KEPT;
    if (isSelected && !canAppend) return false;

    if (canAppend) {
      text.appendData(next.slice(overlap));
    } else {
      text.data = next;
    }
    latest = next;
    pre.hidden = next === "";

    if (isAtEnd && !isSelected) {
      text.deleteData(0, text.length - next.length);
      pre.scrollTop = pre.scrollHeight;
    }
    return true;
  }

  return { element: el("div", {}, above, pre, below), draw, drawError };
}

function errorDetail(detail) {
  return el("details", {}, el("summary", {}, "Details"), el("code", {}, detail));
}

// overlapOf is the length of the longest end of one answer with which the next one starts.
function overlapOf(last, next) {
  const [firstLine] = next.split("\n", 1);
  for (let at = 0; at >= 0 && at < last.length; at = last.indexOf(firstLine, at + 1)) {
    if (next.startsWith(last.slice(at))) return last.length - at;
  }
  return 0;
}
