// History's addresses: #/history?FILTERS and #/history/NAMESPACE/ID?CHOICES. They hold all that a link must restore.

export function isHistoryAddress() {
  return /^#\/history($|[/?])/.test(location.hash);
}

export function readAddress() {
  const [path, ...rest] = location.hash.split("?");
  const [, , namespace, id] = path.split("/").map(decode);
  const query = Object.fromEntries(new URLSearchParams(rest.join("?")));
  return { namespace, id, query };
}

// decode leaves a broken escape as it is, for the server to refuse.
function decode(segment) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

// withQuery leaves out the values that are empty.
export function withQuery(path, values = {}) {
  const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function listAddress(filters) {
  return withQuery("#/history", filters);
}

export function runAddress({ namespace, id }, choices) {
  return withQuery(`#/history/${encodeURIComponent(namespace)}/${encodeURIComponent(id)}`, choices);
}

// remember changes some values of the address. It neither draws the page again nor adds a step to Back.
export function remember(changes) {
  const [path] = location.hash.split("?");
  history.replaceState(null, "", withQuery(path, { ...readAddress().query, ...changes }));
}

// wholeNumber reads a number from an address, which anyone may have typed. It gives undefined for anything else.
export function wholeNumber(text) {
  return /^\d{1,15}$/.test(text ?? "") ? Number(text) : undefined;
}
