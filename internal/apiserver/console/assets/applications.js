// A service's Serve applications and their deployments, as Ray reports them.
import { badge, card, el, note, table } from "./dom.js";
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

  const headings = sides.length > 1 ? ["Serving now", "On the next cluster"] : [];
  return card("Applications", sides.map((side, index) => [
    headings[index] && el("h3", {}, headings[index]),
    applicationTable(side.applicationStatuses ?? {}),
  ]));
}

function applicationTable(applications) {
  const entries = Object.entries(applications);
  if (entries.length === 0) return note("Ray has reported none yet. They are deployed once the head is ready.");

  return el("div", { class: "applications" },
    table(["Application", "Deployment", "Status", "Message"], entries.flatMap(applicationRows)),
  );
}

function applicationRows([name, application]) {
  const deployments = Object.entries(application.serveDeploymentStatuses ?? {});
  return [
    [el("strong", {}, name), null, ...stateCells(application)],
    ...deployments.map(([deploymentName, deployment]) => [null, deploymentName, ...stateCells(deployment)]),
  ];
}

function stateCells({ status = "NOT_STARTED", message }) {
  const health = Object.hasOwn(healths, status) ? healths[status] : "broken";
  return [badge(health, status), messageText(message)];
}
