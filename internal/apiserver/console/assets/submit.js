// The form that submits a job.
import { call, objectPath } from "./api.js";
import { confirm, el, field } from "./dom.js";
import { pageOf } from "./kinds.js";

export function submitJob(initialNamespace) {
  const randomSuffix = Math.random().toString(36).slice(2, 7);
  const name = requiredInput("job-name", `job-${randomSuffix}`, {
    pattern: "[a-z]([\\-a-z0-9]{0,45}[a-z0-9])?",
    title: "Up to 47 lower-case letters, digits and dashes",
  });
  const namespace = requiredInput("job-namespace", initialNamespace, { onchange: offerClusters });
  const entrypoint = el("textarea", {
    id: "job-entrypoint",
    required: true,
    rows: 2,
    autofocus: true,
    placeholder: "python -c 'import ray; print(ray.cluster_resources())'",
  });
  const runtimeEnv = el("textarea", { id: "job-env", rows: 2, placeholder: "pip: [requests]" });
  const cluster = el("select", { id: "job-cluster", onchange: showFieldsForChoice });
  const newCluster = newClusterFields();

  offerClusters();
  confirm({
    title: "Submit a job",
    verb: "Submit",
    body: [
      el("div", { class: "row" }, field("Name", name), field("Namespace", namespace)),
      field("Command", entrypoint),
      field("Runtime environment", runtimeEnv, "Optional, as YAML. To upload local files, use kubectl ray job submit."),
      field("Cluster", cluster),
      newCluster.fieldset,
    ],
    action: createJob,
  });

  // Hidden fields are also disabled, or the browser would still require them.
  function showFieldsForChoice() {
    const usesExisting = cluster.value !== "";
    newCluster.fieldset.hidden = usesExisting;
    newCluster.fieldset.disabled = usesExisting;
  }

  async function offerClusters() {
    cluster.replaceChildren(el("option", { value: "" }, "A new one, deleted when the job ends"));
    showFieldsForChoice();

    // A user who may not list clusters can still make a new one.
    const list = await call(objectPath(namespace.value, "rayclusters")).catch(() => ({ items: [] }));
    const standalone = list.items.filter(({ metadata }) => !metadata.ownerReferences);
    cluster.append(...standalone.map(({ metadata }) => el("option", {}, metadata.name)));
  }

  async function createJob() {
    const spec = {
      submissionMode: "HTTPMode",
      entrypoint: entrypoint.value,
      runtimeEnvYAML: runtimeEnv.value,
    };
    if (cluster.value) {
      spec.clusterSelector = { "ray.io/cluster": cluster.value };
    } else {
      spec.rayClusterSpec = newCluster.spec();
      spec.shutdownAfterJobFinishes = true;
    }

    const job = { apiVersion: "ray.io/v1", kind: "RayJob", metadata: { name: name.value }, spec };
    await call(objectPath(namespace.value, "rayjobs"), { method: "POST", body: job });
    location.hash = pageOf("rayjobs", namespace.value, name.value);
  }
}

function requiredInput(id, value, attributes) {
  return el("input", { id, value, required: true, ...attributes });
}

// newClusterFields gives the fields that describe a new cluster, and a function that reads them as its spec.
function newClusterFields() {
  const image = requiredInput("job-image", "rayproject/ray:2.54.0");
  const workers = requiredInput("job-workers", "1", { type: "number", min: 0 });
  const cpus = requiredInput("job-cpus", "2");
  const memory = requiredInput("job-memory", "4Gi");
  const gpus = requiredInput("job-gpus", "0", { type: "number", min: 0 });
  const fieldset = el("fieldset", {},
    field("Image", image),
    el("div", { class: "row" },
      field("Workers", workers),
      field("CPUs a pod", cpus),
      field("Memory a pod", memory),
      field("GPUs a worker", gpus),
    ),
  );

  function podTemplate(containerName, limits) {
    const container = { name: containerName, image: image.value, resources: { limits } };
    return { spec: { containers: [container] } };
  }

  function spec() {
    const headLimits = { cpu: cpus.value, memory: memory.value };
    const workerLimits = { ...headLimits };
    if (Number(gpus.value) > 0) {
      workerLimits["nvidia.com/gpu"] = gpus.value;
    }

    return {
      rayVersion: image.value.match(/rayproject\/ray[-a-z]*:(\d+\.\d+\.\d+)/)?.[1],
      headGroupSpec: { template: podTemplate("ray-head", headLimits) },
      workerGroupSpecs: [{
        groupName: "workers",
        replicas: Number(workers.value),
        template: podTemplate("ray-worker", workerLimits),
      }],
    };
  }

  return { fieldset, spec };
}
