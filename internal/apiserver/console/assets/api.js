// Calls the server. The token is kept for this tab alone, and no cookie is used, so no other site can act with it.

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  clear: () => sessionStorage.removeItem("token"),
};

const part = encodeURIComponent;
const scoped = (namespace, plural, name) => [namespace && `namespaces/${part(namespace)}`, plural, name && part(name)].filter(Boolean).join("/");
export const objectPath = (...parts) => `apis/ray.io/v1/${scoped(...parts)}`;
export const consolePath = (...parts) => `console/${scoped(...parts)}`;
export const eventsPath = (namespace, uid) => `apis/events.k8s.io/v1/${scoped(namespace, "events")}?fieldSelector=${part(`regarding.uid=${uid}`)}`;

async function send(path, { method = "GET", body, type = "application/json", signal } = {}) {
  let response;
  try {
    response = await fetch(path, { method, signal, body: body && JSON.stringify(body), headers: { Authorization: `Bearer ${token.get()}`, "Content-Type": type } });
  } catch (error) {
    throw signal?.aborted ? error : new Error("The server cannot be reached.");
  }
  if (response.ok) return response;
  const status = await response.json().catch(() => ({}));
  if (response.status === 401) dispatchEvent(new CustomEvent("signedout", { detail: status.message }));
  throw Object.assign(new Error(status.message ?? `The server answered ${response.status}.`), { code: response.status });
}

export const call = async (path, options) => (await send(path, options)).json();
export const patch = (path, body) => call(path, { method: "PATCH", body, type: Array.isArray(body) ? "application/json-patch+json" : "application/merge-patch+json" });

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// repeat runs a step until the page is left, or the step returns true. It rests while the tab is hidden.
export async function repeat(signal, milliseconds, step, onError) {
  for (let first = true; !signal.aborted; first = false) {
    try {
      if ((first || !document.hidden) && (await step())) return;
    } catch (error) {
      if (!signal.aborted) onError(error);
    }
    await pause(milliseconds);
  }
}

// watch keeps a list current, and starts again whenever the stream ends.
export function watch(path, query, signal, onChange, onError) {
  repeat(signal, 2000, async () => {
    const list = await call(`${path}?${query}`, { signal });
    const objects = new Map(list.items.map((object) => [object.metadata.uid, object]));
    onChange([...objects.values()]);
    const stream = await send(`${path}?${query}&watch=true&resourceVersion=${list.metadata.resourceVersion}`, { signal });
    const reader = stream.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await reader.read()).done;) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop();
      for (const { type, object } of lines.map((line) => JSON.parse(line))) {
        if (type === "ERROR") return;
        if (type === "DELETED") objects.delete(object.metadata.uid);
        else objects.set(object.metadata.uid, object);
      }
      onChange([...objects.values()]);
    }
  }, onError);
}
