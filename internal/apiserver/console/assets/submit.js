// The form that submits a job.
import { call, objectPath } from "./api.js";
import { confirm, el, field } from "./dom.js";
import { pageOf } from "./kinds.js";

export function submitJob(startIn) {
  const input = (id, value, more) => el("input", { id, value, required: true, ...more });
  const name = input("job-name", `job-${Math.random().toString(36).slice(2, 7)}`, { pattern: "[a-z]([\\-a-z0-9]{0,45}[a-z0-9])?", title: "Up to 47 lower-case letters, digits and dashes" });
  const namespace = input("job-namespace", startIn, { onchange: offerClusters });
  const entrypoint = el("textarea", { id: "job-entrypoint", required: true, rows: 2, autofocus: true, placeholder: "python -c 'import ray; print(ray.cluster_resources())'" });
  const runtimeEnv = el("textarea", { id: "job-env", rows: 2, placeholder: "pip: [requests]" });
  const image = input("job-image", "rayproject/ray:2.54.0"), cpus = input("job-cpus", "2"), memory = input("job-memory", "4Gi");
  const workers = input("job-workers", "1", { type: "number", min: 0 }), gpus = input("job-gpus", "0", { type: "number", min: 0 });
  const shape = el("fieldset", {}, field("Image", image), el("div", { class: "row" }, field("Workers", workers), field("CPUs a pod", cpus), field("Memory a pod", memory), field("GPUs a worker", gpus)));
  const cluster = el("select", { id: "job-cluster", onchange: () => (shape.hidden = shape.disabled = Boolean(cluster.value)) });

  async function offerClusters() {
    cluster.replaceChildren(el("option", { value: "" }, "A new one, deleted when the job ends"));
    shape.hidden = shape.disabled = false;
    const { items } = await call(objectPath(namespace.value, "rayclusters")).catch(() => ({ items: [] }));
    cluster.append(...items.filter(({ metadata }) => !metadata.ownerReferences).map(({ metadata }) => el("option", {}, metadata.name)));
  }

  function clusterSpec() {
    const template = (role, more) => ({ spec: { containers: [{ name: `ray-${role}`, image: image.value, resources: { limits: { cpu: cpus.value, memory: memory.value, ...more } } }] } });
    return {
      rayVersion: image.value.match(/rayproject\/ray[-a-z]*:(\d+\.\d+\.\d+)/)?.[1],
      headGroupSpec: { template: template("head") },
      workerGroupSpecs: [{ groupName: "workers", replicas: Number(workers.value), template: template("worker", Number(gpus.value) > 0 && { "nvidia.com/gpu": gpus.value }) }],
    };
  }

  offerClusters();
  confirm({
    title: "Submit a job", verb: "Submit",
    body: [el("div", { class: "row" }, field("Name", name), field("Namespace", namespace)), field("Command", entrypoint),
      field("Runtime environment", runtimeEnv, "Optional, as YAML. To upload local files, use kubectl ray job submit."), field("Cluster", cluster), shape],
    async action() {
      const where = cluster.value ? { clusterSelector: { "ray.io/cluster": cluster.value } } : { rayClusterSpec: clusterSpec(), shutdownAfterJobFinishes: true };
      await call(objectPath(namespace.value, "rayjobs"), {
        method: "POST",
        body: { apiVersion: "ray.io/v1", kind: "RayJob", metadata: { name: name.value }, spec: { submissionMode: "HTTPMode", entrypoint: entrypoint.value, runtimeEnvYAML: runtimeEnv.value, ...where } },
      });
      location.hash = pageOf("rayjobs", namespace.value, name.value);
    },
  });
}
