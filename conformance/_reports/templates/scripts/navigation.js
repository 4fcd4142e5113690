// Keeps the page in step with its address: the lists, the open row, the scroll position and the focus.
const dialog = byId("detail");
let contentAt;
// What had the focus when a row was opened, and the address at that time.
let opener;

// `rows` are what a link can name. Each has an `id`, a `backend`, and in `where` the title of its column.
function navigable(rows, describe) {
  contentAt = (place) => {
    if (!place.startsWith(ROW)) return place && !byId(place) && [el("h3", {}, `This page has no “${place}”`)];
    const name = place.slice(ROW.length);
    const exact = rows.find((row) => rowName(row) === name);
    const loose = rows.filter((row) => row.id === name || `${row.id}@${row.backend}` === name);
    return exact || loose.length === 1 ? describe(exact ?? loose[0]) : absentRow(rows, name, loose);
  };
  addEventListener("click", followLink);
  addEventListener("popstate", () => arrive(!dialog.open));
  // On the way back from a row, the browser has by now moved the focus to the section in the address.
  addEventListener("hashchange", () => location.hash === opener?.hash && opener.node.focus({preventScroll: true}));
  byId("close").onclick = () => dialog.close();
  dialog.onclose = leaveDialog;
  arrive(false);
  restoreFolds();
  addEventListener("pagehide", keepFolds);
}

// The browser would restore the scroll position of a page whose folds are closed again, and so lose the place.
const folds = document.querySelector("main").getElementsByTagName("details");
const placeOfFolds = () => `folds of ${location.href}`;

function keepFolds() {
  sessionStorage.setItem(placeOfFolds(), JSON.stringify([[...folds].map((details) => details.open), scrollY]));
}

function restoreFolds() {
  const [open, top] = JSON.parse(sessionStorage.getItem(placeOfFolds())) ?? [];
  if (!open || performance.getEntriesByType("navigation")[0].type === "navigate") return;
  // Opening one may draw more of them.
  open.forEach((isOpen, n) => folds[n] && (isOpen ? unfold(folds[n]) : (folds[n].open = false)));
  scrollTo(0, top);
}

function absentRow(rows, name, fitting) {
  const stem = (text) => text.split(/[[@]/)[0];
  const kinds = [(row) => name.startsWith(`${row.id}@`), (row) => stem(row.id) === stem(name)];
  const near = [fitting, ...kinds.map((kind) => rows.filter(kind))].find((found) => found.length) ?? [];
  const list = el("ul");
  const link = (row) => el("li", {}, el("a", {className: "id", href: rowHash(row)}, `${row.id} on ${row.where}`));
  return [
    el("h3", {}, fitting.length ? "Several rows are named " : "This page has no row ", el("code", {}, name)),
    !fitting.length && muted("The link may be from another run.", near.length > 0 && " These rows are like it:"),
    list,
    paged(list, near, link, 20),
  ];
}

function showAddress() {
  const {filters, place} = address();
  lists.forEach((list) => list.follow(filters));
  const content = contentAt(place);
  if (!content) return dialog.close();
  dialog.lastElementChild.replaceChildren(el("div", {}, content));
  if (!dialog.open) dialog.showModal();
  byId("close").focus();
  dialog.scrollTop = 0;
}

// On a return to an entry of the history, the browser itself restores the scroll position.
function arrive(fromList) {
  showAddress();
  if (history.state) return;
  history.replaceState({overList: fromList}, "");
  jump(address().place);
}

function jump(place) {
  const target = byId(place);
  if (!target) return;
  for (let node = target; (node = node.closest("details:not([open])")); ) unfold(node);
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({preventScroll: true});
  target.scrollIntoView();
}

function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const {filters, place} = addressIn(link.getAttribute("href"));
  // A link that filters a list replaces all of that list's filters, and keeps those of the others.
  const list = Object.keys(filters).length > 0 && lists.find(({sectionId}) => sectionId === place);
  const hiding = byId(place)?.hidden && lists.find(({sectionId}) => byId(sectionId).contains(byId(place)));
  go({...list?.cleared, ...hiding?.cleared, ...filters}, place);
}

function go(changes, place) {
  const current = address(), filters = {...current.filters, ...changes};
  const stays = hashOf(filters, place) === hashOf(current.filters, current.place);
  const rowToRow = dialog.open && place.startsWith(ROW);
  if (!dialog.open) opener = place.startsWith(ROW) ? {node: document.activeElement, hash: location.hash} : null;
  setAddress(filters, place, stays || rowToRow ? {} : {push: true, state: {overList: !dialog.open}});
  showAddress();
  jump(place);
}

// Closing takes back the entry that opening added, or Back would have to step over it.
function leaveDialog() {
  const {filters, place} = address();
  if (dialog.open || !place || byId(place)) return;
  if (history.state.overList) return history.back();
  // It was opened by a shared link, so there is no list in the history to go back to.
  const list = lists[0]?.sectionId ?? "";
  setAddress(filters, list);
  jump(list);
}
