// The console's addresses: #/SECTION[/NAMESPACE/NAME][?QUERY]. They hold all that Back, a reload or a link must restore.

export const HOME = "#/rayclusters";

export function splitAddress() {
  const [path, ...rest] = location.hash.split("?");
  const [, section, namespace, name] = path.split("/").map(decode);
  const query = Object.fromEntries(new URLSearchParams(rest.join("?")));
  return { section, namespace, name, query };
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

// replaceAddress neither draws the page again nor adds a step to Back.
export function replaceAddress(address) {
  if (address !== location.hash) history.replaceState(null, "", address);
}

// remember changes some values of the query, in the same way.
export function remember(changes) {
  const [path] = location.hash.split("?");
  replaceAddress(withQuery(path, { ...splitAddress().query, ...changes }));
}
