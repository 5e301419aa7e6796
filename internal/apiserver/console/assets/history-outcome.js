// What a run's page leads with: how it ended, why, and the cure.
import { findingCard } from "./diagnosis.js";
import { button, el, link, note } from "./dom.js";
import { listAddress, runAddress } from "./history-address.js";
import { amount, counted, facts, healthOf, kindNames, lasted, plain, when } from "./history-format.js";
import { cutsOf } from "./history-kubernetes.js";
import { shortName } from "./owner.js";

const MAX_OPEN_FINDINGS = 3;

const headlines = {
  Running: "is running",
  Suspended: "is suspended",
  Succeeded: "succeeded",
  Failed: "failed",
  Stopped: "was stopped",
  Ended: "has ended",
};

export function outcomeCard(run, showCuts) {
  const cuts = cutsOf(run).length;
  const isInFinding = findingsOf(run)[0]?.problem === run.message;
  return el("section", { class: `card outcome ${healthOf(run.outcome)}` },
    el("h2", {}, headline(run)),
    run.message && !isInFinding && el("p", { class: "message" }, plain(run.message)),
    el("div", { class: "columns" }, facts(whatRan(run)), facts(whenItRan(run))),
    !run.closed && note(["This run is still being recorded. The page shows it as of ", when(run.updated), "."]),
    cuts > 0 && note([`The record is incomplete in ${counted(cuts, "place")}. `, button("See what was cut", showCuts, "as-link")]),
  );
}

function headline({ kind, outcome, cause }) {
  const noun = (kindNames[kind] ?? kind).toLowerCase();
  const sentence = headlines[outcome] ? `The ${noun} ${headlines[outcome]}` : `The ${noun}'s end was not seen`;
  return cause && cause !== outcome ? `${sentence}: ${cause}` : sentence;
}

function whatRan(run) {
  const { namespace, parent, owner, entrypoint } = run;
  const last = run.attempts.at(-1);
  return [
    ["Command", entrypoint && el("code", {}, entrypoint)],
    ["Exit code", last?.exitCode?.toString()],
    ["Owner", owner && link(shortName(owner), listAddress({ namespace, owner }))],
    ["Made by", parent && [`${parent.kind} `, link(parent.name, listAddress({ namespace, name: parent.name }))]],
    ["Pool", run.pool],
    ["Cluster", run.kind === "RayJob" && last && clusterOf(namespace, last)],
    ["Ray", last?.ray?.version],
  ];
}

function clusterOf(namespace, { cluster, clusterRecord }) {
  return clusterRecord ? link(cluster, runAddress({ namespace, id: clusterRecord })) : cluster;
}

function whenItRan(run) {
  return [
    ["Started", when(run.start)],
    ["Ended", run.end && [when(run.end), `, after ${lasted(run.start, run.end)}`]],
    ["Deleted", when(run.deleted)],
    ["Attempts", run.attemptCount > 1 && amount(run.attemptCount)],
    ["Held", run.resourceSeconds && resourceTime(run.resourceSeconds)],
  ];
}

function resourceTime({ cpu, gpu, memoryGiB }) {
  const held = [[cpu, "CPU"], [gpu, "GPU"], [memoryGiB, "GiB"]].filter(([seconds]) => seconds > 0);
  const texts = held.map(([seconds, unit]) => {
    return seconds < 3600 ? `${amount(seconds / 60)} ${unit}-minutes` : `${amount(seconds / 3600)} ${unit}-hours`;
  });
  return texts.join(", ");
}

// findingsOf prefers the last diagnosis. If that found nothing, the last attempt may have kept the cause.
function findingsOf(run) {
  const diagnosed = run.diagnosis?.findings ?? [];
  return diagnosed.length > 0 ? diagnosed : (run.attempts.at(-1)?.findings ?? []);
}

export function findingCards(run) {
  const findings = findingsOf(run);
  const rest = findings.slice(MAX_OPEN_FINDINGS);
  const unchecked = run.diagnosis?.unchecked;
  return [
    findings.slice(0, MAX_OPEN_FINDINGS).map(findingCard),
    rest.length > 0 && el("details", { class: "more-findings" },
      el("summary", {}, counted(rest.length, "more finding")),
      rest.map(findingCard),
    ),
    unchecked && note(`The diagnosis could not check: ${unchecked.join(", ")}.`),
  ];
}
