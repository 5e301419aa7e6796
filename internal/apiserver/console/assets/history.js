// The pages of past runs.
import { readAddress } from "./history-address.js";
import { runList } from "./history-list.js";
import { runPage } from "./history-run.js";

export function historyPage(main, signal, me) {
  const { namespace, id, query } = readAddress();
  const page = document.createElement("div");
  page.className = "history";
  main.replaceChildren(page);

  if (id) {
    me.namespace ||= namespace;
    runPage(page, { namespace, id }, signal);
  } else {
    runList(page, query, signal, me);
  }
}
