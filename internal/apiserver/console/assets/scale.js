// The dialog that scales a cluster. It sends only the numbers that the user has changed.
import { patchObject } from "./change.js";
import { confirm, el, field, note } from "./dom.js";

// NO_LIMIT is the default of maxReplicas, and the largest number that a field can hold.
const NO_LIMIT = 2 ** 31 - 1;

const labels = { replicas: "Replicas", minReplicas: "Minimum", maxReplicas: "Maximum" };

export function askToScale(cluster) {
  // The autoscaler owns replicas, so an autoscaled cluster is scaled by its bounds.
  const isAutoscaled = cluster.spec.enableInTreeAutoscaling;
  const keys = isAutoscaled ? ["minReplicas", "maxReplicas"] : ["replicas"];
  const forms = cluster.spec.workerGroupSpecs.map((group) => groupForm(group, keys));
  const plan = (latest) => forms.flatMap((form) => operationsFor(form, latest));

  confirm({
    title: `Scale the cluster ${cluster.metadata.name}`,
    verb: "Scale",
    body: [
      isAutoscaled && note("The autoscaler keeps each group's replicas between these bounds."),
      cluster.spec.suspend && note("The cluster is suspended. It gets these sizes when it is resumed."),
      forms.map((form) => form.fieldset),
    ],
    action: (signal) => patchObject("rayclusters", cluster, plan, signal),
  });
}

// sizesOf gives a group's numbers as the operator takes them, with replicas held between the bounds.
function sizesOf({ replicas = 0, minReplicas = 0, maxReplicas = NO_LIMIT }) {
  return { replicas: Math.min(Math.max(replicas, minReplicas), maxReplicas), minReplicas, maxReplicas };
}

function boundsText({ minReplicas, maxReplicas }) {
  return maxReplicas === NO_LIMIT ? `${minReplicas} or more` : `${minReplicas} to ${maxReplicas}`;
}

function countText(count) {
  return count === NO_LIMIT ? "no limit" : String(count);
}

function groupForm(group, keys) {
  const sizes = sizesOf(group);
  // `shown` is what the field started with, and `known` the latest value that the user has been told of.
  const fields = keys.map((key) => ({ key, input: countInput(key, sizes[key]), shown: sizes[key], known: sizes[key] }));
  const hint = (key) => key === "replicas" && boundsText(sizes);

  const fieldset = el("fieldset", { class: "group" },
    el("legend", {},
      group.groupName,
      group.numOfHosts > 1 && el("small", {}, `${group.numOfHosts} pods in each replica`),
      group.suspend && el("small", {}, "suspended"),
    ),
    el("div", { class: "row" }, fields.map(({ key, input }) => field(labels[key], input, hint(key)))),
  );
  return { name: group.groupName, fields, fieldset };
}

function countInput(key, value) {
  if (key !== "maxReplicas") return el("input", { type: "number", min: 0, required: true, value });
  return el("input", { type: "number", min: 0, placeholder: "No limit", value: value !== NO_LIMIT && value });
}

function entered({ input }) {
  return input.value === "" ? NO_LIMIT : Number(input.value);
}

// operationsFor gives one group's part of the patch, for the cluster as it is now.
function operationsFor({ name, fields }, cluster) {
  const changed = fields.filter((one) => entered(one) !== one.shown || entered(one) !== one.known);
  if (changed.length === 0) return [];

  const groups = cluster.spec.workerGroupSpecs ?? [];
  const index = groups.findIndex((group) => group.groupName === name);
  if (index < 0) throw new Error(`The group ${name} has been removed.`);

  const group = groups[index];
  const changes = Object.fromEntries(changed.map((one) => [one.key, entered(one)]));
  checkSizes(name, changes, sizesOf(group));
  warnOfOthersChanges(name, changed, sizesOf(group));

  // The tests fail the patch if what was checked here changes before it arrives.
  const pathOf = (key) => `/spec/workerGroupSpecs/${index}/${key}`;
  const checked = ["groupName", "minReplicas", "maxReplicas", ...Object.keys(changes)].filter((key) => key in group);
  return [
    ...checked.map((key) => ({ op: "test", path: pathOf(key), value: group[key] })),
    ...Object.entries(changes).map(([key, value]) => ({ op: "add", path: pathOf(key), value })),
  ];
}

function checkSizes(name, changes, present) {
  for (const [key, value] of Object.entries(changes)) {
    if (value > NO_LIMIT) throw new Error(`${name}: ${labels[key]} is too large. Enter a smaller number.`);
  }

  const { replicas, minReplicas, maxReplicas } = { ...present, ...changes };
  if (minReplicas > maxReplicas) {
    throw new Error(`${name}: the minimum, ${minReplicas}, is above the maximum, ${maxReplicas}. Change one of them.`);
  }
  if ("replicas" in changes && (replicas < minReplicas || replicas > maxReplicas)) {
    const cure = "Change those with: kubectl ray scale cluster --min-replicas or --max-replicas";
    throw new Error(`${name}: ${replicas} replicas are outside the group's bounds, ${boundsText(present)}. ${cure}`);
  }
}

// warnOfOthersChanges refuses once for each such change, so that the user can confirm again.
function warnOfOthersChanges(name, changed, present) {
  const warnings = [];
  for (const one of changed) {
    const now = present[one.key];
    if (now === one.known || now === entered(one)) continue;

    const change = `from ${countText(one.known)} to ${countText(now)}`;
    warnings.push(`${name}: ${labels[one.key]} has meanwhile gone ${change}.`);
    one.known = now;
  }
  if (warnings.length > 0) throw new Error(`${warnings.join("\n")}\nPress Scale again to replace that with yours.`);
}
