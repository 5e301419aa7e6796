// The page of someone who is not signed in.
import { el, errorNote, field, fill, note } from "./dom.js";
import { token } from "./session.js";
import { settings } from "./settings.js";

// KUBERNETES_REFUSAL is all that Kubernetes says of credentials that it does not accept.
const KUBERNETES_REFUSAL = "Unauthorized";
// ENCODED_JWT starts a service account's token as a Secret holds it.
const ENCODED_JWT = "ZXlKaGJHY2lP";

// signInPage takes the server's message, if that has just refused the last token.
export function signInPage(main, refusal, onToken) {
  document.title = "Sign in · Heliostat";
  if (settings.secretInLink) {
    askForLink(main, refusal);
  } else {
    askForToken(main, refusal, onToken);
  }
}

// Under `kubectl ray ui`, no token that the user could type would work.
function askForLink(main, refusal) {
  const why = refusal === KUBERNETES_REFUSAL
    ? "Kubernetes does not accept the credentials of your kubeconfig. Renew them, and start the command again."
    : "This link is not the one that the running command printed. Each run prints a new one.";

  main.replaceChildren(el("section", { class: "card sign-in" },
    el("h1", {}, "Open the link to sign in"),
    refusal && errorNote(why),
    el("p", {}, el("code", {}, "kubectl ray ui"), " printed a link in your terminal."),
    note("Open it once, and all tabs of this browser are signed in."),
  ));
}

function askForToken(main, refusal, onToken) {
  const input = el("input", { id: "token", type: "password", required: true, autocomplete: "off" });
  const why = refusal === KUBERNETES_REFUSAL ? "Kubernetes does not accept this token. It may have expired." : refusal;
  const failure = el("div", {}, why && errorNote(why));

  function signIn(event) {
    event.preventDefault();
    const entered = tokenIn(input.value);
    const problem = problemWith(entered);
    if (problem) {
      fill(failure, errorNote(problem));
      return;
    }
    token.set(entered);
    onToken();
  }

  main.replaceChildren(el("form", { class: "card sign-in", onsubmit: signIn },
    el("h1", {}, "Sign in"),
    field("Kubernetes token", input, "For example, from: kubectl create token SERVICE-ACCOUNT"),
    failure,
    el("button", { class: "primary" }, "Sign in"),
    note("You can do what your own Kubernetes rights allow. The token stays in this tab."),
  ));
  input.focus();
}

// tokenIn leaves out what is often copied with a token, from a header or a kubeconfig.
function tokenIn(pasted) {
  return pasted
    .replace(/["']/g, "")
    .trim()
    .replace(/^(authorization|token):\s*/i, "")
    .replace(/^bearer(\s+|$)/i, "");
}

function problemWith(entered) {
  if (entered === "") return "The token itself is missing. Paste all of it.";
  if (/\s/.test(entered)) return "A token has no spaces. Paste only the token, in one piece.";
  if (entered.startsWith(ENCODED_JWT)) return "This token is encoded, as in a Secret. Pass it through: base64 --decode";

  const stray = entered.match(/[^!-~]/u);
  return stray && `A token cannot contain "${stray[0]}". Copy it again from where it was made.`;
}
