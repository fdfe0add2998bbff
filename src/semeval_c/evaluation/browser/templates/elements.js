// Helpers that make elements and word numbers. Strings only ever become text nodes, so a user's text stays text.

function byId(id) {
  return document.getElementById(id);
}

/** Make an element with attributes, of which those that are null are left out, and children. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null) made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

function button(attributes, onClick, ...children) {
  const made = element("button", { type: "button", ...attributes }, ...children);
  made.addEventListener("click", onClick);
  return made;
}

/** Make a system's letter, in its colour. */
function badge(system) {
  return element("span", { class: "badge", style: `--system: ${system.colour}`, title: system.name }, system.letter);
}

/** Replace a table's content. If one of its buttons had the keyboard's focus, its successor gets it. */
function fillTable(table, headings, rows) {
  const focused = [...table.querySelectorAll("button")].indexOf(document.activeElement);
  table.replaceChildren(element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows));
  table.querySelectorAll("button")[focused]?.focus();
}

const withCommas = new Intl.NumberFormat("en-US").format;

/** Round as `score` does. A number of eighths may lie exactly halfway, where Python takes the even digit. */
function twoDecimals(number) {
  if (!Number.isInteger(number * 8)) return number.toFixed(2);
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return number.toLocaleString("en-US", { ...digits, roundingMode: "halfEven", useGrouping: false });
}

function counted(count, noun) {
  return `${withCommas(count)} ${count === 1 ? noun : `${noun}s`}`;
}

function signed(number, digits = 0) {
  if (number === 0) return "0";
  return `${number < 0 ? "−" : "+"}${Math.abs(number).toFixed(digits)}`;
}
