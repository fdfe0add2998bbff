// Keeps and shows the file that holds the assignment's prompt. It is dropped on the prompt's box, or chosen there.

import { announceChange, byId, formatSize, printable, showProblem } from "./common.js";

// A File, or null.
export let promptFile = null;

/** Takes the file of a drop's DataTransfer as the prompt. More than one is refused: they are likely to be essays. */
export function setDroppedPrompt(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  if (items.length === 1 && !items[0].webkitGetAsEntry()?.isDirectory) {
    setPromptFile(items[0].getAsFile());
  } else {
    showProblem("The prompt must be one file, so nothing was added. Drop the texts to examine higher up on the page.");
  }
}

/** Opens the prompt's box if it holds anything, so that an earlier prompt is not used unseen. */
export function revealPrompt() {
  if (promptFile || byId("prompt").value.trim()) byId("prompt-box").open = true;
}

function setPromptFile(file) {
  promptFile = file;
  byId("prompt-chosen").hidden = !file;
  byId("prompt-name").textContent = file ? printable(file.name) : "";
  byId("prompt-size").textContent = file ? formatSize(file.size) : "";
  revealPrompt();
  byId("prompt-chosen").scrollIntoView({ block: "nearest" });
  announceChange();
}

const input = byId("prompt-file");
input.hidden = true;
input.onchange = () => {
  if (input.files.length > 0) setPromptFile(input.files[0]);
  input.value = "";
};
byId("choose-prompt").hidden = false;
byId("choose-prompt").onclick = () => input.click();
byId("remove-prompt").onclick = () => setPromptFile(null);
