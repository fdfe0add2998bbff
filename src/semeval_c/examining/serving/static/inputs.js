// Gathers what the form holds, and takes the texts of one examination out of it before the next.

import { byId } from "./common.js";
import { addUploads, removeUploads, uploads } from "./files.js";
import { promptFile } from "./prompt.js";

// The {text, uploads} that the latest results are of.
let examined = { text: "", uploads: [] };

/** Returns the form's texts as {text, uploads}. Later changes to the form do not alter it. */
export function currentTexts() {
  return { text: byId("text").value, uploads: [...uploads] };
}

/** Returns the body of the request that examines these texts, with the form's prompt. */
export function requestBody(texts) {
  const body = new FormData();
  body.append("text", texts.text);
  body.append("prompt", byId("prompt").value);
  if (promptFile) body.append("prompt_file", promptFile);
  for (const { name, file } of texts.uploads) body.append("files", file, name);
  return body;
}

export function rememberExamined(texts) {
  examined = texts;
  byId("again").hidden = true;
}

/** Takes the examined texts out of the form. The prompt stays, and so does whatever was typed or added since. */
export function clearExamined() {
  if (byId("text").value === examined.text) byId("text").value = "";
  removeUploads(examined.uploads);
  byId("again").hidden = false;
}

// Puts them back, such as to examine them again with a prompt. A new paste is not written over.
byId("again").onclick = () => {
  if (!byId("text").value.trim()) byId("text").value = examined.text;
  addUploads(examined.uploads);
  byId("again").hidden = true;
};
