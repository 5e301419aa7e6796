// Builds the page. Every string becomes a text node, so nothing from an object or a log is ever read as markup.

export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");

// fill leaves an unchanged part alone, and gives the focus back, so that live updates do not disturb the keyboard.
export function fill(parent, ...children) {
  const next = el(parent.localName, {}, children);
  if (next.innerHTML === parent.innerHTML) return;
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...next.childNodes);
  if (focused) [...parent.querySelectorAll("[data-key]")].find((node) => node.dataset.key === focused)?.focus();
}

export const link = (text, href) => el("a", { href, "data-key": href }, text);
export const badge = (health, text) => el("span", { class: `badge ${health}` }, text);
export const note = (text) => el("p", { class: "note", role: "status" }, text);
export const problem = (error) => el("p", { class: "error", role: "alert" }, error.message ?? error);
export const button = (text, onclick, kind = "") => el("button", { type: "button", class: kind, onclick, "data-key": text }, text);
export const field = (label, input, hint) => el("label", {}, el("span", {}, label), input, hint && el("small", {}, hint));
export const card = (title, ...body) => el("section", { class: "card" }, el("h2", {}, title), body);

export function table(headings, rows) {
  return el("div", { class: "scroll" }, el("table", {},
    el("thead", {}, el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)))),
    el("tbody", {}, rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell)))))));
}

export function span(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return Math.max(0, Math.floor(seconds / size)) + unit;
}

export const age = (time) => time && el("time", { datetime: time, title: time }, span((Date.now() - new Date(time)) / 1000));

// confirm shows a dialog, and stays open with the error if the action fails.
export function confirm({ title, body, verb, danger, action }) {
  const failure = el("div"), submit = el("button", { class: danger ? "danger" : "primary" }, verb);
  const dialog = el("dialog", { "aria-label": title, onclose: () => dialog.remove() }, el("form", {
    async onsubmit(event) {
      event.preventDefault();
      submit.disabled = true;
      try {
        await action();
        dialog.close();
      } catch (error) {
        fill(failure, problem(error));
        submit.disabled = false;
      }
    },
  }, el("h2", {}, title), body, failure, el("div", { class: "actions" }, button("Cancel", () => dialog.close()), submit)));
  document.body.append(dialog);
  dialog.showModal();
}
