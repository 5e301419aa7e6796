// Chooses one of an attempt's logs, and what to search it for.
import { el, field, fill, note } from "./dom.js";
import { readAddress, remember, wholeNumber } from "./history-address.js";
import { downloadButton, filePath } from "./history-files.js";
import { amount, byteSize } from "./history-format.js";
import { loader, replace } from "./history-loading.js";
import { logReader } from "./history-log-reader.js";
import { searchBox } from "./history-paging.js";

// With more logs than this, a box narrows the choice. The choice never offers more than MAX_OFFERED.
const FEW_LOGS = 30;
const MAX_OFFERED = 300;

const roleTitles = { driver: "Drivers", worker: "Workers", system: "Ray's own" };

export function logViewer({ path, attempt, readFiles, signal }) {
  const body = el("div");
  const show = loader(body, signal);
  show(async () => {
    const logs = inReadingOrder(await readFiles(), attempt);
    if (logs.length === 0) return note("No logs were recorded.");
    return logChooser({ path, attempt, logs, signal });
  });
  return body;
}

// inReadingOrder puts the attempt's own driver first, and leaves out the output files.
function inReadingOrder(files, attempt) {
  const isOwn = (file) => file.submission !== undefined && file.submission === attempt.submission;
  const logs = Object.keys(roleTitles).flatMap((role) => files.filter((file) => file.role === role));
  return [...logs.filter(isOwn), ...logs.filter((file) => !isOwn(file))];
}

function logChooser({ path, attempt, logs, signal }) {
  const { query } = readAddress();
  const linked = logs.find(({ number }) => number === wholeNumber(query.file));
  let file = linked ?? logs[0];
  let opened;
  let reader;

  const select = el("select", { id: "log-file", onchange: choose });
  const narrow = searchBox({ id: "log-filter", placeholder: "Pod or file name" }, signal, offer);
  const search = searchBox({ id: "log-search", value: query.search, placeholder: "Text" }, signal, find);
  const download = el("div", { class: "download" });
  const failure = el("div");
  const body = el("div");

  // A link names the attempt too, so that it still leads here after the next attempt has begun.
  function rememberPlace(place) {
    remember({ attempt: attempt.number, file: file.number, ...place });
  }

  function offer() {
    fill(select, logOptions(logs, narrow.value, file));
    select.value = file.number;
  }

  function choose() {
    file = logs.find(({ number }) => number === Number(select.value));
    rememberPlace({ at: "", match: "" });
    open({});
  }

  function find(text) {
    rememberPlace({ search: text });
    reader.find(text);
  }

  function open(place) {
    opened?.abort();
    opened = new AbortController();
    const whileOpen = AbortSignal.any([signal, opened.signal]);
    reader = logReader({ path: filePath(path, file), file, rememberPlace, signal: whileOpen });
    replace(download, downloadButton({ path, file, failure, signal }));
    replace(body, reader.nodes);
    reader.find(search.value);
    return reader.start(place);
  }

  offer();
  const place = linked ? { at: wholeNumber(query.at), match: wholeNumber(query.match) } : {};
  open(place).then(() => {
    if (linked && !signal.aborted) body.closest("section")?.scrollIntoView();
  });

  return [
    el("div", { class: "filters" },
      logs.length > FEW_LOGS && field("Find a log", narrow),
      field("Log", select),
      field("Search this log", search),
      download,
    ),
    failure,
    body,
  ];
}

function logLabel({ pod, name, size }) {
  return `${name} (${[pod, byteSize(size)].filter(Boolean).join(", ")})`;
}

function logOptions(logs, filter, shown) {
  const words = filter.toLowerCase().split(/\s+/);
  const matching = logs.filter(({ pod, name }) => words.every((word) => `${pod} ${name}`.toLowerCase().includes(word)));
  const offered = new Set([...matching.slice(0, MAX_OFFERED), shown]);

  const groups = [...Map.groupBy(offered, ({ role }) => role)].map(([role, files]) => {
    const options = files.map((file) => el("option", { value: file.number }, logLabel(file)));
    return el("optgroup", { label: roleTitles[role] }, options);
  });
  const leftOut = matching.length - MAX_OFFERED;
  return [groups, leftOut > 0 && el("option", { disabled: true }, `${amount(leftOut)} more: type in "Find a log"`)];
}
