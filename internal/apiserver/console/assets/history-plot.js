// Plots of the resources that a run held and used.
import { el, note } from "./dom.js";
import { axisOf, lane, legend, svg, tickLane } from "./history-axis.js";
import { amount, timeText } from "./history-format.js";

const resources = [
  { key: "cpu", title: "CPUs" },
  { key: "gpu", title: "GPUs" },
  { key: "memoryGiB", title: "Memory, GiB" },
];

// The peak is drawn this far up a plot that is 100 high.
const PEAK_HEIGHT = 92;

export function usagePlots(run) {
  const held = resources.filter(({ key }) => peak(run.usage, "held", key) + peak(run.usage, "used", key) > 0);
  if (held.length === 0) return note("No resources were recorded as held by this run.");

  const axis = axisOf(run);
  const plots = held.map((resource) => plot(resource, run.usage, axis));
  const moment = el("span", { class: "moment" });

  function point(event) {
    const box = plots[0].drawing.getBoundingClientRect();
    const share = Math.min(1, Math.max(0, (event.clientX - box.left) / box.width));
    const time = axis.start + share * (axis.end - axis.start);
    const sample = run.usage.findLast((candidate) => Date.parse(candidate.time) <= time);
    moment.textContent = timeText(time);
    for (const { showSample } of plots) showSample(sample, 100 * share);
  }

  function leave() {
    moment.textContent = "";
    for (const { showPeaks } of plots) showPeaks();
  }

  return [
    el("div", { class: "chart", onpointermove: point, onpointerleave: leave }, plots.map(({ node }) => node), tickLane(axis)),
    el("div", { class: "under-chart" }, legend([["held", "Held by pods"], ["used", "Used, as Ray measured it"]]), moment),
  ];
}

function peak(samples, side, key) {
  return samples.reduce((most, sample) => Math.max(most, sample[side]?.[key] ?? 0), 0);
}

function reading(held, used) {
  return used === undefined ? `${amount(held)} held` : `${amount(used)} used of ${amount(held)} held`;
}

function plot({ key, title }, samples, axis) {
  const mostHeld = peak(samples, "held", key);
  const mostUsed = samples.some(({ used }) => used) ? peak(samples, "used", key) : undefined;
  const scale = PEAK_HEIGHT / Math.max(mostHeld, mostUsed ?? 0);
  const peaks = `Peak: ${reading(mostHeld, mostUsed)}`;

  const area = (side) => svg("path", { class: side, d: steps(samples, (sample) => sample[side]?.[key] * scale, axis) });
  // What is held is outlined on top, since more may be used.
  const outline = area("held");
  outline.classList.add("outline");
  const cursor = svg("line", { class: "cursor", y1: 0, y2: 100, visibility: "hidden" });
  const frame = { viewBox: "0 0 100 100", preserveAspectRatio: "none" };
  const drawing = svg("svg", { class: "plot", role: "img", "aria-label": `${title}. ${peaks}`, ...frame },
    area("held"),
    area("used"),
    outline,
    cursor,
  );
  const caption = el("small", {}, peaks);

  return {
    node: lane([el("strong", {}, title), caption], drawing, "of-plot"),
    drawing,
    showSample(sample, percent) {
      caption.textContent = reading(sample?.held[key] ?? 0, sample?.used?.[key]);
      cursor.setAttribute("transform", `translate(${percent})`);
      cursor.setAttribute("visibility", "visible");
    },
    showPeaks() {
      caption.textContent = peaks;
      cursor.setAttribute("visibility", "hidden");
    },
  };
}

// steps outlines values that each last until the next sample. Where heightOf gives no number, it leaves a gap.
function steps(samples, heightOf, axis) {
  const commands = [];
  let isOpen = false;
  for (const [index, sample] of samples.entries()) {
    const height = heightOf(sample);
    if (Number.isNaN(height)) {
      if (isOpen) commands.push("V100");
      isOpen = false;
      continue;
    }

    if (!isOpen) commands.push(`M${axis.percent(sample.time)} 100`);
    isOpen = true;
    const until = samples[index + 1]?.time ?? axis.end;
    commands.push(`V${(100 - height).toFixed(2)}H${axis.percent(until)}`);
  }
  if (isOpen) commands.push("V100");
  return commands.join("");
}
