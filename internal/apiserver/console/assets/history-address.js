// History's addresses: #/history?FILTERS and #/history/NAMESPACE/ID?CHOICES. They hold all that a link must restore.
import { splitAddress, withQuery } from "./address.js";

export { remember, withQuery } from "./address.js";

export function isHistoryAddress() {
  return splitAddress().section === "history";
}

export function readAddress() {
  const { namespace, name: id, query } = splitAddress();
  return { namespace, id, query };
}

export function listAddress(filters) {
  return withQuery("#/history", filters);
}

export function runAddress({ namespace, id }, choices) {
  return withQuery(`#/history/${encodeURIComponent(namespace)}/${encodeURIComponent(id)}`, choices);
}

// wholeNumber reads a number from an address, which anyone may have typed. It gives undefined for anything else.
export function wholeNumber(text) {
  return /^\d{1,15}$/.test(text ?? "") ? Number(text) : undefined;
}
