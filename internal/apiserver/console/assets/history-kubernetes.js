// The rest of a record: Kubernetes' events and objects, and what the recorder left out.
import { call } from "./api.js";
import { badge, el, note } from "./dom.js";
import { runPath } from "./history-api.js";
import { amount, labelledTable, textBlock, when } from "./history-format.js";
import { loader } from "./history-loading.js";
import { fromArray, pagedList } from "./history-paging.js";

const ROWS_PER_PAGE = 10;

export function eventList(run, signal) {
  const latestFirst = run.events.toSorted((a, b) => Date.parse(b.time) - Date.parse(a.time));
  return pagedList({
    noun: "events",
    source: fromArray(latestFirst, ({ type, reason, kind, name, message }) => [type, reason, kind, name, message].join(" ")),
    pageSize: ROWS_PER_PAGE,
    draw: (events) => labelledTable(["Time", "Reason", "Message"], events.map(eventRow)),
    empty: "No events were recorded.",
    signal,
  });
}

function eventRow({ time, type, reason, kind, name, message, count }) {
  return [
    when(time),
    type === "Warning" ? badge("broken", reason) : reason,
    [message, el("small", {}, `${kind} ${name}`, count > 1 && `, ${amount(count)} times`)],
  ];
}

export function objectList(run, signal) {
  const body = el("div");
  const show = loader(body, signal);
  show(async (whileWanted) => {
    const { items } = await call(`${runPath(run)}/objects`, { signal: whileWanted });
    if (!items?.length) return note("No objects were recorded.");
    return [items.map(objectEntry), note("Each is as it was last seen, with its secret values taken out.")];
  });
  return body;
}

function objectEntry(object) {
  return el("details", { class: "object" },
    el("summary", {}, el("span", { class: "kind" }, object.kind), " ", object.metadata?.name),
    textBlock(JSON.stringify(object, null, 2)),
  );
}

// cutsOf gives what the record and each of its attempts lack.
export function cutsOf(run) {
  const ofAttempts = run.attempts.flatMap(({ number, ray }) => {
    return (ray?.cuts ?? []).map((cut) => ({ ...cut, attempt: run.attempts.length > 1 && number }));
  });
  return [...run.cuts, ...ofAttempts];
}

export function cutList(run, signal) {
  const row = ({ what, why, attempt }) => [[what, attempt && el("small", {}, `Attempt ${attempt}`)], why];
  return pagedList({
    noun: "cuts",
    source: fromArray(cutsOf(run), ({ what, why }) => `${what} ${why}`),
    pageSize: ROWS_PER_PAGE,
    draw: (cuts) => labelledTable(["What", "Why"], cuts.map(row)),
    empty: "Nothing was cut.",
    signal,
  });
}
