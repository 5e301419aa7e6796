// Shows a message from Ray or Kubernetes, which may be a sentence or a whole traceback.
import { el } from "./dom.js";
import { plain } from "./history-format.js";

// A progress bar ends its lines with a bare carriage return, which a browser does not show.
const LINE_ENDS = /\r+\n?/g;

// plainText takes out what only a terminal understands.
export function plainText(text) {
  return plain(text).replace(LINE_ENDS, "\n");
}

// messageText gives the first line as prose, and any others as they were printed.
export function messageText(message = "") {
  const [first, ...others] = plainText(message).trim().split("\n");
  if (others.length === 0) return first;
  return [first, el("pre", { class: "message", tabindex: 0 }, others.join("\n"))];
}
