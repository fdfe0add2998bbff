// The data that page.py put in the page. A text is known everywhere by its index in the gold file.

const index = JSON.parse(document.getElementById("index").textContent);
const allTexts = index.ids.map((_, text) => text);

// As many as page.css has colours for systems.
const SYSTEM_COLOURS = 6;

/** Name the systems as a spreadsheet names its columns: A to Z, then AA. */
function letterOf(number) {
  const earlier = number < 26 ? "" : letterOf(Math.floor(number / 26) - 1);
  return earlier + String.fromCharCode(65 + (number % 26));
}

const systems = index.systems.map((system, number) => ({
  ...system,
  number,
  letter: letterOf(number),
  colour: `var(--system-${number % SYSTEM_COLOURS})`,
  // For each text, the predicted boundary minus the gold one, in words.
  errors: system.labels.map((label, text) => label - index.gold[text]),
}));

const chunkElements = document.querySelectorAll("script.chunk");
const parsedChunks = [];

/** Return a text's characters and gold machine spans, and each system's interval, spans and packed logits. */
function detailsOf(text) {
  const chunk = Math.floor(text / index.chunkTexts);
  parsedChunks[chunk] ??= JSON.parse(chunkElements[chunk].textContent);
  return parsedChunks[chunk][text % index.chunkTexts];
}

// The largest logit that a signed byte holds. Larger ones were clipped to it.
const MAX_LOGIT = 127 * index.logitStep;

/** Return a system's logit for each word of a text, or null if it gave none. */
function logitsOf(text, system) {
  const packed = detailsOf(text).logits[system.number];
  if (!packed) return null;
  const steps = Int8Array.from(atob(packed), (char) => char.charCodeAt(0));
  return Array.from(steps, (step) => step * index.logitStep);
}

/** Return by how many words one system is closer to the gold boundary than another. Above 0, it wins the text. */
function marginOf(text, system, opponent) {
  return Math.abs(opponent.errors[text]) - Math.abs(system.errors[text]);
}

function mean(numbers) {
  return numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
}

function median(numbers) {
  const sorted = Float64Array.from(numbers).sort();
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}
