// Helpers that all of the page's scripts use.

// These characters reorder the text round them, so a file's name could pass for another.
const BIDI_CONTROLS = /\p{Bidi_Control}/gu;

export function byId(id) {
  return document.getElementById(id);
}

/** Returns a count with its noun, such as "1 file" or "1,200 files". */
export function counted(count, noun) {
  return count === 1 ? `1 ${noun}` : `${count.toLocaleString("en")} ${noun}s`;
}

/** Returns a number of bytes in kB or MB. It is rounded up, so that a size over the limit never reads as the limit. */
export function formatSize(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${Math.ceil(bytes / 1e5) / 10} MB`;
}

/** Returns a file's name in a form that is safe to show. */
export function printable(name) {
  return name.replace(BIDI_CONTROLS, "\ufffd");
}

/** Shows a message above the Examine button, or hides it if it is empty. */
export function showProblem(message) {
  byId("problem").textContent = message;
  byId("problem").hidden = !message;
}

/** Tells the form that what it would send has changed, as typing in it does. */
export function announceChange() {
  byId("form").dispatchEvent(new Event("input"));
}
