// The list of files to examine. Each drop or choice adds to it.

const list = document.getElementById("chosen");
const total = document.getElementById("total");
// The server leaves these out too, but a folder's .git would first use up the limit on size.
const LITTER = /\/\.[^/]*\/|(^|\/)(__MACOSX\/|\.DS_Store$|~\$|\._)/;
const BIDI_CONTROLS = /\p{Bidi_Control}/gu;

// Each is {name, file}, the name with its folders.
export let chosen = [];
let arriving = Promise.resolve();

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const bytes = () => chosen.reduce((sum, { file }) => sum + file.size, 0);
export const printable = (name) => name.replace(BIDI_CONTROLS, "\ufffd");
// Settles when every folder dropped so far has been listed.
export const listed = () => arriving;

export function size(count) {
  return count < 1e6 ? `${Math.ceil(count / 1e3)} kB` : `${Math.ceil(count / 1e5) / 10} MB`;
}

function draw() {
  list.replaceChildren(...chosen.map(item));
  total.hidden = !chosen.length;
  total.firstChild.textContent = `${counted(chosen.length, "file")}, ${size(bytes())}`;
  list.dispatchEvent(new Event("input", { bubbles: true }));
}

function item(entry, place) {
  const row = document.getElementById("item").content.cloneNode(true);
  const [name, note, button] = row.firstChild.children;
  name.textContent = printable(entry.name);
  note.textContent = size(entry.file.size);
  button.ariaLabel = `Remove ${name.textContent}`;
  button.onclick = () => {
    chosen.splice(place, 1);
    draw();
    list.children[Math.min(place, chosen.length - 1)]?.lastChild.focus();
  };
  return row;
}

// Two writers' files may share a name, so only the very same file counts as a repeat.
function add(entries) {
  const key = ({ name, file }) => [name, file.size, file.lastModified].join("/");
  const all = [...chosen, ...entries.filter(({ name }) => !LITTER.test(name))];
  chosen = [...new Map(all.map((entry) => [key(entry), entry])).values()];
  draw();
}

const named = (file) => ({ name: file.webkitRelativePath || file.name, file });

async function within(entry) {
  const name = entry.fullPath.slice(1);
  if (entry.isFile) return [{ name, file: await new Promise((done, fail) => entry.file(done, fail)) }];
  if (LITTER.test(`${name}/`)) return [];
  const reader = entry.createReader();
  const inside = [];
  // A folder's entries come a hundred at a time.
  for (let some; (some = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) inside.push(...some);
  inside.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  return (await Promise.all(inside.map(within))).flat();
}

// Fails if a folder cannot be listed.
export function addDropped(transfer) {
  // The items are gone once the event is over, so none of this may wait.
  const found = [...transfer.items].filter(({ kind }) => kind === "file").map((dropped) => {
    const entry = dropped.webkitGetAsEntry();
    return entry?.isDirectory ? within(entry) : [named(dropped.getAsFile())];
  });
  const added = Promise.all([arriving, ...found]).then(([, ...some]) => add(some.flat()));
  arriving = added.catch(() => {});
  return added;
}

for (const kind of ["files", "folder"]) {
  const input = document.getElementById(kind);
  input.hidden = true;
  input.onchange = () => {
    add([...input.files].map(named));
    input.value = "";
  };
  document.getElementById(`choose-${kind}`).onclick = () => input.click();
}
document.getElementById("choose").hidden = false;
document.getElementById("clear").onclick = () => {
  chosen = [];
  draw();
};
