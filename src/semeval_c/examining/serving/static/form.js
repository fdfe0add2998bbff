// The page's entry point. It sends the form, shows how far the server has got, and routes dropped files.

import { byId, counted, formatSize, printable, showProblem } from "./common.js";
import { addDropped, totalBytes, uploads, whenListed } from "./files.js";
import { currentTexts, rememberExamined, requestBody } from "./inputs.js";
import { promptFile, setDroppedPrompt } from "./prompt.js";
import { hasResults, showNewResults, startAnother } from "./views.js";

const NO_ANSWER =
  "No answer came. Check that semeval-c serve is still running. If a file has been changed or moved since you " +
  "added it, remove it and add it again.";

const form = byId("form");
const progressBar = form.querySelector("progress");
let isBusy = false;

/** Returns why the files are too much for one request, or "". Unlike the server, it can name the file at fault. */
function limitProblem() {
  const { maxBytes, maxFiles, accepted } = form.dataset;
  if (uploads.length > Number(maxFiles)) {
    return `${counted(uploads.length, "file")} are too many. Remove some. ${accepted}`;
  }
  const sent = promptFile ? [...uploads, { name: promptFile.name, file: promptFile }] : uploads;
  if (totalBytes(sent) <= Number(maxBytes)) return "";
  const largest = sent.reduce((a, b) => (b.file.size > a.file.size ? b : a));
  const name = printable(largest.name);
  const size = formatSize(largest.file.size);
  if (sent.length === 1) return `${name} is too large: ${size}. ${accepted}`;
  const total = formatSize(totalBytes(sent));
  return `The files come to ${total}, which is too much. The largest, ${name}, is ${size}. ${accepted}`;
}

/** Yields each line of a response in newline-delimited JSON, parsed, as soon as it has arrived. */
async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinishedLine = "";
  while (true) {
    const { done, value: chunk } = await reader.read();
    if (done) return;
    const [endOfLine, ...laterLines] = chunk.split("\n");
    unfinishedLine += endOfLine;
    for (const line of laterLines) {
      yield JSON.parse(unfinishedLine);
      unfinishedLine = line;
    }
  }
}

/** Sends the form and shows the results. Returns the problem if there was one, and otherwise "". */
async function examine(signal) {
  const texts = currentTexts();
  try {
    const response = await fetch("/examine", { method: "POST", body: requestBody(texts), signal });
    for await (const message of jsonLines(response)) {
      if (message.error) return message.error;
      if (message.pages) {
        rememberExamined(texts);
        showNewResults(message);
        return "";
      }
      progressBar.max = message.total;
      progressBar.value = message.done;
      byId("status").textContent = `${message.done} of ${counted(message.total, "text")} examined`;
    }
  } catch {
    if (signal.aborted) return "";
  }
  return NO_ANSWER;
}

function setBusy(busy) {
  isBusy = busy;
  byId("examine").disabled = busy;
  byId("stop").hidden = !busy;
  byId("status").textContent = busy ? "Examining…" : "";
  progressBar.hidden = !busy;
  progressBar.removeAttribute("value"); // It shows no share until the server has counted the texts.
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const controller = new AbortController();
  byId("stop").onclick = () => controller.abort();
  showProblem("");
  setBusy(true);
  await whenListed();
  showProblem(limitProblem() || (await examine(controller.signal)));
  setBusy(false);
};
form.oninput = () => showProblem(limitProblem());

/** Handles one type of drag event, if it carries files. Dragged words are left to go into a text box. */
function onFileDrag(type, handle) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // Otherwise the browser opens a dropped file in place of this page.
    const onPrompt = byId("prompt-box").contains(event.target);
    byId("prompt-box").classList.toggle("drop-target", type === "dragover" && onPrompt);
    byId("drop").classList.toggle("drop-target", type === "dragover" && !onPrompt);
    handle?.(event.dataTransfer, onPrompt);
  });
}

onFileDrag("dragover");
onFileDrag("dragleave");
onFileDrag("drop", (transfer, onPrompt) => {
  if (onPrompt) {
    setDroppedPrompt(transfer);
    return;
  }
  startAnother();
  addDropped(transfer).catch(() => showProblem("A folder could not be opened, so nothing of that drop was added."));
});

// A click may move another control under the pointer, such as the next file's Remove. So only the first click of a
// double click counts.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest("button, a, summary")) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

// Results exist only in this tab, so the browser asks before it reloads or closes.
addEventListener("beforeunload", (event) => {
  if (hasResults() || isBusy) event.preventDefault();
});
