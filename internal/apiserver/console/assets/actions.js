// The buttons that change an object. Each asks first.
import { call, jsonPatch, mergePatch, objectPath } from "./api.js";
import { confirm, el, field } from "./dom.js";
import { kinds } from "./kinds.js";
import { guardedButton } from "./rights.js";

// actionsFor makes an object's buttons. `current` gives the object as it is when one is pressed, and `missing` is
// from missingRights.
export function actionsFor(plural, current, missing) {
  const object = current();
  const path = objectPath(object.metadata.namespace, plural, object.metadata.name);

  const buttons = [];
  if (plural === "rayclusters" && object.spec?.workerGroupSpecs?.length > 0) {
    buttons.push(guardedButton("Scale", () => askToScale(path, current()), { lack: missing.patch }));
  }
  if (canSuspend(plural, object)) {
    buttons.push(suspendButton(kinds[plural], path, object, missing.patch));
  }
  const remove = () => askToDelete(plural, path, current);
  buttons.push(guardedButton("Delete", remove, { lack: missing.delete, style: "danger quiet" }));
  return buttons;
}

function canSuspend(plural, { spec = {}, status = {} }) {
  if (plural !== "rayjobs") return true;

  const hasOwnCluster = spec.shutdownAfterJobFinishes && !spec.clusterSelector;
  return hasOwnCluster && !status.endTime;
}

function suspendButton(kind, path, { metadata, spec = {} }, lack) {
  const verb = spec.suspend ? "Resume" : "Suspend";
  const effect = spec.suspend ? "It starts again." : kind.effectOfSuspending;

  const ask = () => confirm({
    title: `${verb} the ${kind.noun} ${metadata.name}?`,
    verb,
    body: el("p", {}, effect),
    action: () => mergePatch(path, { spec: { suspend: !spec.suspend } }),
  });
  return guardedButton(verb, ask, { lack });
}

function askToDelete(plural, path, current) {
  confirm({
    title: `Delete the ${kinds[plural].noun} ${current().metadata.name}?`,
    verb: "Delete",
    danger: true,
    body: el("p", {}, "Everything that it runs stops. This cannot be undone."),
    async action() {
      const preconditions = { uid: current().metadata.uid };
      await call(path, { method: "DELETE", body: { preconditions } });
      location.hash = `#/${plural}`;
    },
  });
}

const scaleLabels = { replicas: "replicas", minReplicas: "least", maxReplicas: "most" };

function askToScale(path, { metadata, spec }) {
  // The autoscaler owns replicas, so an autoscaled cluster is scaled by its bounds.
  const keys = spec.enableInTreeAutoscaling ? ["minReplicas", "maxReplicas"] : ["replicas"];

  const settings = [];
  for (const [index, group] of spec.workerGroupSpecs.entries()) {
    for (const key of keys) {
      settings.push({ group, index, key, input: scaleInput(group, key) });
    }
  }

  confirm({
    title: `Scale the cluster ${metadata.name}`,
    verb: "Scale",
    body: settings.map(({ group, key, input }) => field(`${group.groupName}: ${scaleLabels[key]}`, input)),
    action: () => jsonPatch(path, settings.flatMap(scaleOperations)),
  });
}

function scaleInput(group, key) {
  const bounds = key === "replicas" ? { min: group.minReplicas, max: group.maxReplicas } : { min: 0 };
  return el("input", { type: "number", required: true, value: group[key] ?? 0, ...bounds });
}

// scaleOperations tests the group's name first, in case the groups were reordered while the dialog was open.
function scaleOperations({ group, index, key, input }) {
  const groupPath = `/spec/workerGroupSpecs/${index}`;
  return [
    { op: "test", path: `${groupPath}/groupName`, value: group.groupName },
    { op: "add", path: `${groupPath}/${key}`, value: Number(input.value) },
  ];
}
