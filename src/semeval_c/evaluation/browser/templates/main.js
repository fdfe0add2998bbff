// The error browser's state, its filters and its keys. Each change redraws the parts that depend on it:
// filters -> the summary -> the list -> the chosen text.

/** Add a menu for each field in front of the other filters, and return the menus. */
function addFieldMenus() {
  const menus = index.fields.map((field) => {
    const menu = element("select", { name: field.name, "aria-label": field.name }, new Option("all", ""));
    field.values.forEach((value, number) => menu.append(new Option(value, number)));
    return menu;
  });
  byId("filters").prepend(...menus.map((menu) => element("label", {}, menu.name, menu)));
  return menus;
}

const fieldMenus = addFieldMenus();
const filterControls = document.querySelectorAll("#filters :is(select, input)");

/** Return the texts that pass every filter. */
function filteredTexts() {
  const minWords = Number(byId("min-words").value);
  const maxWords = Number(byId("max-words").value || Infinity);
  const idQuery = byId("id-query").value.trim().toLowerCase();
  const textQuery = byId("text-query").value.toLowerCase();
  let texts = allTexts.filter((text) => minWords <= index.lengths[text] && index.lengths[text] <= maxWords);
  index.fields.forEach((field, number) => {
    const wanted = fieldMenus[number].value;
    if (wanted !== "") texts = texts.filter((text) => field.valueNumbers[text] === Number(wanted));
  });
  if (idQuery) texts = texts.filter((text) => index.ids[text].toLowerCase().includes(idQuery));
  if (textQuery) texts = texts.filter((text) => detailsOf(text).text.toLowerCase().includes(textQuery));
  return texts;
}

const view = {
  // The texts that pass the filters, which the summary counts.
  filtered: [],
  // The bar or count of the summary that narrows the list, or null.
  selection: null,
  order: errorOrder(systems[0]),
  // The texts in the list, in order, and the chosen one's position among them.
  listed: [],
  position: 0,

  filter() {
    this.filtered = filteredTexts();
    drawSummary(this);
    this.sort(this.order);
  },

  select(selection) {
    this.selection = selection;
    drawSummary(this);
    this.sort(selection?.order ?? errorOrder(systems[0]));
  },

  sort(order) {
    this.order = order;
    this.listed = sorted(this.selection ? this.filtered.filter(this.selection.includes) : this.filtered, order);
    // The id 12 is also part of 112 and 120, and is the one that was meant.
    const idQuery = byId("id-query").value.trim();
    this.choose(this.listed.findIndex((text) => index.ids[text] === idQuery));
  },

  choose(position) {
    this.position = Math.max(Math.min(position, this.listed.length - 1), 0);
    drawList(this);
    drawText(this);
  },
};

function clearFilters() {
  for (const control of filterControls) control.value = "";
  view.selection = null;
  view.filter();
}

/** Move through the list: by j and k from anywhere but a field, and by the usual keys from inside the list. */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const steps = { j: 1, k: -1 };
  if (event.target.closest("#list tbody")) {
    Object.assign(steps, { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity });
  }
  if (event.key in steps) {
    event.preventDefault();
    view.choose(view.position + steps[event.key]);
  }
}

const systemsWithLogits = systems.filter((system) => system.hasLogits);
const heatOptions = systemsWithLogits.map((system) => new Option(`${system.letter}: ${system.name}`, system.number));
byId("heat-system").append(...heatOptions, new Option("none", ""));
byId("heat-choice").hidden = systemsWithLogits.length === 0;
byId("heat-system").addEventListener("change", () => drawText(view));

for (const control of filterControls) {
  control.addEventListener("input", () => view.filter());
}
byId("clear").addEventListener("click", clearFilters);
byId("skip").addEventListener("click", () => chosenRow()?.focus());
byId("drop-selection").addEventListener("click", () => {
  view.select(null);
  chosenRow()?.focus({ preventScroll: true }); // The button that had the focus is gone.
});
byId("previous-page").addEventListener("click", () => view.choose(pageStart(view) - PAGE_TEXTS));
byId("next-page").addEventListener("click", () => view.choose(pageStart(view) + PAGE_TEXTS));
byId("previous-text").addEventListener("click", () => view.choose(view.position - 1));
byId("next-text").addEventListener("click", () => view.choose(view.position + 1));
document.addEventListener("keydown", onKey);
view.filter();
