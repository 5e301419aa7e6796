// The page of one object.
import { actionsFor } from "./actions.js";
import { call, consolePath, eventsPath, objectPath, repeat, watch } from "./api.js";
import { age, badge, card, el, fill, link, note, problem, span, table } from "./dom.js";
import { condition, kinds, pageOf } from "./kinds.js";

const PODS_DRAWN = 200, EVENTS = 30;
const marks = { ok: "✓", waiting: "…", broken: "✕", off: "–" };

export function detailPage(main, plural, namespace, name, signal) {
  const kind = kinds[plural], part = () => el("div", {}, note("Loading…"));
  const state = el("span"), actions = el("div", { class: "actions" }), failure = el("div"), findings = el("div"), upgrade = el("div");
  const summary = part(), tree = part(), events = part(), log = part();
  const body = el("div", { hidden: true }, findings, card("Summary", summary), upgrade, plural === "rayjobs" && card("Log", log), card(plural === "raycronjobs" ? "Latest job" : "Groups and pods", tree), card("Events", events));
  main.replaceChildren(el("p", { class: "crumbs" }, link(kind.title, `#/${plural}`), ` / ${namespace}`), el("div", { class: "title" }, el("h1", {}, name), state, actions), failure, body);
  fill(failure, note("Loading…"));
  let object;
  const drawSummary = () => object && fill(summary, facts(plural, object, findings.hasChildNodes()));

  watch(objectPath(namespace, plural), `fieldSelector=${encodeURIComponent(`metadata.name=${name}`)}`, signal, ([current]) => {
    if (!object && current && !body.dataset.polling) poll(current);
    object = current;
    body.hidden = !object;
    fill(failure, !object && el("div", { class: "empty" }, el("h2", {}, `There is no ${kind.noun} of this name`), note("It may have been deleted.")));
    fill(actions, object && actionsFor(plural, () => object));
    fill(state, object && badge(kind.state(object).health, object.metadata.deletionTimestamp ? "Deleting" : kind.state(object).word));
    if (object) fill(upgrade, upgradeCard(object));
    drawSummary();
  }, (error) => fill(failure, problem(error)));

  function poll(first) {
    body.dataset.polling = "yes";
    const keep = (target, path, draw) => repeat(signal, 3000, async () => draw(await call(path(), { signal })), (error) => fill(target, problem(error)));
    keep(tree, () => `${consolePath(namespace, plural, name)}/diagnosis`, (report) => {
      fill(findings, report.findings.map(finding));
      fill(tree, branches(report.tree, namespace, true), report.unchecked && note(`You may not read: ${report.unchecked.join(", ")}.`));
      drawSummary();
    });
    keep(events, () => eventsPath(namespace, (object ?? first).metadata.uid), ({ items }) => void fill(events, eventTable(items)));
    if (plural === "rayjobs") keep(log, () => `${consolePath(namespace, plural, name)}/log`, (answer) => void drawLog(log, answer));
  }
}

function facts(plural, object, explained) {
  const kind = kinds[plural], cluster = kind.cluster(object) ?? {}, { metadata, spec = {}, status = {} } = object;
  const expiry = cluster.tls?.certificateExpiry, left = (new Date(expiry) - Date.now()) / 1000;
  const applications = Object.entries(status.activeServiceStatus?.applicationStatuses ?? {});
  const rows = {
    Status: !explained && kind.state(object).message?.split("\n")[0],
    Command: (spec.entrypoint ?? spec.jobTemplate?.entrypoint) && el("code", {}, spec.entrypoint ?? spec.jobTemplate.entrypoint),
    ...Object.fromEntries(Object.entries(kind.columns).map(([label, cell]) => [label, cell(object)])),
    "Exit code": status.rayJobInfo?.exitCode?.toString(),
    Applications: applications.length > 0 && applications.map(([app, { status }]) => badge(status === "RUNNING" ? "ok" : status === "DEPLOYING" ? "waiting" : "broken", `${app}: ${status}`)),
    Activity: status.activity && `${status.activity.state}${status.activity.message ? `: ${status.activity.message}` : ""}`,
    Certificates: expiry && (left > 0 ? `Expire in ${span(left)}, on ${expiry.slice(0, 10)}` : badge("broken", "Expired")),
    Dashboard: cluster.head?.podIP && dashboard(cluster.dashboardURL ?? "", plural, metadata),
    Age: age(metadata.creationTimestamp),
  };
  return el("dl", {}, Object.entries(rows).filter(([, value]) => value).map(([label, value]) => [el("dt", {}, label), el("dd", {}, value)]));
}

