// Shows a long list a page at a time, so that its length does not slow the browser.
import { call } from "./api.js";
import { button, el, note } from "./dom.js";
import { withQuery } from "./history-address.js";
import { amount } from "./history-format.js";
import { loader } from "./history-loading.js";

const TYPING_PAUSE_MS = 250;

export function stepButton(text, isPossible, onclick) {
  const node = button(text, onclick);
  node.disabled = !isPossible;
  return node;
}

// pager is null for a list of one page. Pages count from 1.
export function pager({ page, pageSize, total, turnTo }) {
  if (page === 1 && total <= pageSize) return null;

  const first = (page - 1) * pageSize + 1;
  const last = Math.min(page * pageSize, total);
  return el("div", { class: "pager" },
    note(`${amount(first)}–${amount(last)} of ${amount(total)}`),
    stepButton("Previous", page > 1, () => turnTo(page - 1)),
    stepButton("Next", last < total, () => turnTo(page + 1)),
  );
}

// searchBox calls onSearch when the typing pauses, or at once on Enter.
export function searchBox(attributes, signal, onSearch) {
  const input = el("input", { type: "search", autocomplete: "off", ...attributes, oninput: wait, onkeydown: onKey });
  let timer;

  function search() {
    clearTimeout(timer);
    if (!signal.aborted) onSearch(input.value);
  }

  function wait() {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_PAUSE_MS);
  }

  function onKey(event) {
    if (event.key === "Enter") search();
  }

  return input;
}

// fromServer is a source of pages for one of an attempt's lists.
export function fromServer(path) {
  return (query, signal) => call(withQuery(path, query), { signal });
}

// fromArray is a source of pages for items that the browser has. textOf gives what a search looks at.
export function fromArray(items, textOf) {
  return async ({ search, offset, limit }) => {
    const wanted = search.toLowerCase();
    const matching = items.filter((item) => textOf(item).toLowerCase().includes(wanted));
    return { items: matching.slice(offset, offset + limit), total: matching.length };
  };
}

// pagedList draws the items of a source. It offers a search once there is more than one page.
export function pagedList({ noun, source, pageSize, draw, empty, signal }) {
  const body = el("div");
  const show = loader(body, signal);
  const label = `Search the ${noun}`;
  const search = searchBox({ "aria-label": label, placeholder: label, hidden: true }, signal, () => turnTo(1));

  function turnTo(page) {
    show(async (whileWanted) => {
      const query = { search: search.value.trim(), offset: (page - 1) * pageSize, limit: pageSize };
      const { items, total } = await source(query, whileWanted);
      if (total > pageSize) search.hidden = false;

      if (total === 0) return note(query.search ? "Nothing matches this search." : empty);
      const content = items?.length > 0 ? draw(items) : note("The rest were not recorded.");
      return [content, pager({ page, pageSize, total, turnTo })];
    });
  }

  turnTo(1);
  return el("div", { class: "paged" }, search, body);
}
