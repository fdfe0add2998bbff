// Keeps and draws the list of files to examine. Each drop or choice adds to it.
// An upload is {name, file}: a File, and its name with the folders that it was found in.

import { announceChange, byId, counted, formatSize, printable } from "./common.js";

// Hidden folders, and what macOS and Word leave beside a document. The server leaves these out too, but a folder's
// .git would first use up the limit on size.
const JUNK_PATH = /\/\.[^/]*\/|(^|\/)(__MACOSX\/|\.DS_Store$|~\$|\._)/;

export let uploads = [];
// Adding is asynchronous. Each addition waits for the one before, so that the list keeps their order.
let lastAddition = Promise.resolve();

/** Returns a promise that settles once everything dropped or chosen so far is in the list. */
export function whenListed() {
  return lastAddition;
}

export function totalBytes(list) {
  return list.reduce((sum, upload) => sum + upload.file.size, 0);
}

export function removeUploads(unwanted) {
  uploads = uploads.filter((upload) => !unwanted.includes(upload));
  drawList();
}

/** Adds a list of uploads, or a promise of one. If that promise fails, so does the one returned. */
export function addUploads(pending) {
  const addition = Promise.all([pending, lastAddition]).then(async ([candidates]) => {
    for (const candidate of candidates) {
      if (!JUNK_PATH.test(candidate.name) && !(await isListed(candidate))) uploads.push(candidate);
    }
    drawList();
  });
  lastAddition = addition.catch(() => {});
  return addition;
}

/** Adds the files and folders of a drop's DataTransfer. It fails if a folder cannot be listed. */
export function addDropped(transfer) {
  // The items are gone once the event is over, so nothing may be awaited before this loop ends.
  const lists = [];
  for (const item of transfer.items) {
    if (item.kind !== "file") continue;
    const entry = item.webkitGetAsEntry();
    lists.push(entry?.isDirectory ? walk(entry) : [asUpload(item.getAsFile())]);
  }
  return addUploads(Promise.all(lists).then((listed) => listed.flat()));
}

function asUpload(file) {
  return { name: file.webkitRelativePath || file.name, file };
}

/** Returns whether the very same file is listed. Two writers' files may agree in name, size and time. */
async function isListed({ name, file }) {
  for (const other of uploads) {
    const alike = other.name === name && other.file.size === file.size && other.file.lastModified === file.lastModified;
    if (alike && (await haveSameBytes(other.file, file))) return true;
  }
  return false;
}

async function haveSameBytes(first, second) {
  try {
    const firstBytes = new Uint8Array(await first.arrayBuffer());
    const secondBytes = new Uint8Array(await second.arrayBuffer());
    return firstBytes.every((byte, index) => byte === secondBytes[index]);
  } catch {
    return false; // One cannot be read. Both are listed, and sending them says what is wrong.
  }
}

/** Returns the uploads in a FileSystemEntry and its subfolders, in order of name. */
async function walk(entry) {
  const name = entry.fullPath.slice(1);
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ name, file }];
  }
  if (JUNK_PATH.test(`${name}/`)) return [];
  const reader = entry.createReader();
  const children = [];
  // A folder's entries come a hundred at a time, and an empty batch ends them.
  while (true) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) break;
    children.push(...batch);
  }
  children.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  return (await Promise.all(children.map(walk))).flat();
}

function drawList() {
  byId("chosen").replaceChildren(...uploads.map(listItem));
  byId("total").hidden = uploads.length === 0;
  byId("total-size").textContent = `${counted(uploads.length, "file")}, ${formatSize(totalBytes(uploads))}`;
  announceChange();
}

function listItem(upload, index) {
  const item = byId("item").content.cloneNode(true);
  const name = printable(upload.name);
  item.querySelector("bdi").textContent = name;
  item.querySelector(".note").textContent = formatSize(upload.file.size);
  const button = item.querySelector("button");
  button.ariaLabel = `Remove ${name}`;
  button.onclick = () => {
    removeUploads([upload]);
    // The keyboard's focus stays at this place in the list.
    const buttons = byId("chosen").querySelectorAll("button");
    buttons[Math.min(index, buttons.length - 1)]?.focus();
  };
  return item;
}

// A browser's file input forgets its files at the next choice, so buttons and the list take its place.
for (const inputId of ["files", "folder"]) {
  const input = byId(inputId);
  input.hidden = true;
  input.onchange = () => {
    addUploads([...input.files].map(asUpload));
    input.value = "";
  };
  byId(`choose-${inputId}`).onclick = () => input.click();
}
byId("choose").hidden = false;
byId("clear").onclick = () => removeUploads(uploads);
// Enter repeats while it is held down, and would remove one file after another.
byId("chosen").onkeydown = (event) => {
  if (event.key === "Enter" && event.repeat) event.preventDefault();
};
