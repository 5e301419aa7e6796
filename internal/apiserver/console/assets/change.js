// Changes the very object that a dialog was opened for, and never another that has since taken its name.
import { call, fieldSelector, jsonPatch, objectPath } from "./api.js";
import { kinds } from "./kinds.js";

// Kubernetes answers a failed precondition with 409, and a failed test in a patch with 422.
const FAILED_CHECK_CODES = [409, 422];

// readAgain lists, because that is the right that an object's page needs anyway.
async function readAgain(plural, { metadata }, signal) {
  const query = fieldSelector("metadata.name", metadata.name);
  const { items: [latest] } = await call(`${objectPath(metadata.namespace, plural)}?${query}`, { signal });

  const { noun } = kinds[plural];
  const gone = `The ${noun} ${metadata.name} has been deleted`;
  if (!latest) throw new Error(`${gone}.`);
  if (latest.metadata.uid !== metadata.uid) {
    throw new Error(`${gone}, and another ${noun} has taken its name. That one was left as it is.`);
  }
  return latest;
}

// patchObject asks `plan` for a JSON patch of the object as it is now. The plan may throw, to refuse.
export async function patchObject(plural, object, plan, signal) {
  const { namespace, name, uid } = object.metadata;
  const operations = plan(await readAgain(plural, object, signal));
  if (operations.length === 0) return;

  const isSameObject = { op: "test", path: "/metadata/uid", value: uid };
  try {
    await jsonPatch(objectPath(namespace, plural, name), [isSameObject, ...operations], signal);
  } catch (error) {
    // Kubernetes does not say which test failed. Another look does.
    if (FAILED_CHECK_CODES.includes(error.code)) plan(await readAgain(plural, object, signal));
    throw error;
  }
}

export async function deleteObject(plural, object, signal) {
  const { namespace, name, uid } = object.metadata;
  try {
    await call(objectPath(namespace, plural, name), { method: "DELETE", body: { preconditions: { uid } }, signal });
  } catch (error) {
    if (error.code === 404 || FAILED_CHECK_CODES.includes(error.code)) await readAgain(plural, object, signal);
    throw error;
  }
}
