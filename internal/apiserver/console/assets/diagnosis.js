// Draws the doctor's report: its findings, and the tree of clusters, groups and pods.
import { badge, el, link, note } from "./dom.js";
import { pageOf } from "./kinds.js";
import { messageText, plainText } from "./message.js";

const MAX_PODS = 200;
const marks = { ok: "✓", waiting: "…", broken: "✕", off: "–" };

export function findingCard({ cause, where, problem, log, cure }) {
  return el("section", { class: "card finding" },
    el("h2", {}, `${cause}, in ${where}`),
    el("div", { class: "problem" }, messageText(problem)),
    log?.length > 0 && el("pre", { tabindex: 0 }, plainText(log.join("\n"))),
    el("p", { class: "cure" }, el("strong", {}, "Cure: "), withCommands(cure)),
  );
}

// withCommands sets off what the doctor puts between backquotes.
function withCommands(text = "") {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? el("code", {}, part) : part));
}

// podTree draws what is below the root, which is the page's own object.
export function podTree(root, namespace) {
  if (!root.children?.length) return note("Nothing runs for it now.");
  return childrenOf(root, namespace);
}

function childrenOf(node, namespace) {
  const children = node.children ?? [];
  const pods = children.filter((child) => child.kind === "Pod");
  const others = children.filter((child) => child.kind !== "Pod");
  return [others.map((child) => branch(child, namespace)), podList(pods)];
}

function branch(node, namespace) {
  const kind = el("span", { class: "kind" }, node.kind);
  return el("div", { class: "branch" },
    el("h3", {}, kind, branchName(node, namespace), badge(node.health, node.state)),
    childrenOf(node, namespace),
  );
}

function branchName(node, namespace) {
  if (node.kind === "Group") return node.name;

  const plural = `${node.kind.toLowerCase()}s`;
  return link(node.name, pageOf(plural, namespace, node.name));
}

// podList puts healthy pods last, so that they are the ones that a long list leaves out.
function podList(pods) {
  if (pods.length === 0) return null;

  const unhealthy = pods.filter((pod) => pod.health !== "ok");
  const healthy = pods.filter((pod) => pod.health === "ok");
  const shown = [...unhealthy, ...healthy].slice(0, MAX_PODS);
  const leftOut = pods.length - shown.length;
  return [
    el("ul", { class: "pods" }, shown.map(podItem)),
    leftOut > 0 && note(`And ${leftOut} more.`),
  ];
}

function podItem(pod) {
  return el("li", { class: `pod ${pod.health}` },
    el("span", { "aria-hidden": "true" }, marks[pod.health]),
    el("span", {}, pod.name, el("small", {}, pod.state)),
  );
}
