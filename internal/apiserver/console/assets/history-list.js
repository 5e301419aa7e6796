// The list of past runs.
import { call } from "./api.js";
import { button, el, field, link, note } from "./dom.js";
import { listAddress, remember, runAddress, wholeNumber, withQuery } from "./history-address.js";
import { listPath } from "./history-api.js";
import { kindNames, labelledTable, lasted, outcomeBadge, outcomeHealth, when } from "./history-format.js";
import { emptyState, loader, whyUnreadable } from "./history-loading.js";
import { pager, searchBox } from "./history-paging.js";
import { shortName } from "./owner.js";

const PAGE_SIZE = 50;
const HOUR_MS = 3600 * 1000;

const periods = {
  "1h": { label: "Last hour", hours: 1 },
  "24h": { label: "Last 24 hours", hours: 24 },
  "7d": { label: "Last 7 days", hours: 7 * 24 },
  "30d": { label: "Last 30 days", hours: 30 * 24 },
};

export function runList(page, query, signal, me) {
  document.title = "History · Heliostat";

  const startIn = query.namespace || sessionStorage.getItem("namespace") || me.namespace || "";
  const inputs = filterInputs({ ...query, namespace: startIn }, me, signal, () => turnTo(1));
  const body = el("div", { id: "runs" });
  const show = loader(body, signal);
  let shownPage;

  page.append(
    el("div", { class: "title" },
      el("h1", {}, "History"),
      el("div", { class: "actions" }, button("Refresh", () => turnTo(shownPage))),
    ),
    el("div", { class: "filters" }, Object.entries(inputs).map(([label, input]) => field(label, input))),
    body,
  );
  turnTo(wholeNumber(query.page) || 1);

  function turnTo(number) {
    const filters = Object.fromEntries(Object.values(inputs).map((input) => [input.name, input.value.trim()]));
    shownPage = number;
    remember({ ...filters, page: number > 1 ? number : "" });
    show((whileWanted) => load({ ...filters, name: query.name }, number, whileWanted));
  }

  async function load({ namespace, ...filters }, number, whileWanted) {
    if (!namespace) return emptyState("Enter your team's namespace", note("Each namespace has its own history."));

    let list;
    try {
      list = await call(withQuery(listPath(namespace), serverQuery(filters, number)), { signal: whileWanted });
    } catch (error) {
      return whyUnreadable(error, () => turnTo(number));
    }

    const scope = filters.name && nameScope(namespace, filters.name);
    if (list.total === 0) return [scope, noRuns(filters)];
    if (!list.items?.length) {
      return emptyState("The list ends before this page", button("Go to the first page", () => turnTo(1)));
    }
    return [scope, runTable(list.items), pager({ page: number, pageSize: PAGE_SIZE, total: list.total, turnTo })];
  }
}

// filterInputs gives the inputs by their labels. The name of each is its key in the address.
function filterInputs(query, me, signal, onchange) {
  function choice(name, labels) {
    const chosen = query[name] ?? "";
    const options = Object.entries(labels).map(([value, text]) => {
      return el("option", { value, selected: value === chosen }, text);
    });
    return el("select", { id: name, name, onchange }, options);
  }

  const outcomes = Object.fromEntries(Object.keys(outcomeHealth).map((outcome) => [outcome, outcome]));
  const periodLabels = Object.fromEntries(Object.entries(periods).map(([key, { label }]) => [key, label]));
  // The address has the owner's name, so that a link to "Mine" shows the same runs to its reader.
  const owners = { "": "Anyone" };
  if (query.owner) owners[query.owner] = shortName(query.owner);
  if (me.user) owners[me.user] = "Mine";

  const search = { id: "search", name: "search", value: query.search, placeholder: "Name, owner, command or cause" };
  return {
    Namespace: el("input", { id: "namespace", name: "namespace", value: query.namespace, onchange }),
    Search: searchBox(search, signal, onchange),
    Outcome: choice("outcome", { "": "Any", ...outcomes }),
    Kind: choice("kind", { "": "Any", ...kindNames }),
    Owner: choice("owner", owners),
    Time: choice("period", { "": "Any", ...periodLabels }),
  };
}

function serverQuery({ period, ...filters }, page) {
  const since = period && new Date(Date.now() - periods[period].hours * HOUR_MS).toISOString();
  return { ...filters, since, offset: (page - 1) * PAGE_SIZE, limit: PAGE_SIZE };
}

function nameScope(namespace, name) {
  return note(["Only the runs of ", el("strong", {}, name), ". ", link("Show all", listAddress({ namespace }))]);
}

function noRuns(filters) {
  if (Object.values(filters).some(Boolean)) return el("div", { class: "empty" }, note("No run matches these filters."));
  return emptyState("No runs here yet", note("Each job and cluster appears here when it starts, and stays after it is deleted."));
}

function runTable(runs) {
  return labelledTable(["Name", "Outcome", "Cause", "Owner", "Started", "Lasted"], runs.map(runRow));
}

function runRow(run) {
  const kind = kindNames[run.kind] ?? run.kind;
  const origin = run.parent ? `${kind} of ${run.parent.name}` : kind;
  return [
    [link(run.name, runAddress(run)), el("small", {}, origin)],
    outcomeBadge(run.outcome),
    [run.cause, run.message && el("small", { class: "clipped", title: run.message }, run.message)],
    shortName(run.owner ?? ""),
    when(run.start),
    lasted(run.start, run.end),
  ];
}
