// Chooses one of an attempt's logs, pages through it and searches it.
import { call } from "./api.js";
import { el, field, fill, note } from "./dom.js";
import { readAddress, remember, wholeNumber, withQuery } from "./history-address.js";
import { loader, replace } from "./history-api.js";
import { downloadButton, filePath } from "./history-files.js";
import { amount, byteSize, counted, plain } from "./history-format.js";
import { lastPage, pageAround, pageFrom, pageUpTo, splitAtLine, textOf } from "./history-log-pages.js";
import { searchBox, stepButton } from "./history-paging.js";

const MAX_MATCHES = 200;
const MAX_MARKS = 500;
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
    reader = logReader({ path: filePath(path, file), file, search, rememberPlace, signal: whileOpen });
    replace(download, downloadButton({ path, file, failure, signal }));
    replace(body, reader.nodes);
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

// logReader shows one page of a log, and the lines of the whole log that match a search.
function logReader({ path, file, search, rememberPlace, signal }) {
  const matches = el("div", { id: "log-matches" });
  const view = el("div", { class: "log-page" });
  const showMatches = loader(matches, signal);
  const showPage = loader(view, signal);

  // turn shows the page that `read` gives. It scrolls to the line at offset `match`, or else to one end.
  async function turn(read, { match, toEnd } = {}) {
    let page;
    const isShown = await showPage(async (whileWanted) => {
      page = await read(whileWanted);
      return drawPage(page, match);
    });
    if (!isShown || !page) return undefined;

    scrollLog(view.querySelector("pre"), toEnd);
    return page;
  }

  async function step(read, { toEnd, isLast } = {}) {
    const page = await turn(read, { toEnd });
    if (page) rememberPlace({ at: isLast ? "" : page.from, match: "" });
  }

  function goToMatch(match) {
    rememberPlace({ at: "", match });
    turn((wanted) => pageAround(path, match, wanted), { match });
  }

  function drawPage(page, match) {
    const { from, to, size } = page;
    if (size === 0) return note("This log is empty.");

    const isWhole = from === 0 && to === size;
    const extent = isWhole ? `The whole log, ${byteSize(size)}.` : `Bytes ${amount(from)}–${amount(to)} of ${amount(size)}.`;
    const omitted = file.omitted > 0 && ` ${byteSize(file.omitted)} more was not recorded, and the log says where.`;
    return [
      el("pre", { id: "log", tabindex: 0, "aria-label": file.name }, logText(page, match, search.value)),
      el("div", { class: "pager" },
        note([extent, omitted]),
        !isWhole && [
          stepButton("Start", from > 0, () => step((wanted) => pageFrom(path, 0, wanted))),
          stepButton("Earlier", from > 0, () => step((wanted) => pageUpTo(path, from, wanted), { toEnd: true })),
          stepButton("Later", to < size, () => step((wanted) => pageFrom(path, to, wanted))),
          stepButton("End", to < size, () => step((wanted) => lastPage(path, wanted), { toEnd: true, isLast: true })),
        ],
      ),
    ];
  }

  function find(text) {
    matches.replaceChildren();
    return showMatches(async (whileWanted) => {
      if (!text) return null;

      const found = await call(withQuery(`${path}/search`, { text, limit: MAX_MATCHES }), { signal: whileWanted });
      return matchList(found, text, goToMatch);
    });
  }

  // start shows the place that a link names, or the end if the log has no such place.
  function start({ at, match }) {
    find(search.value);
    if (match < file.size) return turn((wanted) => pageAround(path, match, wanted), { match });
    if (at < file.size) return turn((wanted) => pageFrom(path, at, wanted));
    return turn((wanted) => lastPage(path, wanted), { toEnd: true });
  }

  return { nodes: [matches, view], start, find };
}

function scrollLog(log, toEnd) {
  const line = log?.querySelector(".found-line");
  if (line) {
    log.scrollTop = line.offsetTop - log.clientHeight / 3;
  } else if (log && toEnd) {
    log.scrollTop = log.scrollHeight;
  }
}

function logText(page, match, search) {
  if (match === undefined) return marked(textOf(page.bytes), search);

  const [before, line, after] = splitAtLine(page, match);
  return [marked(before, search), el("span", { class: "found-line" }, marked(line, search)), marked(after, search)];
}

// marked highlights a search in a text, whatever its case.
function marked(text, search) {
  if (!search) return plain(text);

  const literal = search.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  // Splitting by a group puts the matches at the odd places.
  const parts = plain(text).split(new RegExp(`(${literal})`, "i"));
  const first = parts.slice(0, 2 * MAX_MARKS).map((part, index) => (index % 2 === 1 ? el("mark", {}, part) : part));
  return [first, parts.slice(2 * MAX_MARKS).join("")];
}

function matchList({ items, total }, search, goToMatch) {
  if (total === 0) return note("No line of this log has that text.");

  const rows = items.map(({ line, offset, text }) => el("li", {},
    el("button", { type: "button", onclick: () => goToMatch(offset) },
      el("small", {}, String(line)),
      el("span", {}, marked(text, search)),
    ),
  ));
  const rest = total > items.length ? ` These are the first ${amount(items.length)}.` : "";
  return [note(`${counted(total, "line matches", "lines match")}.${rest}`), el("ol", { class: "matches" }, rows)];
}
