// A service's Serve applications and their deployments, as Ray reports them.
import { badge, card, el, note } from "./dom.js";
import { messageText } from "./message.js";

// Any other word of Ray's is a failure.
const healths = {
  RUNNING: "ok",
  HEALTHY: "ok",
  UPSCALING: "ok",
  DOWNSCALING: "ok",
  NOT_STARTED: "waiting",
  DEPLOYING: "waiting",
  UPDATING: "waiting",
  DELETING: "off",
};

// applicationsCard covers the next cluster too, which is the only one during the first deployment.
export function applicationsCard({ status = {} }) {
  const sides = [status.activeServiceStatus, status.pendingServiceStatus].filter((side) => side?.rayClusterName);
  if (sides.length === 0) return null;

  const captions = sides.length > 1 ? ["Serving now", "On the next cluster"] : [];
  return card("Applications", sides.map((side, index) => el("div", { class: "applications" },
    captions[index] && el("p", { class: "caption" }, captions[index]),
    applicationList(side.applicationStatuses ?? {}),
  )));
}

function applicationList(applications) {
  const entries = Object.entries(applications);
  if (entries.length === 0) return note("Ray has reported none yet. They are deployed once the head is ready.");

  return entries.map(([name, application]) => branch("Application", name, application));
}

function branch(kind, name, { status = "NOT_STARTED", message, serveDeploymentStatuses: deployments = {} }) {
  const health = Object.hasOwn(healths, status) ? healths[status] : "broken";
  return el("div", { class: "branch" },
    el("h3", {}, el("span", { class: "kind" }, kind), name, badge(health, status)),
    message && el("div", { class: "problem" }, messageText(message)),
    Object.entries(deployments).map(([deploymentName, deployment]) => branch("Deployment", deploymentName, deployment)),
  );
}
