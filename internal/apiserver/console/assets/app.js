// Signs in, and shows the page that the address names.
import { splitAddress } from "./address.js";
import { call, objectPath } from "./api.js";
import { detailPage } from "./detail.js";
import { button, el, errorNote, fill, note } from "./dom.js";
import { historyPage } from "./history.js";
import { isHistoryAddress } from "./history-address.js";
import { kinds } from "./kinds.js";
import { listPage } from "./list.js";
import { shortName } from "./owner.js";
import { forgetUser, startAs, takeTokenFromAddress, token } from "./session.js";
import { signInPage } from "./signin.js";

const main = document.querySelector("main");
const nav = document.querySelector("nav");
const account = document.querySelector("#account");

// page aborts the watches and polls of the page that is shown.
let page;
// me is the signed-in user's name and likely namespace, and whether they have been found able to list pools.
let me;

function leavePage() {
  page?.abort();
  page = new AbortController();
  document.querySelector("dialog")?.close();
}

// askToSignIn keeps the address, so that a link leads to its page after the sign-in.
function askToSignIn(refusal) {
  leavePage();
  token.clear();
  me = undefined;
  fill(nav);
  fill(account);
  signInPage(main, refusal, show);
}

function signOut() {
  forgetUser();
  askToSignIn();
}

function drawHeader(shownPlural) {
  const tabs = Object.entries({ ...kinds, history: { title: "History" } }).map(([plural, kind]) => {
    const current = plural === shownPlural ? "page" : null;
    const hidden = plural === "rayclusterpools" && !me.seesPools && !current;
    return el("a", { href: `#/${plural}`, "aria-current": current, hidden }, kind.title);
  });
  fill(nav, tabs);

  fill(account, el("span", {}, shortName(me.user)), button("Sign out", signOut, "quiet"));
}

// revealPools shows their tab if pools can be listed in a namespace. Their CRD may be missing, or the user's right.
async function revealPools(namespace = "") {
  if (!me || me.seesPools) return;

  try {
    await call(`${objectPath(namespace, "rayclusterpools")}?limit=1`, { signal: page.signal });
    me.seesPools = true;
    nav.querySelector('a[href="#/rayclusterpools"]').hidden = false;
  } catch {
    // The tab stays hidden, and the next page asks again.
  }
}

async function show() {
  takeTokenFromAddress();
  if (!token.get()) {
    askToSignIn();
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
      main.replaceChildren(errorNote(error), button("Try again", show), " ", button("Sign out", signOut));
      return;
    }
    startAs(me.user);
  }

  if (isHistoryAddress()) {
    drawHeader("history");
    historyPage(main, signal, me);
    revealPools(me.namespace);
    return;
  }

  const { section, namespace, name } = splitAddress();
  const plural = Object.hasOwn(kinds, section) ? section : "rayclusters";
  drawHeader(plural);
  document.title = `${name || kinds[plural].title} · Heliostat`;
  if (name) {
    me.namespace ||= namespace; // for a user who may not list in all namespaces
    detailPage(main, plural, namespace, name, signal, me);
    revealPools(namespace);
  } else {
    listPage(main, plural, signal, me);
  }
  main.focus({ preventScroll: true });
}

// onStorage follows another tab of `kubectl ray ui` that has signed in or out.
function onStorage({ key }) {
  if (key !== "token") return;

  me = undefined;
  show();
}

addEventListener("hashchange", show);
addEventListener("signedout", ({ detail }) => askToSignIn(detail));
addEventListener("namespacelisted", ({ detail }) => revealPools(detail));
addEventListener("storage", onStorage);
show();
