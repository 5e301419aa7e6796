// What an object's own spec and status say: its summary, and the progress of an upgrade.
import { age, badge, card, duration, el, table } from "./dom.js";
import { outcomeBadge } from "./history-format.js";
import { ago, clusterLink, condition, kinds, poolLink } from "./kinds.js";
import { messageText } from "./message.js";
import { ownerOf } from "./owner.js";
import { POOL_LABEL, poolOfJob, waitsForPool } from "./pooled.js";

// summaryOf leaves the status message out if the doctor's findings already explain it.
export function summaryOf(plural, object, { hasFindings }) {
  const kind = kinds[plural];
  const cluster = kind.clusterStatus(object) ?? {};
  const { metadata, spec = {}, status = {} } = object;
  const command = spec.entrypoint ?? spec.jobTemplate?.entrypoint;

  const rows = [
    ["Status", !hasFindings && messageText(kind.state(object).message)],
    ["Owner", ownerOf(object)],
    ["Command", command && el("code", {}, command)],
    ...columnRows(plural, object),
    ["Pool", poolText(plural, object)],
    ["Shrinks", spec.shrinkAfterSeconds && shrinkText(object)],
    ["Exit code", status.rayJobInfo?.exitCode?.toString()],
    ["Output", stateText(status.output)],
    ["Activity", stateText(status.activity)],
    ["Certificates", certificateExpiry(cluster.tls?.certificateExpiry)],
    ["Dashboard", cluster.head?.podIP && wayToDashboard(cluster.dashboardURL ?? "", plural, metadata)],
    ["Age", age(metadata.creationTimestamp)],
  ];
  const known = rows.filter(([, value]) => value);
  return el("dl", {}, known.map(([label, value]) => [el("dt", {}, label), el("dd", {}, value)]));
}

// cronJobRows say more than the list's columns of the same names.
function cronJobRows(cronJob) {
  const { spec = {}, status = {} } = cronJob;
  const { columns } = kinds.raycronjobs;
  const { lastResult: last, nextScheduleTime: next } = status;
  return {
    Schedule: el("code", {}, spec.schedule),
    "Time zone": spec.timeZone ?? "The operator's",
    "Next run": next && [columns["Next run"](cronJob), `, on ${timeIn(spec.timeZone, next)}`],
    Active: columns.Active(cronJob),
    "Last run": columns["Last run"](cronJob),
    "Last result": last && [outcomeBadge(last.outcome), " ", last.jobName, last.reason && `: ${last.reason}`],
    "Last success": ago(status.lastSuccessfulTime) ?? (last && "Never"),
  };
}

// timeIn falls back to UTC for a zone that is not given, or that the browser does not know.
function timeIn(timeZone = "UTC", time) {
  try {
    const text = new Date(time).toLocaleString("en-GB", { timeZone, dateStyle: "medium", timeStyle: "short" });
    return `${text} (${timeZone})`;
  } catch {
    return timeIn("UTC", time);
  }
}

function columnRows(plural, object) {
  if (plural === "raycronjobs") return Object.entries(cronJobRows(object));
  return Object.entries(kinds[plural].columns).map(([label, cell]) => [label, cell(object)]);
}

function poolText(plural, object) {
  if (plural === "rayclusters") return poolLink(object, object.metadata.labels?.[POOL_LABEL]);

  const name = object.status?.pool?.name ?? poolOfJob(object.spec?.jobTemplate ?? object.spec);
  return name && [poolLink(object, name), standingInPool(object)];
}

function standingInPool(job) {
  const { queuedTime, takenTime, warm } = job.status?.pool ?? {};
  if (waitsForPool(job)) return [": waiting for ", age(queuedTime)];
  if (!takenTime) return null;

  const waited = duration((new Date(takenTime) - new Date(queuedTime)) / 1000);
  return `: took ${warm ? "a warm cluster" : "a cluster that was still starting"}, after waiting ${waited}`;
}

function shrinkText({ spec, status }) {
  const rule = `To nothing, after ${duration(spec.shrinkAfterSeconds)} without a job`;
  return status?.unusedSince ? [rule, ". Unused for ", age(status.unusedSince)] : rule;
}

function stateText(part) {
  if (!part) return null;
  return part.message ? `${part.state}: ${part.message}` : part.state;
}

function certificateExpiry(expiry) {
  if (!expiry) return null;

  const secondsLeft = (new Date(expiry) - Date.now()) / 1000;
  if (secondsLeft <= 0) return badge("broken", "Expired");

  const [date] = expiry.split("T");
  return `Expire in ${duration(secondsLeft)}, on ${date}`;
}

// Ray's dashboard runs users' code, so it is never shown under the console's own address.
function wayToDashboard(url, plural, { namespace, name }) {
  const reachableFromOutside = /^https?:\/\//.test(url) && !url.includes(".svc.");
  if (reachableFromOutside) {
    return el("a", { href: url, target: "_blank", rel: "noopener noreferrer", "data-key": "dashboard" }, url);
  }

  const singular = plural.slice(0, -1);
  return el("code", {}, `kubectl ray session -n ${namespace} ${singular}/${name}`);
}

export function upgradeCard(service) {
  const { upgrade, activeServiceStatus: active, pendingServiceStatus: pending } = service.status ?? {};
  if (!upgrade || !active || !pending) return null;

  const rollingBack = condition(service, "RollbackInProgress").status === "True";
  const rows = [
    upgradeRow(service, "Old", active, active.trafficRoutedPercent ?? 100),
    upgradeRow(service, "New", pending, pending.trafficRoutedPercent ?? 0),
  ];
  return card(rollingBack ? "Rollback" : "Upgrade",
    upgrade.cause && el("p", {}, `Started because of ${upgrade.cause}.`),
    table(["Role", "Cluster", "Capacity", "Traffic"], rows),
  );
}

function upgradeRow(service, role, side, trafficPercent) {
  const bar = el("progress", { max: 100, value: trafficPercent, "aria-label": `${role} cluster's traffic` });
  return [
    role,
    clusterLink(service, side.rayClusterName),
    `${side.targetCapacity ?? 100}%`,
    [bar, ` ${trafficPercent}%`],
  ];
}
