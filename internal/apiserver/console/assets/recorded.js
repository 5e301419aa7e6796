// What the page of a live object takes from the history, which may be off.
import { call, send } from "./api.js";
import { withQuery } from "./history-address.js";
import { attemptPath, listPath, runPath } from "./history-api.js";

const LOG_LINES = 500;
// A progress bar can make one line of any size.
const LOG_BYTES = 65536;
// A record's ID is the object's name and this much of its UID.
const ID_SUFFIX = 8;

// recordedRuns gives the latest runs of an object, or of those that it made.
export async function recordedRuns(namespace, name, { limit, signal }) {
  const list = await call(withQuery(listPath(namespace), { name, limit }), { signal });
  return list.items ?? [];
}

// recordedLog gives a job's record, and the end of its latest driver's log if that was recorded.
// earlierAttempt is the log's attempt, if that is not the job's latest.
export async function recordedLog({ metadata }, signal) {
  const key = { namespace: metadata.namespace, id: `${metadata.name}-${metadata.uid.slice(0, ID_SUFFIX)}` };
  const record = await call(runPath(key), { signal });

  const attempts = (record.attempts ?? []).filter((attempt) => attempt.submission);
  for (const attempt of attempts.toReversed()) {
    const filesPath = `${attemptPath(record, attempt)}/files`;
    const files = await call(filesPath, { signal });
    const driver = files.items?.findLast((file) => file.role === "driver" && file.submission === attempt.submission);
    if (!driver) continue;

    const response = await send(`${filesPath}/${driver.number}?tail=${LOG_LINES}&length=${LOG_BYTES}`, { signal });
    const earlierAttempt = attempt.number === record.attemptCount ? undefined : attempt.number;
    return { record, earlierAttempt, log: await response.text() };
  }
  return { record };
}