// Ray's dashboard runs users' code, so it is never shown under the console's own address.
function dashboard(url, plural, { namespace, name }) {
  if (/^https?:\/\//.test(url) && !url.includes(".svc.")) return el("a", { href: url, target: "_blank", rel: "noopener noreferrer", "data-key": "dashboard" }, url);
  return el("code", {}, `kubectl ray session -n ${namespace} ${plural.slice(0, -1)}/${name}`);
}

function upgradeCard(object) {
  const { upgrade, activeServiceStatus: active, pendingServiceStatus: pending } = object.status ?? {};
  if (!upgrade || !active || !pending) return null;
  const row = (role, side, traffic) => [role, link(side.rayClusterName, pageOf("rayclusters", object.metadata.namespace, side.rayClusterName)), `${side.targetCapacity ?? 100}%`,
    [el("progress", { max: 100, value: side.trafficRoutedPercent ?? traffic, "aria-label": `${role} cluster's traffic` }), ` ${side.trafficRoutedPercent ?? traffic}%`]];
  return card(condition(object, "RollbackInProgress").status === "True" ? "Rollback" : "Upgrade",
    upgrade.cause && el("p", {}, `Started because of ${upgrade.cause}.`), table(["Role", "Cluster", "Capacity", "Traffic"], [row("Old", active, 100), row("New", pending, 0)]));
}

function finding({ cause, where, problem, log, cure }) {
  return el("section", { class: "card finding" }, el("h2", {}, `${cause}, in ${where}`), el("p", {}, problem),
    log?.length > 0 && el("pre", { tabindex: 0 }, log.join("\n")), el("p", {}, el("strong", {}, "Cure: "), cure));
}

function branches(node, namespace, top) {
  const children = node.children ?? [];
  if (node.kind === "Pod") return el("li", { class: `pod ${node.health}` }, el("span", { "aria-hidden": "true" }, marks[node.health]), el("span", {}, node.name, el("small", {}, node.state)));
  const pods = children.filter((child) => child.kind === "Pod").sort((a, b) => (a.health === "ok") - (b.health === "ok"));
  const below = [children.filter((child) => child.kind !== "Pod").map((child) => branches(child, namespace)),
    pods.length > 0 && el("ul", { class: "pods" }, pods.slice(0, PODS_DRAWN).map((pod) => branches(pod))), pods.length > PODS_DRAWN && note(`And ${pods.length - PODS_DRAWN} more.`)];
  if (top) return children.length ? below : note("Nothing runs for it now.");
  const title = node.kind === "Group" ? node.name : link(node.name, pageOf(`${node.kind.toLowerCase()}s`, namespace, node.name));
  return el("div", { class: "branch" }, el("h3", {}, el("span", { class: "kind" }, node.kind), title, badge(node.health, node.state)), below);
}

function eventTable(items) {
  const when = (event) => event.series?.lastObservedTime ?? event.eventTime ?? event.metadata.creationTimestamp;
  if (!items.length) return note("No recent events. Kubernetes keeps events for about an hour.");
  return table(["Age", "Reason", "Message"], items.sort((a, b) => when(b).localeCompare(when(a))).slice(0, EVENTS)
    .map((event) => [age(when(event)), event.type === "Warning" ? badge("broken", event.reason) : event.reason, event.note]));
}

function drawLog(target, { source, log }) {
  if (!log) return fill(target, note(source === "none" ? "The job has not started." : "The job has printed nothing."));
  const before = target.querySelector("pre"), offset = before?.scrollTop, atEnd = !before || before.scrollHeight - offset - before.clientHeight < 8;
  fill(target, el("pre", { id: "log", tabindex: 0, "data-key": "log", "aria-label": "The job's log" }, log.replace(/\x1b\[[0-9;]*m/g, "")),
    note(source === "saved" ? "Up to its last 500 lines, saved when the job ended." : "Up to its last 500 lines, live."));
  const after = target.querySelector("pre");
  after.scrollTop = atEnd ? after.scrollHeight : offset;
}
