// The live list of one kind.
import { objectPath, watch } from "./api.js";
import { age, badge, button, el, field, fill, link, note, problem, table } from "./dom.js";
import { kinds, pageOf } from "./kinds.js";
import { submitJob } from "./submit.js";

const ROWS = 500;
const states = { "": "Any", ok: "Healthy", waiting: "In progress", broken: "Needs attention", off: "Suspended" };

export function listPage(main, plural, signal, me) {
  const kind = kinds[plural], body = el("div", {}, note("Loading…")), failure = el("div");
  const namespace = el("input", { id: "namespace", value: sessionStorage.getItem("namespace") ?? "", placeholder: "All", onchange: follow });
  const search = el("input", { id: "search", type: "search", placeholder: "Name", oninput: draw });
  const state = el("select", { id: "state", onchange: draw }, Object.entries(states).map(([value, text]) => el("option", { value }, text)));
  let objects, watching;

  function draw() {
    if (!objects) return;
    const shown = objects
      .filter((object) => object.metadata.name.includes(search.value.trim().toLowerCase()) && (!state.value || kind.state(object).health === state.value))
      .sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp) || a.metadata.name.localeCompare(b.metadata.name));
    if (!shown.length) {
      return fill(body, el("div", { class: "empty" }, objects.length ? note("Nothing matches these filters.") : [el("h2", {}, `No ${kind.title.toLowerCase()} here`), note(kind.hint)]));
    }
    fill(body, table(["Name", "Namespace", "Status", ...Object.keys(kind.columns), "Age"], shown.slice(0, ROWS).map((object) => {
      const { name, namespace, creationTimestamp } = object.metadata, { health, word } = kind.state(object);
      return [link(name, pageOf(plural, namespace, name)), namespace, badge(health, word), ...Object.values(kind.columns).map((cell) => cell(object)), age(creationTimestamp)];
    })), shown.length > ROWS && note(`These are the newest ${ROWS} of ${shown.length}. Search for the rest.`));
  }

  function follow() {
    watching?.abort();
    watching = new AbortController();
    objects = undefined;
    sessionStorage.setItem("namespace", namespace.value.trim());
    fill(body, note("Loading…"));
    watch(objectPath(namespace.value.trim(), plural), "", AbortSignal.any([signal, watching.signal]), (current) => {
      objects = current;
      fill(failure);
      draw();
    }, (error) => {
      // Most users may list only their own namespace.
      if (error.code === 403 && !namespace.value && me.namespace) {
        namespace.value = me.namespace;
        return follow();
      }
      fill(failure, problem(error.code === 403 ? `${error.message}. Enter a namespace that you may use.` : error));
      if (!objects) fill(body);
    });
  }

  main.replaceChildren(
    el("div", { class: "title" }, el("h1", {}, kind.title), plural === "rayjobs" && button("Submit a job", () => submitJob(namespace.value.trim() || me.namespace || "default"), "primary")),
    el("div", { class: "filters" }, field("Namespace", namespace), field("Search", search), field("Status", state)), failure, body);
  follow();
  const ticking = setInterval(draw, 5000);
  signal.addEventListener("abort", () => clearInterval(ticking));
}
