// The three tables above the texts: each system's absolute error, the histogram of its signed error, and each pair's
// wins and losses. They count the texts that pass the filters.
//
// A bar or a count is a button that makes a selection, which narrows only the list. A selection is
// { name, includes(text), order }, where `order` is as in list.js.

// The histogram's bins, as the least and the greatest error in each. They widen about threefold, because most errors
// are a few words and the ones that decide the MAE are hundreds.
const LATE_BINS = [[1, 2], [3, 10], [11, 30], [31, 100], [101, Infinity]];
const EARLY_BINS = LATE_BINS.map(([least, greatest]) => [-greatest, -least]).reverse();
const BINS = [...EARLY_BINS, [0, 0], ...LATE_BINS];
// The height of the tallest bar, which leaves room for its count above it.
const BAR_REM = 1.9;

function binName([least, greatest]) {
  if (least === greatest) return "0";
  if (least === -Infinity) return `${signed(greatest)} or less`;
  if (greatest === Infinity) return `${signed(least)} or more`;
  return `${signed(least)} to ${signed(greatest)}`;
}

function binHeading([least, greatest]) {
  if (least === greatest) return "0";
  if (least === -Infinity) return `below\n${signed(greatest + 1)}`;
  if (greatest === Infinity) return `above\n${signed(least - 1)}`;
  return `${signed(least)}\n${signed(greatest)}`;
}

/** Make the button that turns a selection of `count` texts on, or off if it is the current one. */
function selectionButton(selection, count, view, ...children) {
  const isCurrent = selection.name === view.selection?.name;
  const description = `${selection.name}: ${counted(count, "text")}`;
  const attributes = { title: description, "aria-label": description, "aria-pressed": isCurrent };
  const made = button(attributes, () => view.select(isCurrent ? null : selection), ...children);
  made.disabled = count === 0;
  return made;
}

function drawSystems(texts) {
  const headings = ["MAE", "median", "exact"].map((heading) => element("th", {}, heading));
  const rows = systems.map((system) => {
    const errors = texts.map((text) => Math.abs(system.errors[text]));
    const exactShare = errors.filter((error) => error === 0).length / errors.length;
    const cells = [twoDecimals(mean(errors)), withCommas(median(errors)), `${(100 * exactShare).toFixed(1)}%`];
    return element(
      "tr",
      {},
      element("th", { class: "name", scope: "row", title: system.name }, badge(system), ` ${system.name}`),
      ...cells.map((cell) => element("td", {}, texts.length ? cell : "-")),
    );
  });
  fillTable(byId("systems"), [element("th", { class: "name" }, "system"), ...headings], rows);
}

function binSelection(system, bin) {
  const [least, greatest] = bin;
  return {
    name: `${system.letter}'s error is ${binName(bin)}`,
    includes: (text) => least <= system.errors[text] && system.errors[text] <= greatest,
    order: errorOrder(system),
  };
}

function drawHistogram(texts, view) {
  const selections = systems.map((system) => BINS.map((bin) => binSelection(system, bin)));
  const counts = selections.map((row) => row.map((selection) => texts.filter(selection.includes).length));
  const tallest = Math.max(1, ...counts.flat());
  const rows = systems.map((system) => {
    const bars = selections[system.number].map((selection, bin) => {
      const count = counts[system.number][bin];
      // One gross error must show beside thousands of small ones.
      const height = count ? `max(1px, ${(BAR_REM * count) / tallest}rem)` : "0";
      const column = element("span", { class: "column", style: `height: ${height}` });
      return element("td", {}, selectionButton(selection, count, view, count ? String(count) : "", column));
    });
    const name = element("th", { scope: "row" }, badge(system));
    return element("tr", { style: `--system: ${system.colour}` }, name, ...bars);
  });
  const headings = BINS.map((bin) => element("th", { title: binName(bin) }, binHeading(bin)));
  fillTable(byId("histogram"), [element("th"), ...headings], rows);
}

function winSelection(system, opponent) {
  const margin = (text) => marginOf(text, system, opponent);
  return {
    name: `${system.letter} beats ${opponent.letter}`,
    includes: (text) => margin(text) > 0,
    order: { name: `${system.letter}'s lead over ${opponent.letter}`, key: margin, descending: true },
  };
}

function pairCell(texts, system, opponent, view) {
  if (system === opponent) return element("td");
  const selections = [winSelection(system, opponent), winSelection(opponent, system)];
  const [wins, losses] = selections.map((selection) => texts.filter(selection.includes).length);
  return element(
    "td",
    { class: wins > losses ? "ahead" : null },
    selectionButton(selections[0], wins, view, withCommas(wins)),
    ":",
    selectionButton(selections[1], losses, view, withCommas(losses)),
    element("div", { class: "note" }, counted(texts.length - wins - losses, "tie")),
  );
}

function drawPairs(texts, view) {
  const headings = systems.map((opponent) => element("th", {}, "vs ", badge(opponent)));
  const rows = systems.map((system) => {
    const cells = systems.map((opponent) => pairCell(texts, system, opponent, view));
    return element("tr", {}, element("th", { scope: "row" }, badge(system)), ...cells);
  });
  fillTable(byId("pairs"), [element("th"), ...headings], rows);
}

/** Draw the three tables, given the `view` of main.js. */
function drawSummary(view) {
  const texts = view.filtered;
  const total = counted(allTexts.length, "text");
  const share = texts.length < allTexts.length ? `${withCommas(texts.length)} of ${total}` : total;
  byId("summary-count").textContent = `of ${share}`;
  byId("pairs-section").hidden = systems.length < 2;
  drawSystems(texts);
  drawHistogram(texts, view);
  drawPairs(texts, view);
}
