// Reads a log of any size a page at a time. A page is { from, to, size, bytes }, where size is the whole log's.
// Pages meet at the ends of lines, or within a line that is longer than a page, at the end of a character.
import { readBytes } from "./history-api.js";

const PAGE_BYTES = 64 * 1024;
// A page around a match starts up to this many bytes before it.
const CONTEXT_BYTES = 4 * 1024;
const NEWLINE = 10;

async function read(path, from, to, signal) {
  const { bytes, size } = await readBytes(path, from, to - from, signal);
  return { from, to: from + bytes.length, size, bytes };
}

export async function pageFrom(path, offset, signal) {
  return withWholeEnd(await read(path, offset, offset + PAGE_BYTES, signal), offset);
}

export async function pageUpTo(path, offset, signal) {
  const page = await read(path, Math.max(0, offset - PAGE_BYTES), Math.max(1, offset), signal);
  return withWholeStart(page, page.to - 1);
}

// lastPage reads again if the size is not the one that was known, as when a run is still being recorded.
export async function lastPage(path, knownSize, signal) {
  const page = await pageUpTo(path, knownSize, signal);
  return page.size === knownSize ? page : pageUpTo(path, page.size, signal);
}

export async function pageAround(path, offset, signal) {
  const from = Math.max(0, offset - CONTEXT_BYTES);
  const page = await read(path, from, from + PAGE_BYTES, signal);
  return withWholeEnd(withWholeStart(page, offset), offset);
}

// withWholeStart drops a page's broken first line, unless the byte at offset `keep` is in it.
function withWholeStart(page, keep) {
  if (page.from === 0) return page;

  let start = page.bytes.subarray(0, keep - page.from).indexOf(NEWLINE) + 1;
  while (isInsideCharacter(page.bytes[start])) start++;
  return { ...page, from: page.from + start, bytes: page.bytes.subarray(start) };
}

// withWholeEnd drops a page's broken last line, unless the byte at offset `keep` is in it.
function withWholeEnd(page, keep) {
  if (page.to >= page.size) return page;

  let end = page.bytes.lastIndexOf(NEWLINE) + 1;
  if (page.from + end <= keep) end = startOfLastCharacter(page.bytes);
  return { ...page, to: page.from + end, bytes: page.bytes.subarray(0, end) };
}

function startOfLastCharacter(bytes) {
  const start = bytes.findLastIndex((byte) => !isInsideCharacter(byte));
  return start > 0 ? start : bytes.length;
}

// In UTF-8, every byte of a character but the first is 10xxxxxx.
function isInsideCharacter(byte) {
  return (byte & 0b11000000) === 0b10000000;
}

// splitAtLine gives a page's text before, in and after the line that holds an offset.
export function splitAtLine({ from, bytes }, offset) {
  const index = offset - from;
  const start = bytes.subarray(0, index).lastIndexOf(NEWLINE) + 1;
  const end = bytes.indexOf(NEWLINE, index) + 1 || bytes.length;
  return [bytes.subarray(0, start), bytes.subarray(start, end), bytes.subarray(end)].map(textOf);
}

export function textOf(bytes) {
  return new TextDecoder().decode(bytes);
}
