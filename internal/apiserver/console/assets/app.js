// Signs in, and shows the page that the address names.
import { call, token } from "./api.js";
import { detailPage } from "./detail.js";
import { button, el, field, fill, note, problem } from "./dom.js";
import { kinds } from "./kinds.js";
import { listPage } from "./list.js";

const [main, nav, account] = ["main", "nav", "#account"].map((selector) => document.querySelector(selector));
let page, me;

function leave() {
  page?.abort();
  page = new AbortController();
  document.querySelector("dialog")?.close();
  return page.signal;
}

function signIn(why) {
  leave();
  token.clear();
  me = undefined;
  fill(nav);
  fill(account);
  const input = el("input", { id: "token", type: "password", required: true, autocomplete: "off" });
  main.replaceChildren(el("form", {
    class: "card sign-in",
    onsubmit(event) {
      event.preventDefault();
      token.set(input.value.trim());
      show();
    },
  }, el("h1", {}, "Sign in"), field("Kubernetes token", input, "For example, from: kubectl create token SERVICE-ACCOUNT"), why && problem(why),
  el("button", { class: "primary" }, "Sign in"), note("You can do what your own Kubernetes rights allow. The token stays in this tab.")));
  input.focus();
}

async function show() {
  // `kubectl ray ui` puts its secret in the fragment, which a browser sends nowhere.
  if (location.hash.startsWith("#token=")) {
    token.set(location.hash.slice("#token=".length));
    history.replaceState(null, "", "#/rayclusters");
  }
  if (!token.get()) return signIn();
  const signal = leave();
  try {
    if (!me) main.replaceChildren(note("Loading…"));
    me ??= await call("console/whoami", { signal });
  } catch (error) {
    if (!signal.aborted) main.replaceChildren(problem(error), button("Try again", show), " ", button("Sign out", () => signIn()));
    return;
  }
  const [, wanted, namespace, name] = location.hash.split("/"), plural = Object.hasOwn(kinds, wanted) ? wanted : "rayclusters";
  fill(nav, Object.entries(kinds).map(([key, { title }]) => el("a", { href: `#/${key}`, "aria-current": key === plural && "page" }, title)));
  fill(account, el("span", {}, me.user.replace("system:serviceaccount:", "")), button("Sign out", () => signIn(), "quiet"));
  document.title = `${name ?? kinds[plural].title} · Heliostat`;
  if (name) detailPage(main, plural, namespace, name, signal);
  else listPage(main, plural, signal, me);
  main.focus({ preventScroll: true });
}

addEventListener("hashchange", show);
addEventListener("signedout", ({ detail }) => signIn(detail === "Unauthorized" ? "Kubernetes does not accept this token. It may have expired." : detail));
show();
