// Rations the requests that stay open. Over HTTP/1.1, as under `kubectl ray ui`, all tabs share six connections to
// the server, and once streams hold them all, no other request is ever sent.

const SHARED_STREAMS = ["stream-1", "stream-2", "stream-3"];

const [navigation] = performance.getEntriesByType("navigation");
const isMultiplexed = ["h2", "h3"].includes(navigation?.nextHopProtocol);

// streamIfPossible runs `follow`, with a signal that also aborts when the tab is hidden. It does nothing if the tab
// is hidden already, or if no connection can be spared.
export async function streamIfPossible(signal, follow) {
  if (document.hidden) return;

  const hiding = new AbortController();
  const onHidden = () => hiding.abort();
  const run = () => follow(AbortSignal.any([signal, hiding.signal]));
  document.addEventListener("visibilitychange", onHidden);
  try {
    await (isMultiplexed ? run() : withSharedStream(run));
  } catch (error) {
    if (!hiding.signal.aborted) throw error;
  } finally {
    document.removeEventListener("visibilitychange", onHidden);
  }
}

// withSharedStream holds one of the locks that all tabs share. A page served by plain HTTP from afar has no locks.
async function withSharedStream(run) {
  if (!navigator.locks) return;

  for (const name of SHARED_STREAMS) {
    const wasFree = await navigator.locks.request(name, { ifAvailable: true }, async (lock) => {
      if (lock) await run();
      return lock !== null;
    });
    if (wasFree) return;
  }
}
