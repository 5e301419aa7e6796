// The buttons that change an object. Each asks first.
import { call, objectPath, patch } from "./api.js";
import { button, confirm, el, field } from "./dom.js";
import { kinds } from "./kinds.js";

// current gives the object as it is when a button is pressed.
export function actionsFor(plural, current) {
  const kind = kinds[plural], { metadata: { namespace, name }, spec = {}, status = {} } = current(), path = objectPath(namespace, plural, name);
  const suspendable = plural !== "rayjobs" || (spec.shutdownAfterJobFinishes && !spec.clusterSelector && !status.endTime);
  const verb = spec.suspend ? "Resume" : "Suspend";
  return [
    plural === "rayclusters" && spec.workerGroupSpecs?.length > 0 && button("Scale", () => scale(path, current())),
    suspendable && button(verb, () => confirm({
      title: `${verb} the ${kind.noun} ${name}?`, verb, body: el("p", {}, spec.suspend ? "It starts again." : kind.suspends),
      action: () => patch(path, { spec: { suspend: !spec.suspend } }),
    })),
    button("Delete", () => confirm({
      title: `Delete the ${kind.noun} ${name}?`, verb: "Delete", danger: true, body: el("p", {}, "Everything that it runs stops. This cannot be undone."),
      async action() {
        await call(path, { method: "DELETE", body: { preconditions: { uid: current().metadata.uid } } });
        location.hash = `#/${plural}`;
      },
    }), "danger quiet"),
  ];
}

function scale(path, { metadata, spec }) {
  // The autoscaler owns replicas, so there it is the bounds that are set.
  const labels = spec.enableInTreeAutoscaling ? { minReplicas: "least", maxReplicas: "most" } : { replicas: "replicas" };
  const inputs = spec.workerGroupSpecs.flatMap((group, index) => Object.keys(labels).map((key) => ({
    group, index, key,
    input: el("input", { type: "number", required: true, value: group[key] ?? 0, min: key === "replicas" ? group.minReplicas : 0, max: key === "replicas" && group.maxReplicas }),
  })));
  confirm({
    title: `Scale the cluster ${metadata.name}`, verb: "Scale",
    body: inputs.map(({ group, key, input }) => field(`${group.groupName}: ${labels[key]}`, input)),
    action: () => patch(path, inputs.flatMap(({ group, index, key, input }) => [
      { op: "test", path: `/spec/workerGroupSpecs/${index}/groupName`, value: group.groupName },
      { op: "add", path: `/spec/workerGroupSpecs/${index}/${key}`, value: Number(input.value) },
    ])),
  });
}
