// Reads records, and says why when that fails.
import { send } from "./api.js";
import { button, el, errorNote, fill, note } from "./dom.js";

export function listPath(namespace) {
  return `history/${encodeURIComponent(namespace)}/`;
}

export function runPath({ namespace, id }) {
  return listPath(namespace) + encodeURIComponent(id);
}

export function attemptPath(run, attempt) {
  return `${runPath(run)}/attempts/${attempt.number}`;
}

// readBytes gives a part of a file, and the size of all of it.
export async function readBytes(path, offset, length, signal) {
  const response = await send(`${path}?offset=${offset}&length=${length}`, { signal });
  const bytes = new Uint8Array(await response.arrayBuffer());
  return { bytes, size: Number(response.headers.get("X-File-Size")) };
}

// loader gives a function that fills a part of the page with what `load` makes, or with its error.
// Each call cancels the one before, so that a slow answer never replaces a later one. onShown follows a success.
export function loader(part, pageSignal) {
  let latest;
  return async function show(load, onShown) {
    latest?.abort();
    latest = new AbortController();
    const signal = AbortSignal.any([pageSignal, latest.signal]);

    if (!part.hasChildNodes()) fill(part, note("Loading…"));
    part.ariaBusy = "true";
    const { content, error } = await load(signal).then((content) => ({ content }), (error) => ({ error }));
    if (signal.aborted) return;

    part.ariaBusy = null;
    if (error) {
      replace(part, errorNote(error), button("Try again", () => show(load, onShown)));
      return;
    }
    replace(part, content);
    onShown?.();
  };
}

// replace is like fill, but also replaces children that look the same, since their listeners may differ.
export function replace(part, ...children) {
  const focusedKey = part.contains(document.activeElement) && document.activeElement.dataset.key;
  part.replaceChildren(...el("div", {}, children).childNodes);
  if (!focusedKey) return;

  const keyed = [...part.querySelectorAll("[data-key]")];
  keyed.find((node) => node.dataset.key === focusedKey)?.focus({ preventScroll: true });
}

export function emptyState(title, ...body) {
  return el("div", { class: "empty" }, el("h2", {}, title), body);
}

// whyUnreadable stands in for a list or a run that could not be read.
export function whyUnreadable(error, namespace, retry) {
  if (error.reason === "NoHistory") {
    return emptyState(`There is no history in namespace ${namespace}`,
      note("History is off, or nothing has run in this namespace since it was turned on."),
      note(["An administrator turns it on with the chart value ", el("code", {}, "history.enabled=true"), "."]),
    );
  }
  if (error.code === 403) {
    return emptyState(`You may not read the history of namespace ${namespace}`, note(error.message));
  }
  if (error.code === 404) {
    return emptyState("There is no record of this run", note("It may have expired, or the link may be incomplete."));
  }
  if (error.code === 503) {
    return emptyState("History is not answering",
      note("The recorder is down or is starting. What it has stored is not lost."),
      note(error.message),
      button("Try again", retry),
    );
  }
  return [errorNote(error), button("Try again", retry)];
}
