// Builds the page. Every string becomes a text node, so nothing from an object or a log is ever read as markup.
import { keepPlace } from "./place.js";

// el makes an element. An attribute named onEVENT is a listener. An attribute or child that is null, undefined or
// false is left out, so `condition && child` makes an optional child. Children may be nested in arrays.
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) {
      node.addEventListener(name.slice("on".length), value);
    } else if (isPresent(value)) {
      node.setAttribute(name, value === true ? "" : value);
    }
  }

  const shown = children.flat(Infinity).filter((child) => isPresent(child) && child !== "");
  node.append(...shown);
  return node;
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}

// fill replaces an element's children. So that live updates do not disturb the reader, it leaves an unchanged
// element alone, keeps what is selected and scrolled, and gives the focus back to the child with the same data-key.
export function fill(parent, ...children) {
  const next = el(parent.localName, {}, children);
  if (next.innerHTML === parent.innerHTML) return;

  const focusedKey = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  const restorePlace = keepPlace(parent);
  parent.replaceChildren(...next.childNodes);

  if (focusedKey) {
    const keyed = [...parent.querySelectorAll("[data-key]")];
    keyed.find((node) => node.dataset.key === focusedKey)?.focus();
  }
  restorePlace();
}

export function link(text, href) {
  return el("a", { href, "data-key": href }, text);
}

export function badge(health, text) {
  return el("span", { class: `badge ${health}` }, text);
}

export function note(text) {
  return el("p", { class: "note", role: "status" }, text);
}

// errorNote takes an Error or a string.
export function errorNote(error) {
  return el("p", { class: "error", role: "alert" }, error.message ?? error);
}

export function button(text, onclick, style = "") {
  return el("button", { type: "button", class: style, onclick, "data-key": text }, text);
}

export function field(label, input, hint) {
  return el("label", {}, el("span", {}, label), input, hint && el("small", {}, hint));
}

// choose sets a select to a value, or to its first option if it has no such value.
export function choose(select, value) {
  select.value = value;
  if (select.selectedIndex < 0) select.selectedIndex = 0;
}

export function card(title, ...body) {
  return el("section", { class: "card" }, el("h2", {}, title), body);
}

export function table(headings, rows) {
  const headRow = el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)));
  const bodyRows = rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))));
  return el("div", { class: "scroll" },
    el("table", {}, el("thead", {}, headRow), el("tbody", {}, bodyRows)),
  );
}

const units = [
  { suffix: "d", seconds: 86400 },
  { suffix: "h", seconds: 3600 },
  { suffix: "m", seconds: 60 },
];

// duration uses the largest unit of which there are at least two, as in 90s, 5m or 3d.
export function duration(seconds) {
  const unit = units.find((candidate) => seconds >= 2 * candidate.seconds) ?? { suffix: "s", seconds: 1 };
  const count = Math.max(0, Math.floor(seconds / unit.seconds));
  return `${count}${unit.suffix}`;
}

export function age(time) {
  if (!time) return null;

  const seconds = (Date.now() - new Date(time)) / 1000;
  return el("time", { datetime: time, title: time }, duration(seconds));
}

// confirm shows a dialog, which stays open with the error if the action fails. It returns the button that acts.
// `action` and `onOpen` get a signal that aborts when the dialog closes.
export function confirm({ title, body, verb, danger, action, onOpen }) {
  const closing = new AbortController();
  let isActing = false;

  const failure = el("div");
  const submit = el("button", { class: danger ? "danger" : "primary" }, verb);
  const cancel = button("Cancel", () => dialog.close());
  const dialog = el("dialog", { "aria-label": title, onclose: onClose },
    el("form", { onsubmit: act },
      el("h2", {}, title),
      body,
      failure,
      el("div", { class: "actions" }, cancel, submit),
    ),
  );

  async function act(event) {
    event.preventDefault();
    submit.disabled = true;
    isActing = true;
    fill(failure);
    try {
      await action(closing.signal);
      dialog.close();
    } catch (error) {
      fill(failure, errorNote(error));
      submit.disabled = false;
      dialog.scrollTop = dialog.scrollHeight;
      // The button lost the focus while it was disabled.
      if (document.activeElement === document.body) submit.focus();
    } finally {
      isActing = false;
    }
  }

  function onClose() {
    if (isActing) sayCancelled(verb);
    closing.abort();
    dialog.remove();
  }

  document.querySelector(".cancelled")?.remove();
  document.body.append(dialog);
  dialog.showModal();
  onOpen?.(closing.signal);
  return submit;
}

// The browser can drop a request, but cannot call back one that Kubernetes has already got.
function sayCancelled(verb) {
  const text = `${verb} was cancelled. Its request was under way, so it may still have taken effect.`;
  document.querySelector("main").prepend(el("p", { class: "cancelled", role: "status" }, text));
}
