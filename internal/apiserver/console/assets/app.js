// Signs in, and shows the page that the address names.
import { call, token } from "./api.js";
import { detailPage } from "./detail.js";
import { button, el, errorNote, field, fill, note } from "./dom.js";
import { historyPage } from "./history.js";
import { isHistoryAddress } from "./history-address.js";
import { kinds } from "./kinds.js";
import { listPage } from "./list.js";
import { shortName } from "./owner.js";
import { settings } from "./settings.js";

const TOKEN_PREFIX = "#token=";

const main = document.querySelector("main");
const nav = document.querySelector("nav");
const account = document.querySelector("#account");

// page aborts the watches and polls of the page that is shown.
let page;
// me is the signed-in user's name and likely namespace.
let me;

function leavePage() {
  page?.abort();
  page = new AbortController();
  document.querySelector("dialog")?.close();
}

// signOut forgets the token and asks for another. It shows `why`, if that is given.
function signOut(why) {
  leavePage();
  token.clear();
  me = undefined;
  fill(nav);
  fill(account);

  const input = el("input", { id: "token", type: "password", required: true, autocomplete: "off" });
  function signIn(event) {
    event.preventDefault();
    token.set(input.value.trim());
    show();
  }

  main.replaceChildren(el("form", { class: "card sign-in", onsubmit: signIn },
    el("h1", {}, "Sign in"),
    field("Kubernetes token", input, "For example, from: kubectl create token SERVICE-ACCOUNT"),
    why && errorNote(why),
    el("button", { class: "primary" }, "Sign in"),
    note("You can do what your own Kubernetes rights allow. The token stays in this tab."),
  ));
  input.focus();
}

// `kubectl ray ui` puts its secret in the fragment, which a browser sends nowhere. The shared console only drops
// it: there, a link could sign its reader in as somebody else.
function takeTokenFromAddress() {
  if (!location.hash.startsWith(TOKEN_PREFIX)) return;

  if (settings.secretInLink) token.set(location.hash.slice(TOKEN_PREFIX.length));
  history.replaceState(null, "", "#/rayclusters");
}

// readAddress reads #/PLURAL[/NAMESPACE/NAME].
function readAddress() {
  const [, wanted, namespace, name] = location.hash.split("/");
  const plural = Object.hasOwn(kinds, wanted) ? wanted : "rayclusters";
  return { plural, namespace, name };
}

function drawHeader(shownPlural) {
  const tabs = Object.entries({ ...kinds, history: { title: "History" } }).map(([plural, kind]) => {
    const current = plural === shownPlural ? "page" : null;
    return el("a", { href: `#/${plural}`, "aria-current": current }, kind.title);
  });
  fill(nav, tabs);

  fill(account, el("span", {}, shortName(me.user)), button("Sign out", () => signOut(), "quiet"));
}

async function show() {
  takeTokenFromAddress();
  if (!token.get()) {
    signOut();
    return;
  }

  leavePage();
  const signal = page.signal;
  if (!me) {
    main.replaceChildren(note("Loading…"));
    try {
      me = await call("console/whoami", { signal });
    } catch (error) {
      if (signal.aborted) return;
      main.replaceChildren(errorNote(error), button("Try again", show), " ", button("Sign out", () => signOut()));
      return;
    }
  }

  if (isHistoryAddress()) {
    drawHeader("history");
    historyPage(main, signal, me);
    return;
  }

  const { plural, namespace, name } = readAddress();
  drawHeader(plural);
  document.title = `${name ?? kinds[plural].title} · Heliostat`;
  if (name) {
    me.namespace ||= namespace; // for a user who may not list in all namespaces
    detailPage(main, plural, namespace, name, signal, me);
  } else {
    listPage(main, plural, signal, me);
  }
  main.focus({ preventScroll: true });
}

function onSignedOut({ detail }) {
  const rejected = "Kubernetes does not accept this token. It may have expired.";
  signOut(detail === "Unauthorized" ? rejected : detail);
}

addEventListener("hashchange", show);
addEventListener("signedout", onSignedOut);
show();
