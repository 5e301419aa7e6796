// Fills parts of a page as their answers come, and says why when one does not.
import { button, el, errorNote, fill, note } from "./dom.js";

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

function asSentence(message) {
  const text = message.charAt(0).toUpperCase() + message.slice(1);
  return text.endsWith(".") ? text : `${text}.`;
}

// whyUnreadable stands in for a list or a run that could not be read.
export function whyUnreadable(error, retry) {
  const explanation = note(asSentence(error.message));
  if (error.reason === "NoHistory") {
    return emptyState("History is off, or has nothing for this namespace",
      explanation,
      note(["An administrator turns history on with the chart value ", el("code", {}, "history.enabled=true"), "."]),
    );
  }
  if (error.code === 403) {
    return emptyState("You may not read this history", explanation);
  }
  if (error.code === 404) {
    return emptyState("There is no record of this run", note("It may have expired, or the link may be incomplete."));
  }
  if (error.code === 503) {
    return emptyState("History is not answering", explanation, button("Try again", retry));
  }
  return [errorNote(error), button("Try again", retry)];
}
