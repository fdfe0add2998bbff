// Sends the form, and shows how far the server has got.

import { addDropped, bytes, chosen, counted, listed, printable, size } from "./files.js";
import { showForm, showRun } from "./views.js";

const part = (id) => document.getElementById(id);
const form = part("form");
const bar = form.querySelector("progress");
const NO_ANSWER = "No answer came. Check that semeval-c serve is still running. If a file has been changed or moved " +
  "since you added it, remove it and add it again.";

function say(problem) {
  part("problem").textContent = problem;
  part("problem").hidden = !problem;
}

// Known before anything is sent, and here the files at fault can be named.
function overLimit() {
  const { bytes: most, files, accepted } = form.dataset;
  if (chosen.length > files) return `${counted(chosen.length, "file")} are too many. Remove some. ${accepted}`;
  if (bytes() <= most) return "";
  const { name, file } = chosen.reduce((largest, next) => (next.file.size > largest.file.size ? next : largest));
  const whole = chosen.length > 1 ? `The files come to ${size(bytes())}, which is too much. The largest, ` : "";
  return `${whole}${printable(name)}${whole ? ", is" : " is too large:"} ${size(file.size)}. ${accepted}`;
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let line = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const [first, ...others] = chunk.value.split("\n");
    line += first;
    for (const next of others) {
      yield JSON.parse(line);
      line = next;
    }
  }
}

// Gives the problem, if there is one.
async function examine(signal) {
  const body = new FormData();
  for (const name of ["text", "prompt"]) body.append(name, part(name).value);
  for (const { name, file } of chosen) body.append("files", file, name);
  for await (const event of events(await fetch("/examine", { method: "POST", body, signal }))) {
    if (event.error) return event.error;
    if (event.pages) return showRun(event);
    Object.assign(bar, { max: event.total, value: event.done });
    part("status").textContent = `${event.done} of ${counted(event.total, "text")} examined`;
  }
  return NO_ANSWER;
}

function wait(busy) {
  part("examine").disabled = busy;
  bar.hidden = part("stop").hidden = !busy;
  bar.removeAttribute("value");
  part("status").textContent = busy ? "Examining…" : "";
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const stop = new AbortController();
  part("stop").onclick = () => stop.abort();
  say("");
  wait(true);
  await listed();
  say(overLimit() || (await examine(stop.signal).catch(() => (stop.signal.aborted ? "" : NO_ANSWER))) || "");
  wait(false);
};
form.oninput = () => say(overLimit());

// Left to itself, a browser opens a dropped file in place of this page. Dragged words still go into the text box.
function onFiles(type, handle) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    handle?.(event.dataTransfer);
  });
}

onFiles("dragover");
onFiles("dragleave");
onFiles("drop", (transfer) => {
  showForm();
  addDropped(transfer).catch(() => say("A folder could not be opened, so nothing of that drop was added."));
});
