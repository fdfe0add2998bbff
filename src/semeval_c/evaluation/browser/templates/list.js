// The list of texts, one page at a time, with headings that sort it.
//
// An order is { name, key(text), descending }. Texts with equal keys stay in the gold file's order.

// More rows would take longer to draw at each keystroke.
const PAGE_TEXTS = 100;

function errorOrder(system) {
  return { name: `${system.letter}'s error`, key: (text) => Math.abs(system.errors[text]), descending: true };
}

function meanError(text) {
  return mean(systems.map((system) => Math.abs(system.errors[text])));
}

function sorted(texts, order) {
  const keys = allTexts.map(order.key);
  const direction = order.descending ? -1 : 1;
  return [...texts].sort((first, second) => direction * (keys[first] - keys[second]));
}

/** Return the list's columns, each as { heading(), cell(text), order }. */
function listColumns() {
  const numberColumn = (heading, name, numbers) => ({
    heading: () => heading,
    cell: (text) => String(numbers[text]),
    order: { name, key: (text) => numbers[text], descending: true },
  });
  const columns = [
    {
      heading: () => "id",
      cell: (text) => index.ids[text],
      order: { name: "place in the file", key: (text) => text, descending: false },
    },
    numberColumn("words", "length", index.lengths),
    numberColumn("gold", "gold boundary", index.gold),
    ...systems.map((system) => ({
      heading: () => badge(system),
      cell: (text) => signed(system.errors[text]),
      order: errorOrder(system),
    })),
  ];
  if (systems.length > 1) {
    columns.push({
      heading: () => "mean",
      cell: (text) => meanError(text).toFixed(1),
      order: { name: "mean absolute error", key: meanError, descending: true },
    });
  }
  return columns;
}

const COLUMNS = listColumns();

/** Make a column's heading. Pressing it sorts by that column, and pressing it again reverses the order. */
function sortHeading(column, view) {
  let direction = null;
  let nextOrder = column.order;
  if (view.order.name === column.order.name) {
    direction = view.order.descending ? "descending" : "ascending";
    nextOrder = { ...view.order, descending: !view.order.descending };
  }
  const description = `Sort by ${column.order.name}`;
  const sorter = button({ title: description, "aria-label": description }, () => view.sort(nextOrder), column.heading());
  return element("th", { "aria-sort": direction, class: column === COLUMNS[0] ? "name" : null }, sorter);
}

function listRow(position, view) {
  const text = view.listed[position];
  const isChosen = position === view.position;
  const [id, ...numbers] = COLUMNS.map((column) => column.cell(text));
  const row = element(
    "tr",
    // Only the chosen row is a tab stop. The arrow keys reach the others.
    { "aria-current": isChosen, tabindex: isChosen ? 0 : -1 },
    element("th", { class: "name", scope: "row", title: id }, id),
    ...numbers.map((number) => element("td", {}, number)),
  );
  row.addEventListener("click", () => view.choose(position));
  return row;
}

function chosenRow() {
  return byId("list").querySelector("[aria-current=true]");
}

/** Scroll the list, but not the page round it, until the chosen row shows below the headings. */
function revealChosenRow() {
  const row = chosenRow();
  if (!row) return;
  const box = byId("list-scroll");
  const highest = row.offsetTop - byId("list").tHead.offsetHeight;
  const lowest = row.offsetTop + row.offsetHeight - box.clientHeight;
  box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), highest);
}

/** Return the position in the list of the first text on the chosen one's page. */
function pageStart(view) {
  return view.position - (view.position % PAGE_TEXTS);
}

/** Draw the page that holds the chosen text, given the `view` of main.js. */
function drawList(view) {
  const count = view.listed.length;
  const start = pageStart(view);
  const end = Math.min(start + PAGE_TEXTS, count);
  const rowHadFocus = document.activeElement.matches("#list tbody tr");
  const rows = [];
  for (let position = start; position < end; position++) rows.push(listRow(position, view));
  fillTable(byId("list"), COLUMNS.map((column) => sortHeading(column, view)), rows);
  if (rowHadFocus) chosenRow()?.focus({ preventScroll: true });
  revealChosenRow();

  const order = `by ${view.order.name}, ${view.order.descending ? "largest" : "smallest"} first`;
  byId("list-status").textContent = count ? `${counted(count, "text")}, ${order}` : "No text passes these filters.";
  byId("drop-selection").hidden = !view.selection;
  byId("drop-selection").textContent = `Only where ${view.selection?.name} ✕`;
  byId("page-range").textContent = count ? `${withCommas(start + 1)} to ${withCommas(end)}` : "";
  byId("previous-page").disabled = start === 0;
  byId("next-page").disabled = end === count;
}
