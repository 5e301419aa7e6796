// Downloads a run's files, and lists its output.
import { send } from "./api.js";
import { button, el, errorNote, fill, note } from "./dom.js";
import { byteSize, labelledTable } from "./history-format.js";
import { loader } from "./history-loading.js";
import { fromArray, pagedList } from "./history-paging.js";

const ROWS_PER_PAGE = 10;
// The browser has this long to start saving a download before its memory is freed.
const KEEP_DOWNLOAD_MS = 60 * 1000;

export function filePath(attemptPath, file) {
  return `${attemptPath}/files/${file.number}`;
}

// downloadButton shows its progress, and shows any error in `failure`. A plain link could not send the token.
export function downloadButton({ path, file, failure, signal }) {
  const node = button("Download", download);
  node.ariaLabel = `Download ${file.name}`;

  async function download() {
    fill(failure);
    node.disabled = true;
    try {
      const blob = await readWhole(filePath(path, file), signal, (percent) => (node.textContent = `${percent}%`));
      save(blob, file.name.split("/").at(-1));
    } catch (error) {
      fill(failure, errorNote(`${file.name} was not downloaded: ${error.message}`));
    }
    node.textContent = "Download";
    node.disabled = false;
  }

  return node;
}

async function readWhole(path, signal, onProgress) {
  const response = await send(path, { signal });
  const size = Number(response.headers.get("X-File-Size"));
  let received = 0;
  const counter = new TransformStream({
    transform(chunk, stream) {
      received += chunk.length;
      onProgress(Math.floor((100 * received) / size));
      stream.enqueue(chunk);
    },
  });

  // A blob has the console's origin, so it gets a type that no browser shows as a page.
  const headers = { "Content-Type": "application/octet-stream" };
  const blob = await new Response(response.body.pipeThrough(counter), { headers }).blob().catch(() => undefined);
  if (blob?.size !== size) throw new Error(`the transfer broke off after ${byteSize(received)} of ${byteSize(size)}.`);
  return blob;
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_DOWNLOAD_MS);
}

export function outputList({ path, readFiles, signal }) {
  const body = el("div");
  const failure = el("div");
  const row = (file) => [
    file.name,
    [byteSize(file.size), file.omitted > 0 && el("small", {}, `${byteSize(file.omitted)} more was not recorded`)],
    downloadButton({ path, file, failure, signal }),
  ];

  const show = loader(body, signal);
  show(async () => {
    const outputs = (await readFiles()).filter(({ role }) => role === "output");
    if (outputs.length === 0) return note("No output files were recorded.");

    return pagedList({
      noun: "output files",
      source: fromArray(outputs, ({ name }) => name),
      pageSize: ROWS_PER_PAGE,
      draw: (files) => labelledTable(["File", "Size", ""], files.map(row)),
      signal,
    });
  });
  return [failure, body];
}
