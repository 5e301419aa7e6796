// Shows one page of a log, and the lines of the whole log that match a search.
import { call } from "./api.js";
import { el, note } from "./dom.js";
import { withQuery } from "./history-address.js";
import { amount, byteSize, counted, plain } from "./history-format.js";
import { loader } from "./history-loading.js";
import { lastPage, pageAround, pageFrom, pageUpTo, splitAtLine, textOf } from "./history-log-pages.js";
import { stepButton } from "./history-paging.js";

const MAX_MATCHES = 200;
const MAX_MARKS = 500;

export function logReader({ path, file, rememberPlace, signal }) {
  const matches = el("div", { id: "log-matches" });
  const view = el("div");
  const showMatches = loader(matches, signal);
  const showPage = loader(view, signal);
  const log = el("pre", { id: "log", tabindex: 0, "data-key": "log", "aria-label": file.name });

  // match is the offset of the line that the reader chose among the matches, if they did.
  let page;
  let match;
  let search = "";

  // turn shows the page that `read` gives for an offset, and then calls onShown.
  function turn(read, offset, onShown) {
    async function load(whileWanted) {
      page = await read(path, offset, whileWanted);
      match = read === pageAround ? offset : undefined;
      drawText();
      return page.size === 0 ? note("This log is empty.") : [log, controls()];
    }
    return showPage(load, onShown);
  }

  function drawText() {
    if (page) log.replaceChildren(el("span", {}, logText(page, match, search)));
  }

  function scrollToEnd() {
    log.scrollTop = log.scrollHeight;
  }

  function scrollToMatch() {
    const found = log.querySelector(".found-line mark") ?? log.querySelector(".found-line");
    log.scrollTop = (found?.offsetTop ?? 0) - log.clientHeight / 3;
  }

  function goFrom(offset) {
    turn(pageFrom, offset, () => rememberPlace({ at: offset, match: "" }));
  }

  function goUpTo(offset) {
    turn(pageUpTo, offset, () => {
      rememberPlace({ at: page.from, match: "" });
      scrollToEnd();
    });
  }

  function goToEnd() {
    rememberPlace({ at: "", match: "" });
    turn(lastPage, page.size, scrollToEnd);
  }

  function goToMatch(offset) {
    rememberPlace({ at: "", match: offset });
    turn(pageAround, offset, scrollToMatch);
  }

  function controls() {
    const { from, to, size } = page;
    const omitted = file.omitted > 0 && ` ${byteSize(file.omitted)} more was not recorded, and the log says where.`;
    if (from === 0 && to === size) return note([`This is all of it, ${byteSize(size)}.`, omitted]);

    return el("div", { class: "pager log-pager" },
      note([`Bytes ${amount(from)}–${amount(to)} of ${amount(size)}.`, omitted]),
      stepButton("Start", from > 0, () => goFrom(0)),
      stepButton("Earlier", from > 0, () => goUpTo(from)),
      stepButton("Later", to < size, () => goFrom(to)),
      stepButton("End", to < size, goToEnd),
    );
  }

  function find(text) {
    search = text;
    drawText();
    matches.replaceChildren();
    showMatches(async (whileWanted) => {
      if (!text) return null;

      const found = await call(withQuery(`${path}/search`, { text, limit: MAX_MATCHES }), { signal: whileWanted });
      return matchList(found, text, goToMatch);
    });
  }

  // start shows the place that a link names, or the end if the log has no such place.
  function start(place) {
    if (place.match < file.size) return turn(pageAround, place.match, scrollToMatch);
    if (place.at < file.size) return turn(pageFrom, place.at);
    return turn(lastPage, file.size, scrollToEnd);
  }

  return { nodes: [matches, view], start, find };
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
