// The form and each result are views of one page, so that Back and Forward lose nothing. Results are kept in this
// script's memory alone: a browser writes web storage to disk, and its history with each page's title and state.

const part = (id) => document.getElementById(id);
const FORM_TITLE = document.title;
// Entries of the history outlive a reload, and the runs do not.
const VISIT = Math.random();

// Each is the server's {pages, sheet}. A page is {file, html} under the link to it, and FRONT shows the whole run.
const runs = [];
const FRONT = "#top";
const view = () => (history.state?.visit === VISIT ? history.state : {});
const page = () => runs[view().run]?.pages[view().link];

function draw() {
  const shown = page() && new DOMParser().parseFromString(page().html, "text/html");
  part("form").hidden = Boolean(shown);
  part("results").hidden = !shown;
  part("last").hidden = !runs.length;
  part("all").hidden = !shown || view().link === FRONT;
  part("save-sheet").hidden = !part("all").hidden;
  part("shown").replaceChildren(...(shown ? [shown.querySelector("section")] : []));
  document.title = shown ? "Results" : FORM_TITLE;
}

function go(run, link) {
  history.pushState({ visit: VISIT, run, link }, "");
  draw();
  scrollTo(0, 0);
  // A screen reader starts there.
  Object.assign(document.querySelector("#shown h1") ?? part("text"), { tabIndex: page() ? -1 : 0 }).focus();
}

export function showForm() {
  if (page()) go();
}

export function showRun(results) {
  runs.push(results);
  showLast();
}

function showLast() {
  go(runs.length - 1, FRONT);
}

function save(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function onLink(holder, follow) {
  part(holder).onclick = (event) => {
    const link = event.target.closest("a")?.getAttribute("href");
    if (!link) return;
    event.preventDefault();
    follow(link);
  };
}

onLink("another", showForm);
onLink("last", showLast);
onLink("all", () => go(view().run, FRONT));
onLink("shown", (link) => (part(link.slice(1)) ? part(link.slice(1)).scrollIntoView() : go(view().run, link)));
part("print").onclick = () => print();
part("save").onclick = () => save(page().file, page().html, "text/html");
part("save-sheet").onclick = () => save("summary.csv", runs[view().run].sheet, "text/csv");
addEventListener("popstate", draw);
