// What the browser keeps of the user. No cookie is used, so no other site can act for them.
import { HOME, replaceAddress } from "./address.js";
import { settings } from "./settings.js";

const TOKEN_PREFIX = "#token=";

// A Kubernetes token stays in one tab. The secret of `kubectl ray ui` cannot be typed again, so all tabs share it:
// it is of use only at this port, and only until that command ends.
const tokenStorage = settings.secretInLink ? localStorage : sessionStorage;

export const token = {
  get: () => tokenStorage.getItem("token"),
  set: (value) => tokenStorage.setItem("token", value),
  clear: () => tokenStorage.removeItem("token"),
};

// `kubectl ray ui` puts its secret in the fragment, which a browser sends nowhere. The shared console only drops
// it: there, a link could sign its reader in as somebody else.
export function takeTokenFromAddress() {
  if (!location.hash.startsWith(TOKEN_PREFIX)) return;

  const [secret] = location.hash.slice(TOKEN_PREFIX.length).match(/^[\w-]*/);
  if (settings.secretInLink) token.set(secret);
  replaceAddress(HOME);
}

// forgetUser drops the namespace, the page and whatever else the last user left in this tab.
export function forgetUser() {
  sessionStorage.clear();
  replaceAddress(HOME);
}

// startAs lets a user whose token had expired go on where they were. Anybody else starts afresh.
export function startAs(user) {
  const last = sessionStorage.getItem("user");
  if (last !== null && last !== user) {
    const accepted = token.get();
    forgetUser();
    token.set(accepted);
  }
  sessionStorage.setItem("user", user);
}
