// What the user may not do, so that the console can say so before they try.
import { call } from "./api.js";
import { button, el } from "./dom.js";

// missingRights gives a sentence for each verb that the user lacks. An empty namespace stands for all of them.
// If the question fails, nothing is disabled: Kubernetes still judges each action.
export async function missingRights({ plural, namespace, name = "", signal }) {
  const query = new URLSearchParams({ resource: plural, namespace, name });
  const answer = await call(`console/rights?${query}`, { signal }).catch(() => ({ missing: {} }));
  return answer.missing;
}

// guardedButton is disabled if `lack` names a missing right.
export function guardedButton(text, onclick, { lack, style }) {
  const node = button(text, onclick, style);
  if (lack) {
    node.disabled = true;
    node.title = lack;
  }
  return node;
}

// lackNote says why the disabled ones among some buttons are so, since a keyboard cannot reach their tooltips.
export function lackNote(buttons) {
  const lacks = new Set(buttons.filter((node) => node.disabled).map((node) => node.title));
  return lacks.size > 0 && el("p", { class: "note lack", role: "status" }, [...lacks].join(" "));
}
