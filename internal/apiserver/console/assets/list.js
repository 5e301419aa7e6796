// The live list of one kind.
import { replaceAddress, splitAddress, withQuery } from "./address.js";
import { objectPath, watch } from "./api.js";
import { age, badge, button, choose, el, field, fill, link, note, table } from "./dom.js";
import { kinds, listingError, pageOf } from "./kinds.js";
import { ownerFilter, ownerOf, shortName } from "./owner.js";
import { guardedButton, lackNote, missingRights } from "./rights.js";
import { submitJob } from "./submit.js";

const MAX_ROWS = 500;
// An address needs a word for all namespaces, since one that names none means the last that was used in this tab.
const ALL_NAMESPACES = "*";
// The list is redrawn this often even if nothing changes, so that its ages stay true.
const REDRAW_MS = 5000;

const healthLabels = {
  "": "Any",
  ok: "Healthy",
  waiting: "In progress",
  broken: "Needs attention",
  off: "Suspended",
};

export function listPage(main, plural, signal, me) {
  const kind = kinds[plural];
  const { query } = splitAddress();

  const namespace = el("input", { id: "namespace", value: firstNamespace(query), placeholder: "All", onchange: follow });
  const search = el("input", { id: "search", type: "search", value: query.search, placeholder: "Name", oninput: filter });
  const healthOptions = Object.entries(healthLabels).map(([value, text]) => el("option", { value }, text));
  const health = el("select", { id: "state", onchange: filter }, healthOptions);
  choose(health, query.status);
  const owner = ownerFilter(me, filter, query.owner);
  const actions = el("div", { class: "actions" });
  const lacks = el("div");
  const failure = el("div");
  const body = el("div");
  main.replaceChildren(
    el("div", { class: "title" }, el("h1", {}, kind.title), actions),
    lacks,
    el("div", { class: "filters" },
      field("Namespace", namespace),
      field("Search", search),
      field("Status", health),
      field("Owner", owner.select),
    ),
    failure,
    body,
  );

  // objects is undefined until the namespace has been listed. watching aborts that namespace's watch.
  let objects;
  let watching;

  follow();
  const redrawing = setInterval(draw, REDRAW_MS);
  signal.addEventListener("abort", () => clearInterval(redrawing));

  function openSubmitForm() {
    submitJob(namespace.value.trim() || me.namespace || "default", { user: me.user });
  }

  function writeAddress() {
    // A field that loses the focus reports its change even while the next page replaces this one.
    if (signal.aborted) return;

    replaceAddress(withQuery(`#/${plural}`, {
      namespace: namespace.value.trim() || ALL_NAMESPACES,
      search: search.value,
      status: health.value,
      owner: owner.select.value,
    }));
  }

  function filter() {
    writeAddress();
    draw();
  }

  function clearFilters() {
    search.value = "";
    health.value = "";
    owner.select.value = "";
    filter();
    search.focus();
  }

  // follow watches the namespace that is entered, in place of the last one.
  async function follow() {
    if (signal.aborted) return;

    watching?.abort();
    watching = new AbortController();
    const whileEntered = AbortSignal.any([signal, watching.signal]);
    objects = undefined;
    fill(failure);
    fill(body, note("Loading…"));

    const entered = namespace.value.trim();
    sessionStorage.setItem("namespace", entered);
    writeAddress();
    const missing = await missingRights({ plural, namespace: entered, signal: whileEntered });
    if (whileEntered.aborted) return;

    // Most users may list only their own namespace.
    if (missing.list && !entered && me.namespace) {
      namespace.value = me.namespace;
      follow();
      return;
    }

    // With no namespace entered, the form asks for one, and checks the right there.
    drawActions(entered && missing.create);
    if (missing.list) {
      askForNamespace(missing.list);
      return;
    }
    watch({ path: objectPath(entered, plural), signal: whileEntered, onChange, onError });
    dispatchEvent(new CustomEvent("namespacelisted", { detail: entered }));
  }

  function drawActions(lack) {
    if (plural !== "rayjobs") return;

    const submit = guardedButton("Submit a job", openSubmitForm, { lack, style: "primary" });
    fill(actions, submit);
    fill(lacks, lackNote([submit]));
  }

  function askForNamespace(lack) {
    fill(body, el("div", { class: "empty" }, el("h2", {}, "Enter your team's namespace"), note(lack)));
  }

  function onChange(current) {
    objects = current;
    owner.offer(objects);
    fill(failure);
    draw();
  }

  function onError(error) {
    fill(failure, listingError(plural, error));
    if (!objects) fill(body);
  }

  function passesFilters(object) {
    const nameMatches = object.metadata.name.includes(search.value.trim().toLowerCase());
    const healthMatches = !health.value || kind.state(object).health === health.value;
    return nameMatches && healthMatches && owner.passes(object);
  }

  function draw() {
    if (!objects) return;

    const matching = objects.filter(passesFilters).sort(newestFirst);
    if (objects.length === 0) {
      fill(body, el("div", { class: "empty" }, el("h2", {}, `No ${kind.title.toLowerCase()} here`), note(kind.hint)));
    } else if (matching.length === 0) {
      const clear = button("Clear the filters", clearFilters);
      fill(body, el("div", { class: "empty" }, note("Nothing matches these filters."), clear));
    } else {
      fill(body, objectTable(plural, matching));
    }
  }
}

function firstNamespace(query) {
  if (query.namespace === ALL_NAMESPACES) return "";
  return query.namespace ?? sessionStorage.getItem("namespace");
}

function newestFirst({ metadata: a }, { metadata: b }) {
  return b.creationTimestamp.localeCompare(a.creationTimestamp) || a.name.localeCompare(b.name);
}

function objectTable(plural, objects) {
  const headings = ["Name", "Namespace", "Owner", "Status", ...Object.keys(kinds[plural].columns), "Age"];
  const rows = objects.slice(0, MAX_ROWS).map((object) => objectRow(plural, object));
  return [
    table(headings, rows),
    objects.length > MAX_ROWS && note(`These are the newest ${MAX_ROWS} of ${objects.length}. Search for the rest.`),
  ];
}

function objectRow(plural, object) {
  const kind = kinds[plural];
  const { name, namespace, creationTimestamp } = object.metadata;
  const { health, word } = kind.state(object);
  return [
    link(name, pageOf(plural, namespace, name)),
    namespace,
    shortName(ownerOf(object)),
    badge(health, word),
    ...Object.values(kind.columns).map((cell) => cell(object)),
    age(creationTimestamp),
  ];
}
