// Switches between the form and the results. All are views of one page, so that Back and Forward lose nothing.
// Results stay in this script's memory alone, since a browser writes web storage, history states and titles to disk.

import { byId } from "./common.js";
import { clearExamined } from "./inputs.js";
import { revealPrompt } from "./prompt.js";

const FORM_TITLE = document.title;
// The link to the page that shows a whole examination: its overview, or its only text.
const FRONT_LINK = "#top";
// History entries outlive a reload, and results do not. This tells the entries of this load from older ones.
const LOAD_ID = Math.random();

// The server's answer to each examination: {pages, sheet}. `pages` maps a link to {file, html}, and `sheet` is the CSV.
const examinations = [];

export function hasResults() {
  return examinations.length > 0;
}

export function showNewResults(examination) {
  examinations.push(examination);
  showLastResults();
}

/** If results are shown, goes to the form and takes the examined texts out of it. */
export function startAnother() {
  if (!currentPage()) return;
  clearExamined();
  navigate({});
}

function showLastResults() {
  navigate({ examination: examinations.length - 1, link: FRONT_LINK });
}

/** Returns the view of the current history entry: {examination, link} for results, or {} for the form. */
function currentView() {
  return history.state?.loadId === LOAD_ID ? history.state : {};
}

/** Returns the {file, html} that is shown, or undefined on the form. */
function currentPage() {
  const { examination, link } = currentView();
  return examinations[examination]?.pages[link];
}

function navigate(view) {
  history.pushState({ ...view, loadId: LOAD_ID }, "");
  draw();
  scrollTo(0, 0);
  // A screen reader starts where the focus is.
  const heading = byId("shown").querySelector("h1");
  if (heading) heading.tabIndex = -1;
  (heading ?? byId("text")).focus();
}

function draw() {
  const page = currentPage();
  const isFront = currentView().link === FRONT_LINK;
  byId("form").hidden = Boolean(page);
  byId("results").hidden = !page;
  byId("last").hidden = !hasResults();
  byId("all").hidden = isFront;
  byId("save-sheet").hidden = !isFront;
  if (page) {
    const parsed = new DOMParser().parseFromString(page.html, "text/html");
    byId("shown").replaceChildren(parsed.querySelector("section"));
  } else {
    byId("shown").replaceChildren();
    revealPrompt();
  }
  document.title = page ? "Results" : FORM_TITLE;
}

/** Follows a link in the results: "#passage-2" on a text's page, and "#text3" or "#text3-2" on an overview. */
function followResultsLink(href) {
  const target = byId(href.slice(1));
  if (target) {
    target.scrollIntoView();
    return;
  }
  const [link, passageNumber] = href.split("-");
  navigate({ examination: currentView().examination, link });
  if (passageNumber) byId(`passage-${passageNumber}`).scrollIntoView();
}

function download(name, content, type) {
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(new Blob([content], { type }));
  anchor.download = name;
  anchor.click();
  URL.revokeObjectURL(anchor.href);
}

/** Has `follow` handle the links in an element, in place of the browser. */
function onLinkClick(elementId, follow) {
  byId(elementId).onclick = (event) => {
    const href = event.target.closest("a")?.getAttribute("href");
    if (!href) return;
    event.preventDefault();
    follow(href);
  };
}

onLinkClick("another", startAnother);
onLinkClick("last", showLastResults);
onLinkClick("all", () => navigate({ examination: currentView().examination, link: FRONT_LINK }));
onLinkClick("shown", followResultsLink);
byId("print").onclick = () => print();
byId("save").onclick = () => download(currentPage().file, currentPage().html, "text/html");
byId("save-sheet").onclick = () => download("summary.csv", examinations[currentView().examination].sheet, "text/csv");
addEventListener("popstate", draw);
