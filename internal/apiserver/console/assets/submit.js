// The form that submits a job. The server makes the RayJob from it, with the team's defaults.
import { call, consolePath, objectPath } from "./api.js";
import { confirm, el, errorNote, field, fill, note } from "./dom.js";
import { pageOf } from "./kinds.js";
import { missingRights } from "./rights.js";

export function submitJob(initialNamespace) {
  const randomSuffix = Math.random().toString(36).slice(2, 7);
  const name = requiredInput("job-name", {
    value: `job-${randomSuffix}`,
    pattern: "[a-z]([\\-a-z0-9]{0,45}[a-z0-9])?",
    title: "Up to 47 lower-case letters, digits and dashes",
  });
  const namespace = requiredInput("job-namespace", { value: initialNamespace, onchange: loadNamespace });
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
  const defaults = el("div", { id: "job-defaults" });
  const obstacle = el("div");

  // start is the server's answer about the namespace's defaults. loading aborts the questions about that namespace.
  let start;
  let loading;

  const submit = confirm({
    title: "Submit a job",
    verb: "Submit",
    body: [
      el("div", { class: "row" }, field("Name", name), field("Namespace", namespace)),
      field("Command", entrypoint),
      field("Runtime environment", runtimeEnv, "Optional, as YAML. To upload local files, use kubectl ray job submit."),
      field("Cluster", cluster),
      newCluster.fieldset,
      defaults,
      obstacle,
    ],
    action: createJob,
  });
  loadNamespace();

  // Hidden fields are also disabled, or the browser would still require them.
  function showFieldsForChoice() {
    const usesExisting = cluster.value !== "";
    newCluster.fieldset.hidden = usesExisting;
    newCluster.fieldset.disabled = usesExisting;

    const used = usesExisting ? start?.onExistingCluster : start?.onNewCluster;
    fill(defaults, used && note(`From the team's defaults: ${used.join(", ")}.`), start?.warnings?.map(note));
  }

  // loadNamespace lets the form be submitted only once it shows the defaults of the namespace that is entered.
  async function loadNamespace() {
    loading?.abort();
    loading = new AbortController();
    const { signal } = loading;
    const entered = namespace.value.trim();

    start = undefined;
    submit.disabled = true;
    cluster.replaceChildren(el("option", { value: "" }, "A new one, deleted after the job"));
    showFieldsForChoice();
    fill(obstacle, note(entered ? "Loading…" : "Enter a namespace."));
    if (!entered) return;

    try {
      const [missing, answer, clusters] = await Promise.all([
        missingRights({ plural: "rayjobs", namespace: entered, signal }),
        call(consolePath(entered, "jobform"), { signal }),
        standaloneClusters(entered, signal),
      ]);
      if (signal.aborted) return;

      start = answer;
      newCluster.startFrom(start.form);
      cluster.append(...clusters.map(({ metadata }) => el("option", {}, metadata.name)));
      showFieldsForChoice();
      fill(obstacle, missing.create && errorNote(missing.create));
      submit.disabled = Boolean(missing.create);
    } catch (error) {
      if (!signal.aborted) fill(obstacle, errorNote(error));
    }
  }

  async function createJob() {
    const form = {
      name: name.value,
      entrypoint: entrypoint.value,
      runtimeEnvYAML: runtimeEnv.value,
      cluster: cluster.value,
      ...newCluster.read(),
    };
    const { metadata } = await call(consolePath(namespace.value.trim(), "jobform"), { method: "POST", body: form });
    location.hash = pageOf("rayjobs", metadata.namespace, metadata.name);
  }
}

// A user who may not list clusters can still make a new one.
async function standaloneClusters(namespace, signal) {
  const list = await call(objectPath(namespace, "rayclusters"), { signal }).catch(() => ({ items: [] }));
  return list.items.filter(({ metadata }) => !metadata.ownerReferences);
}

function requiredInput(id, attributes) {
  return el("input", { id, required: true, ...attributes });
}

// newClusterFields gives the fields that describe a new cluster, with functions that set and read them.
function newClusterFields() {
  const image = requiredInput("job-image");
  const headCPUs = requiredInput("job-head-cpus");
  const headMemory = requiredInput("job-head-memory");
  const workers = requiredInput("job-workers", { type: "number", min: 0 });
  const cpus = requiredInput("job-cpus");
  const memory = requiredInput("job-memory");
  const gpus = requiredInput("job-gpus", { type: "number", min: 0 });
  const fieldset = el("fieldset", {},
    field("Image", image),
    el("div", { class: "row" }, field("Head's CPUs", headCPUs), field("Head's memory", headMemory)),
    el("div", { class: "row" },
      field("Workers", workers),
      field("CPUs each", cpus),
      field("Memory each", memory),
      field("GPUs each", gpus),
    ),
  );

  // A browser shows a new defaultValue only in a field that the user has not typed in.
  function startFrom(form) {
    image.defaultValue = form.image;
    headCPUs.defaultValue = form.head.cpu;
    headMemory.defaultValue = form.head.memory;
    workers.defaultValue = form.workers;
    cpus.defaultValue = form.worker.cpu;
    memory.defaultValue = form.worker.memory;
    gpus.defaultValue = form.worker.gpu;
  }

  function read() {
    return {
      image: image.value.trim(),
      workers: Number(workers.value),
      head: { cpu: headCPUs.value.trim(), memory: headMemory.value.trim() },
      worker: { cpu: cpus.value.trim(), memory: memory.value.trim(), gpu: gpus.value },
    };
  }

  return { fieldset, startFrom, read };
}
