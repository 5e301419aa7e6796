// Calls the server.
import { token } from "./session.js";
import { streamIfPossible } from "./streams.js";

const WATCH_RETRY_MS = 2000;

// scoped gives [namespaces/NAMESPACE/]PLURAL[/NAME].
function scoped(namespace, plural, name) {
  const segments = [];
  if (namespace) segments.push("namespaces", namespace);
  segments.push(plural);
  if (name) segments.push(name);
  return segments.map(encodeURIComponent).join("/");
}

function apiVersionOf(plural) {
  return plural === "rayclusterpools" ? "heliostat.ray.io/v1alpha1" : "ray.io/v1";
}

export function objectPath(namespace, plural, name) {
  return `apis/${apiVersionOf(plural)}/${scoped(namespace, plural, name)}`;
}

export function consolePath(namespace, plural, name) {
  return `console/${scoped(namespace, plural, name)}`;
}

export function eventsPath(namespace, plural, uid) {
  const query = new URLSearchParams({ fieldSelector: `regarding.apiVersion=${apiVersionOf(plural)},regarding.uid=${uid}` });
  return `apis/events.k8s.io/v1/${scoped(namespace, "events")}?${query}`;
}

export function fieldSelector(field, value) {
  const term = `${field}=${value}`;
  return `fieldSelector=${encodeURIComponent(term)}`;
}

// send gives a successful response. For any other it throws an Error whose `code` is the HTTP status.
export async function send(path, { method = "GET", body, type = "application/json", signal } = {}) {
  const sentToken = token.get();
  let response;
  try {
    response = await fetch(path, {
      method,
      signal,
      body: body && JSON.stringify(body),
      headers: { Authorization: `Bearer ${sentToken}`, "Content-Type": type },
    });
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new Error("The server cannot be reached.");
  }
  if (response.ok) return response;

  const status = await response.json().catch(() => ({}));
  // A late refusal of an earlier token must not sign the next user out.
  if (response.status === 401 && sentToken === token.get()) {
    dispatchEvent(new CustomEvent("signedout", { detail: status.message ?? "Unauthorized" }));
  }
  const error = new Error(status.message ?? `The server answered ${response.status}.`);
  error.code = response.status;
  error.reason = status.reason;
  throw error;
}

export async function call(path, options) {
  const response = await send(path, options);
  return response.json();
}

export function jsonPatch(path, operations, signal) {
  return call(path, { method: "PATCH", body: operations, type: "application/json-patch+json", signal });
}

// pause ends early if the tab is shown or hidden, so that a tab is current as soon as it is looked at.
function pause(milliseconds) {
  return new Promise((resolve) => {
    const timer = setTimeout(end, milliseconds);
    document.addEventListener("visibilitychange", end);

    function end() {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", end);
      resolve();
    }
  });
}

// repeat runs a step until the signal aborts. After the first run, it rests while the tab is hidden.
export async function repeat({ signal, pauseMs, step, onError }) {
  let first = true;
  while (!signal.aborted) {
    try {
      if (first || !document.hidden) await step();
    } catch (error) {
      if (!signal.aborted) onError(error);
    }
    first = false;
    await pause(pauseMs);
  }
}

// watch calls onChange with the whole list whenever it changes, and starts again whenever the stream ends.
// While there can be no stream, that amounts to polling.
export function watch({ path, query = "", signal, onChange, onError }) {
  repeat({
    signal,
    pauseMs: WATCH_RETRY_MS,
    step: () => listAndFollow(`${path}?${query}`, signal, onChange),
    onError,
  });
}

async function listAndFollow(url, signal, onChange) {
  const list = await call(url, { signal });
  const objects = new Map(list.items.map((object) => [object.metadata.uid, object]));
  onChange([...objects.values()]);

  const changes = `${url}&watch=true&resourceVersion=${list.metadata.resourceVersion}`;
  await streamIfPossible(signal, (whileShown) => follow(changes, objects, whileShown, onChange));
}

async function follow(url, objects, signal, onChange) {
  const stream = await send(url, { signal });
  for await (const events of eventBatches(stream)) {
    for (const { type, object } of events) {
      if (type === "ERROR") return;

      if (type === "DELETED") {
        objects.delete(object.metadata.uid);
      } else {
        objects.set(object.metadata.uid, object);
      }
    }
    onChange([...objects.values()]);
  }
}

// eventBatches yields the events that arrive together, so that a burst of them is drawn once.
async function* eventBatches(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let partialLine = "";
  while (true) {
    const { done, value } = await reader.read();
    if (done) return;

    const lines = (partialLine + value).split("\n");
    partialLine = lines.pop();
    yield lines.map((line) => JSON.parse(line));
  }
}
