// The inputs of the job form, under the names that the server gives its fields.
import { countText } from "./amounts.js";
import { el, field } from "./dom.js";

const MAX_COUNT = 2 ** 31 - 1;

// jobFields gives the labelled inputs, with functions that set, read and mark them.
export function jobFields() {
  const inputs = {
    name: input("job-name", {
      pattern: "[a-z]([\\-a-z0-9]{0,45}[a-z0-9])?",
      title: "Up to 47 lower-case letters, digits and dashes",
    }),
    entrypoint: el("textarea", {
      id: "job-entrypoint",
      required: true,
      autofocus: true,
      spellcheck: "false",
      placeholder: "python -c 'import ray; print(ray.cluster_resources())'",
    }),
    runtimeEnvYAML: el("textarea", { id: "job-env", spellcheck: "false", placeholder: "pip: [requests]" }),
    image: input("job-image"),
    "head.cpu": input("job-head-cpus"),
    "head.memory": input("job-head-memory"),
    workers: input("job-workers", { type: "number", min: 0, max: MAX_COUNT }),
    "worker.cpu": input("job-cpus"),
    "worker.memory": input("job-memory"),
    "worker.gpu": input("job-gpus", { type: "number", min: 0 }),
  };
  const labels = {
    name: "Name",
    entrypoint: "Command",
    runtimeEnvYAML: "Runtime environment",
    image: "Image",
    "head.cpu": "Head's CPUs",
    "head.memory": "Head's memory",
    workers: "Workers",
    "worker.cpu": "CPUs each",
    "worker.memory": "Memory each",
    "worker.gpu": "GPUs each",
  };

  function labelled(key, hint) {
    return field(labels[key], inputs[key], hint);
  }

  // A browser shows a new defaultValue only in a field that the user has not typed in.
  function startFrom(form) {
    for (const [key, node] of Object.entries(inputs)) {
      const [outer, inner] = key.split(".");
      const value = inner ? form[outer][inner] : form[outer];
      node.defaultValue = inner === "cpu" ? countText(value) : value;
    }
    // A job with a submitter of its own may have no command.
    inputs.entrypoint.required = !form.from || form.entrypoint !== "";
  }

  function read() {
    const text = (key) => inputs[key].value.trim();
    return {
      name: text("name"),
      entrypoint: inputs.entrypoint.value,
      runtimeEnvYAML: inputs.runtimeEnvYAML.value,
      image: text("image"),
      workers: Number(text("workers")),
      head: { cpu: text("head.cpu"), memory: text("head.memory") },
      worker: { cpu: text("worker.cpu"), memory: text("worker.memory"), gpu: text("worker.gpu") },
    };
  }

  // typed gives the values that the user has changed, and retype puts such values back.
  function typed() {
    const changed = Object.entries(inputs).filter(([, node]) => node.value !== node.defaultValue);
    return Object.fromEntries(changed.map(([key, node]) => [key, node.value]));
  }

  function retype(values) {
    for (const [key, value] of Object.entries(values)) inputs[key].value = value;
  }

  // blame marks the input whose name a refusal starts with, and gives the refusal with its label for that name.
  function blame(refusal) {
    const [key] = refusal.split(" ", 1);
    for (const node of Object.values(inputs)) node.ariaInvalid = null;
    if (!Object.hasOwn(inputs, key)) return refusal;

    const node = inputs[key];
    node.ariaInvalid = "true";
    node.addEventListener("input", () => node.removeAttribute("aria-invalid"), { once: true });
    node.focus();
    return `“${labels[key]}”${refusal.slice(key.length)}`;
  }

  return { labelled, startFrom, read, typed, retype, blame };
}

function input(id, attributes) {
  return el("input", { id, required: true, spellcheck: "false", ...attributes });
}
