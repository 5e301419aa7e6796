// The pages of past runs.
import { el } from "./dom.js";
import { readAddress } from "./history-address.js";
import { runList } from "./history-list.js";
import { runPage } from "./history-run.js";

export function historyPage(main, signal, me) {
  const { namespace, id, query } = readAddress();
  const page = el("div", { class: "history" });
  main.replaceChildren(page);
  main.focus({ preventScroll: true });
  scrollTo(0, 0);

  if (id) {
    me.namespace ||= namespace;
    runPage(page, { namespace, id }, signal);
  } else {
    runList(page, query, signal, me);
  }
}
