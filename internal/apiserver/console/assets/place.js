// Keeps the reader's place in an element whose children are replaced: the text they selected, and how far they scrolled.

const SCROLLING = "pre, .scroll";
// NODE_END follows the text of each node, so that a whole name is told from the end of a longer one.
const NODE_END = "\0";
// The text around a selection is compared over this many characters on each side, which is about a table's row.
const CONTEXT_LENGTH = 120;
// If the selected text has changed, each of its ends is found again by this many characters.
const ANCHOR_LENGTH = 32;

// keepPlace returns a function to call once the children have been replaced.
export function keepPlace(parent) {
  const restoreSelection = keepSelection(parent);
  const scrolled = [...parent.querySelectorAll(SCROLLING)].map((node) => [node.scrollLeft, node.scrollTop]);

  return () => {
    for (const [index, node] of parent.querySelectorAll(SCROLLING).entries()) {
      if (scrolled[index]?.some(Boolean)) node.scrollTo(...scrolled[index]);
    }
    restoreSelection();
  };
}

export function hasSelection(node) {
  const selection = getSelection();
  return selection.type === "Range" && selection.getRangeAt(0).intersectsNode(node);
}

// keepSelection moves only the ends of the selection that are within the element. The browser keeps the others.
function keepSelection(parent) {
  if (!hasSelection(parent)) return () => {};

  const selection = getSelection();
  const range = selection.getRangeAt(0);
  const isBackward = selection.direction === "backward";
  const hasStart = parent.contains(range.startContainer);
  const hasEnd = parent.contains(range.endContainer);
  const before = textOf(parent);
  const start = hasStart ? offsetOf(parent, range.startContainer, range.startOffset) : 0;
  const end = hasEnd ? offsetOf(parent, range.endContainer, range.endOffset) : before.length;

  return () => {
    if (!hasStart && !hasEnd) return;

    const span = follow(before, textOf(parent), start, end);
    if (!span) return;

    const first = hasStart ? pointAt(parent, span.start) : [range.startContainer, range.startOffset];
    const last = hasEnd ? pointAt(parent, span.end) : [range.endContainer, range.endOffset];
    const [anchor, focus] = isBackward ? [last, first] : [first, last];
    selection.setBaseAndExtent(...anchor, ...focus);
  };
}

function textNodes(parent) {
  const walker = document.createTreeWalker(parent, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

function textOf(parent) {
  return textNodes(parent).map((node) => node.data + NODE_END).join("");
}

// offsetOf gives a point's place in textOf(parent), and pointAt does the reverse.
function offsetOf(parent, container, offset) {
  const point = new Range();
  point.setStart(container, offset);

  let passed = 0;
  for (const node of textNodes(parent)) {
    if (node === container) return passed + offset;
    if (point.comparePoint(node, 0) > 0) break;
    passed += node.length + NODE_END.length;
  }
  return passed;
}

function pointAt(parent, offset) {
  let remaining = offset;
  for (const node of textNodes(parent)) {
    if (remaining <= node.length) return [node, remaining];
    remaining -= node.length + NODE_END.length;
  }
  return [parent, parent.childNodes.length];
}

// follow finds a span of the old text in the new one, or gives undefined if it has gone.
function follow(before, after, start, end) {
  const selected = before.slice(start, end);
  if (!selected) return undefined;

  const whole = bestMatch(before, after, start, end);
  if (whole !== undefined) return { start: whole, end: whole + selected.length };

  // Something within it has changed, such as an age. What is on each side of an end may still be there.
  const newStart = followPoint(before, after, start);
  const newEnd = followPoint(before, after, end);
  return newStart < newEnd ? { start: newStart, end: newEnd } : undefined;
}

function followPoint(before, after, point) {
  if (point === 0) return 0;
  if (point === before.length) return after.length;

  const from = Math.max(0, point - ANCHOR_LENGTH);
  const leading = bestMatch(before, after, from, point);
  if (leading !== undefined) return leading + point - from;
  return bestMatch(before, after, point, Math.min(before.length, point + ANCHOR_LENGTH));
}

// bestMatch gives the place of the copy of a span whose surroundings are most like the span's own.
function bestMatch(before, after, start, end) {
  const wanted = before.slice(start, end);
  const ownNodes = wholeNodes(before, start, end);
  let best;
  let bestScore = -Infinity;
  for (let at = after.indexOf(wanted); at >= 0; at = after.indexOf(wanted, at + 1)) {
    const sameBefore = sameLength(before, start - 1, after, at - 1, -1);
    const sameAfter = sameLength(before, end, after, at + wanted.length, 1);
    const isInSameNodes = sameBefore >= ownNodes.before && sameAfter >= ownNodes.after;
    const distance = Math.abs(at - start) / (before.length + after.length); // below 1, so it only breaks ties
    const score = (isInSameNodes ? 2 * CONTEXT_LENGTH : 0) + sameBefore + sameAfter - distance;
    if (score > bestScore) {
      best = at;
      bestScore = score;
    }
  }
  return best;
}

// wholeNodes says how far it is from a span to the marks on each side of the nodes that hold it.
function wholeNodes(text, start, end) {
  return { before: start - text.lastIndexOf(NODE_END, start - 1), after: text.indexOf(NODE_END, end) - end + 1 };
}

function sameLength(a, inA, b, inB, step) {
  let length = 0;
  while (length < CONTEXT_LENGTH && a[inA + length * step] === b[inB + length * step]) length++;
  return length;
}
