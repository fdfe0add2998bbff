// The chosen text, with a flag before the first machine word of the gold and of each system, over a heat map of one
// system's logits. A strip above it plots the same logits and boundaries along the whole text.

// The logit at which the heat map's colour is full. It is the same for all texts and systems, so that they compare.
const FULL_HEAT_LOGIT = 6;
// In the strip, flags closer than this share of the text are stacked, each this much higher than the one before.
const FLAG_WIDTH_SHARE = 0.1;
const FLAG_HEIGHT_REM = 1;
const PLOT_HEIGHT_REM = 2.6;

/** Return the gold boundary and then each system's, each as { name, colour, word }, kept inside the text. */
function boundariesOf(text) {
  const inside = (label) => Math.min(Math.max(label, 0), index.lengths[text]);
  return [
    { name: "gold", colour: "var(--ink)", word: inside(index.gold[text]) },
    ...systems.map((system) => ({ name: system.letter, colour: system.colour, word: inside(system.labels[text]) })),
  ];
}

/** Return a logit's strength from 0 to 1. The square root keeps the weak ones, where errors are made, in sight. */
function heatOf(logit) {
  return Math.sqrt(Math.min(Math.abs(logit) / FULL_HEAT_LOGIT, 1));
}

function paintHeat(span, logit) {
  span.classList.add(logit > 0 ? "machine-heat" : "human-heat");
  span.style.setProperty("--heat", heatOf(logit).toFixed(2));
}

function describeLabel(label, length) {
  if (label < 0 || label > length) return `word ${label}, outside the text`;
  return label === length ? "no machine word" : `word ${label}`;
}

/** Make a button that scrolls the text to a flag, which in a long text may be out of sight. */
function jumpButton(name, content) {
  const description = `Go to ${name}'s flag in the text`;
  const jump = () => byId("text").querySelector(`.flag[data-name=${name}]`).scrollIntoView({ block: "center" });
  return button({ title: description, "aria-label": description }, jump, content);
}

function drawBoundaryList(text) {
  const length = index.lengths[text];
  const goldBadge = jumpButton("gold", element("span", { class: "badge" }, "gold"));
  const items = systems.map((system) => {
    const interval = detailsOf(text).intervals[system.number];
    const spans = detailsOf(text).predictedSpans[system.number].map(([start, end]) => `${start} to ${end - 1}`);
    return element(
      "li",
      {},
      jumpButton(system.letter, badge(system)),
      ` ${describeLabel(system.labels[text], length)} `,
      element("b", {}, `(${signed(system.errors[text])})`),
      element("span", { class: "note" }, interval ? ` interval ${interval[0]} to ${interval[1]}` : ""),
      element("span", { class: "note" }, spans.length ? ` (marks words ${spans.join(", ")})` : ""),
    );
  });
  const gold = element("li", {}, goldBadge, ` ${describeLabel(index.gold[text], length)}`);
  byId("boundaries").replaceChildren(gold, ...items);
}

/** Plot the logits as bars that rise for the machine and fall for the human, on the heat map's scale. */
function logitPlot(logits) {
  const namespace = "http://www.w3.org/2000/svg";
  const plot = document.createElementNS(namespace, "svg");
  plot.setAttribute("viewBox", `0 -1 ${logits.length} 2`);
  plot.setAttribute("preserveAspectRatio", "none");
  for (const [name, sign] of [["machine-area", 1], ["human-area", -1]]) {
    const steps = logits.map((logit) => `V${Math.sign(logit) === sign ? -sign * heatOf(logit) : 0}h1`);
    const area = document.createElementNS(namespace, "path");
    area.setAttribute("class", name);
    area.setAttribute("d", `M0 0${steps.join("")}V0Z`);
    plot.append(area);
  }
  return plot;
}

function drawStrip(text, logits) {
  const plotHeight = logits ? PLOT_HEIGHT_REM : 0.4;
  const lastShareByLevel = [];
  const ticks = [];
  for (const boundary of boundariesOf(text).sort((first, second) => first.word - second.word)) {
    const share = boundary.word / index.lengths[text];
    let level = lastShareByLevel.findIndex((lastShare) => share - lastShare > FLAG_WIDTH_SHARE);
    if (level < 0) level = lastShareByLevel.length;
    lastShareByLevel[level] = share;
    const height = plotHeight + (level + 1) * FLAG_HEIGHT_REM;
    const style = `--system: ${boundary.colour}; left: ${100 * share}%; height: ${height}rem`;
    ticks.push(element("span", { class: "tick", style }, element("span", { class: "badge" }, boundary.name)));
  }
  const strip = byId("strip");
  strip.replaceChildren(logits ? logitPlot(logits) : element("div", { style: `height: ${plotHeight}rem` }), ...ticks);
  strip.style.paddingTop = `${lastShareByLevel.length * FLAG_HEIGHT_REM}rem`;
}

/** Draw the words, which are `text.split(" ")` as in the task: an empty word counts, and a line break splits none. */
function drawWords(text, logits) {
  const details = detailsOf(text);
  const words = details.text.split(" ");
  const spans = words.map((characters, word) => {
    const span = element("span", { class: "word" }, word < words.length - 1 ? `${characters} ` : characters);
    span.title = `word ${word}`;
    if (logits) {
      paintHeat(span, logits[word]);
      span.title += `, logit ${signed(logits[word], 1)}${Math.abs(logits[word]) === MAX_LOGIT ? " or beyond" : ""}`;
    }
    return span;
  });
  for (const [start, end] of details.machineSpans) {
    for (const span of spans.slice(start, end)) span.classList.add("machine");
  }
  const paragraph = byId("text");
  paragraph.classList.toggle("no-heat", !logits);
  paragraph.replaceChildren();
  for (const span of spans) paragraph.append(span);
  for (const boundary of boundariesOf(text)) {
    const flag = element("span", { class: "flag", "data-name": boundary.name, style: `--system: ${boundary.colour}` });
    paragraph.insertBefore(flag, spans[boundary.word] ?? null);
  }
}

function drawHeatScale(system, logits) {
  const scale = byId("heat-scale");
  if (!logits) {
    if (system) scale.textContent = `${system.letter} has no word_logits for this text.`;
    else scale.textContent = systems.some((other) => other.hasLogits) ? "" : "No file has word_logits for a heat map.";
    return;
  }
  const swatches = [-FULL_HEAT_LOGIT, -1, 0, 1, FULL_HEAT_LOGIT].map((logit) => {
    const swatch = element("span", {}, signed(logit));
    paintHeat(swatch, logit);
    return swatch;
  });
  scale.replaceChildren("logit: human ", ...swatches, " machine");
}

/** Draw the chosen text, given the `view` of main.js, and scroll to its first flag. */
function drawText(view) {
  const text = view.listed[view.position];
  byId("text-pane").hidden = text === undefined;
  if (text === undefined) return;
  const heatSystem = systems[byId("heat-system").value];
  const logits = heatSystem ? logitsOf(text, heatSystem) : null;
  const fields = index.fields.map((field) => `${field.name}: ${field.values[field.valueNumbers[text]]}`);
  byId("text-id").textContent = index.ids[text];
  byId("text-fields").textContent = [counted(index.lengths[text], "word"), ...fields].join(" · ");
  byId("previous-text").disabled = view.position === 0;
  byId("next-text").disabled = view.position === view.listed.length - 1;
  drawBoundaryList(text);
  drawStrip(text, logits);
  drawWords(text, logits);
  drawHeatScale(heatSystem, logits);
  const box = byId("text-scroll");
  box.scrollTop = box.querySelector(".flag").offsetTop - box.clientHeight / 3;
}
