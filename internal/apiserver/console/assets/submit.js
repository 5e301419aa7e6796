// The form that submits a job. The server makes the RayJob from it, with the team's defaults or as a copy of another.
import { call, consolePath } from "./api.js";
import { button, confirm, el, errorNote, field, fill, note } from "./dom.js";
import { jobFields } from "./jobfields.js";
import { choiceIn, fieldsOf, listTargets, targetOptions, targetWarning } from "./jobtargets.js";
import { pageOf } from "./kinds.js";
import { missingRights } from "./rights.js";

const CLUSTER_PREFIX = "rayClusterSpec.";

// drafts has what was typed in each form that was closed with no job made. It is in memory only, since a runtime
// environment may hold secrets.
const drafts = new Map();

// submitJob opens the form. `from` is the metadata of a job to run again, if any. `user` is who is signed in.
export function submitJob(initialNamespace, { user, from }) {
  const draftKey = JSON.stringify([user, initialNamespace, from?.uid]);
  const draft = drafts.get(draftKey);
  const freshName = `job-${Math.random().toString(36).slice(2, 7)}`;

  const fields = jobFields();
  const namespace = el("input", {
    id: "job-namespace",
    required: true,
    readonly: Boolean(from),
    value: draft?.namespace ?? initialNamespace,
    onchange: loadNamespace,
  });
  const cluster = el("select", { id: "job-cluster", onchange: chooseCluster });
  const clusterWarning = el("div", { id: "job-cluster-warning" });
  const newCluster = el("fieldset", {},
    fields.labelled("image"),
    el("div", { class: "row" }, fields.labelled("head.cpu"), fields.labelled("head.memory")),
    el("div", { class: "row" }, ["workers", "worker.cpu", "worker.memory", "worker.gpu"].map((key) => fields.labelled(key))),
  );
  const extras = el("div", { id: "job-defaults" });
  const obstacle = el("div");

  // start is the server's answer about the namespace. loading aborts the questions about that namespace.
  let start;
  let loading;
  let targets = {};
  // chosen is the cluster or pool that the user has picked, if they have.
  let chosen = draft?.chosen;
  let keepsDraft = true;

  fields.retype(draft?.typed ?? {});
  const submit = confirm({
    title: from ? `Run ${from.name} again` : "Submit a job",
    verb: "Submit",
    body: [
      draft && el("p", { class: "note draft" }, "This is what you typed last time. ", button("Start over", startOver)),
      el("div", { class: "row" }, fields.labelled("name"), field("Namespace", namespace)),
      fields.labelled("entrypoint"),
      fields.labelled("runtimeEnvYAML", "Optional, as YAML. To upload local files, use kubectl ray job submit."),
      field("Cluster", cluster),
      clusterWarning,
      newCluster,
      extras,
      obstacle,
    ],
    action: createJob,
  });
  const dialog = submit.closest("dialog");
  dialog.addEventListener("close", saveDraft);
  drafts.delete(draftKey);
  loadNamespace();

  function saveDraft() {
    loading.abort();
    const typed = fields.typed();
    // Without a name, one user's draft could not be told from the next one's.
    if (user && keepsDraft && Object.keys(typed).length > 0) {
      drafts.set(draftKey, { typed, chosen, namespace: namespace.value });
    }
  }

  function startOver() {
    keepsDraft = false;
    dialog.close();
    submitJob(initialNamespace, { user, from });
  }

  function chooseCluster() {
    chosen = cluster.value;
    showFieldsForChoice();
  }

  // Hidden fields are also disabled, or the browser would still require them.
  function showFieldsForChoice() {
    const usesExisting = cluster.value !== "";
    newCluster.hidden = usesExisting;
    newCluster.disabled = usesExisting;
    fill(clusterWarning, targetWarning(cluster.value, targets));
    fill(extras, start && [extraNotes(start, usesExisting), start.warnings?.map(note)]);
  }

  // loadNamespace lets the form be submitted only once it shows the defaults of the namespace that is entered.
  async function loadNamespace() {
    loading?.abort();
    loading = new AbortController();
    const { signal } = loading;
    const entered = namespace.value.trim();

    start = undefined;
    submit.disabled = true;
    cluster.replaceChildren(el("option", { value: "" }, from ? "A new one" : "A new one, deleted after the job"));
    showFieldsForChoice();
    fill(obstacle, note(entered ? "Loading…" : "Enter a namespace."));
    if (!entered) return;

    try {
      const query = from ? `?${new URLSearchParams({ from: from.name })}` : "";
      const [missing, answer, listed] = await Promise.all([
        missingRights({ plural: "rayjobs", namespace: entered, signal }),
        call(consolePath(entered, "jobform") + query, { signal }),
        listTargets(entered, signal),
      ]);
      if (signal.aborted) return;

      start = answer;
      targets = listed;
      fields.startFrom({ ...start.form, name: start.form.name || freshName });
      offerTargets(chosen ?? choiceIn(start.form));
      fill(obstacle, missing.create && errorNote(missing.create));
      submit.disabled = Boolean(missing.create);
    } catch (error) {
      if (!signal.aborted) fill(obstacle, errorNote(error));
    }
  }

  function offerTargets(wanted) {
    cluster.append(...targetOptions(targets, wanted));
    cluster.value = wanted;
    showFieldsForChoice();
  }

  async function createJob(signal) {
    const form = { ...fields.read(), ...fieldsOf(cluster.value), from: from && { name: from.name, uid: from.uid } };
    try {
      const path = consolePath(namespace.value.trim(), "jobform");
      const { metadata } = await call(path, { method: "POST", body: form, signal });
      keepsDraft = false;
      location.hash = pageOf("rayjobs", metadata.namespace, metadata.name);
    } catch (error) {
      if (signal?.aborted) throw error;

      const isTaken = error.code === 409 && error.message.endsWith("already exists");
      throw new Error(fields.blame(isTaken ? "name is that of another job: choose a new one" : error.message));
    }
  }
}

// extraNotes say what the job gets that the form has no field for.
function extraNotes({ form, kept = [], group, onNewCluster, onExistingCluster }, usesExisting) {
  const defaultsNote = (used) => used && note(`From the team's defaults: ${used.join(", ")}.`);
  if (!form.from) return defaultsNote(usesExisting ? onExistingCluster : onNewCluster);

  const hadOwnCluster = choiceIn(form) === "";
  const keepsCluster = hadOwnCluster && !usesExisting;
  const copied = kept.filter((key) => keepsCluster || !key.startsWith(CLUSTER_PREFIX));
  const names = copied.map((key) => key.replace(CLUSTER_PREFIX, ""));
  if (keepsCluster) names.push("the rest of each group and its pods");

  return [
    keepsCluster && group && note(`The workers above are those of the group ${group}.`),
    names.length > 0 && note(`Also copied from ${form.from.name}: ${names.join(", ")}.`),
    hadOwnCluster && usesExisting && note(`The cluster that ${form.from.name} describes is not copied.`),
    !hadOwnCluster && !usesExisting && defaultsNote(onNewCluster),
  ];
}
