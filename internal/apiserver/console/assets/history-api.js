// The routes of records.
import { send } from "./api.js";

export function listPath(namespace) {
  return `history/${encodeURIComponent(namespace)}/`;
}

export function runPath({ namespace, id }) {
  return listPath(namespace) + encodeURIComponent(id);
}

export function attemptPath(run, attempt) {
  return `${runPath(run)}/attempts/${attempt.number}`;
}

// readBytes gives a part of a file, and the size of all of it.
export async function readBytes(path, offset, length, signal) {
  const response = await send(`${path}?offset=${offset}&length=${length}`, { signal });
  const bytes = new Uint8Array(await response.arrayBuffer());
  return { bytes, size: Number(response.headers.get("X-File-Size")) };
}
