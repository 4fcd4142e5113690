"use strict";
// Every string from the data reaches the page as a text node, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const words = (status) => status.replaceAll("_", " ");
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const rows = [];
for (const graph of data.graphs) {
  graph.cells.forEach((cell, column) => cell && rows.push(Object.assign(cell, {of: graph, column})));
  const told = graph.cells.flatMap((cell) => (cell ? [cell.message, cell.headline, cell.causes] : []));
  graph.text = [graph.id, graph.family, graph.ops, told].join(" ").toLowerCase();
}
const nameOf = (row) => `${row.of.id}@${data.columns[row.column]}`;
const linkOf = (row) => `#row=${encodeURIComponent(nameOf(row))}`;
const chip = (row) => el("a", {className: `chip ${row.standing}`, href: linkOf(row)}, words(row.status));

// Draws a long list a page at a time, so that its length costs nothing until someone asks for more.
function paged(container, items, draw, size) {
  let shown = 0;
  const more = el("button", {className: "more", onclick: () => extend(size * 5)});
  function extend(count) {
    container.append(...items.slice(shown, shown + count).map(draw));
    shown += count;
    more.textContent = `Show more (${items.length - shown} left)`;
    more.hidden = shown >= items.length;
  }
  extend(size);
  return more;
}

function grid(first, items, cellsOf, size) {
  const body = el("tbody");
  const head = el("thead", {}, el("tr", {}, [first, ...data.columns].map((title) => el("th", {}, title))));
  const more = paged(body, items, (item) => el("tr", {}, cellsOf(item)), size);
  return [el("div", {className: "scroll"}, el("table", {}, head, body)), more];
}

function fold(summary, content, open) {
  const details = el("details", {}, el("summary", {}, summary));
  const fill = () => details.children.length === 1 && details.append(el("div", {}, content()));
  details.addEventListener("toggle", fill);
  if (open) {
    details.open = true;
    fill();
  }
  return details;
}

function block(title, text, copyable) {
  if (!text) return null;
  const pre = el("pre", {}, text);
  const copy = el("button", {className: "copy"}, "Copy");
  copy.onclick = async () => {
    getSelection().selectAllChildren(pre);
    await navigator.clipboard?.writeText(text).then(() => (copy.textContent = "Copied"), () => {});
  };
  return el("div", {}, el("h4", {}, title, copyable && copy), pre);
}

function upstream(reference) {
  if (!reference) return null;
  const match = /^([\w.-]+\/[\w.-]+)#(\d+)$/.exec(reference);
  return match ? el("a", {href: `https://github.com/${match[1]}/issues/${match[2]}`}, reference) : reference;
}

function finding(row, found, open) {
  const label = el("span", {className: `chip ${found.known ? "known" : "new"}`}, words(found.status));
  const inputs = Object.entries(row.inputs?.[found.sample] ?? {});
  return fold([label, " on ", el("code", {}, found.sample)], () => [
    el("pre", {className: "message"}, found.message),
    found.worst && el("p", {}, "Worst element: ", el("code", {}, found.worst)),
    el("div", {className: "pair"}, inputs.map(([name, value]) => block(`Input ${name}`, value))),
    el("div", {className: "pair"},
      block(found.judge ? `Expected, by ${found.judge}` : "Expected", found.expected), block("Got", found.got)),
  ], open);
}

function explanation(row) {
  const findings = [...(row.findings ?? [])].sort((a, b) => Boolean(a.known) - Boolean(b.known));
  const undecided = Object.entries(row.undecided ?? {});
  return [
    ...(row.causes ?? []).map((id) =>
      el("p", {}, el("b", {}, "Known cause: "), data.causes[id]?.cause ?? id, " ", upstream(data.causes[id]?.upstream))),
    row.rewrite && el("p", {}, el("b", {}, "Guilty rewrite: "), el("code", {}, row.rewrite)),
    !findings.length && row.message && el("pre", {className: "message"}, row.headline ?? row.message),
    row.status === "pass" && el("p", {}, `Agrees on ${row.samples - undecided.length} of ${plural(row.samples, "sample")}.`),
    ...findings.map((found, n) => finding(row, found, n === 0)),
    ...undecided.map(([sample, why]) => el("p", {className: "muted"}, el("code", {}, sample), ` is undecided: ${why}`)),
    ...(row.notes ?? []).map((note) => el("p", {className: "muted"}, note)),
    row.source && el("p", {className: "muted"}, "From ", upstream(row.source)),
    el("div", {className: "pair"}, block("Reproducer", row.reproducer, true), block("Issue text", row.issue, true)),
    block("Graph", row.graph) ?? block("Ops", row.of.ops.join(", ")),
    block("Run it again", row.rerun, true),
  ];
}

const titleOf = (row) => [chip(row), " ", el("span", {className: "id"}, row.of.id), ` on ${data.columns[row.column]}`];

function drawMatrix() {
  const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [status, backend, family] = ["status", "backend", "family"].map((id) => byId(id).value);
  const fits = (cell) => cell && (!backend || cell.column === Number(backend))
    && (!status || cell.standing === status || cell.status === status);
  const graphs = data.graphs.filter((graph) => (!family || graph.family === family)
    && graph.cells.some(fits) && terms.every((term) => graph.text.includes(term)));
  byId("shown").textContent = `${graphs.length} of ${plural(data.graphs.length, "graph")}`;
  byId("grid").replaceChildren(...grid("Graph", graphs, (graph) => [
    el("td", {className: "id", title: graph.ops.join(", ")}, graph.id),
    ...graph.cells.map((cell) => el("td", {}, cell ? chip(cell) : el("span", {className: "chip not_run"}, "missing"))),
  ], 80));
}

function groupsOf(keysOf) {
  const groups = new Map();
  for (const row of rows) {
    for (const key of keysOf(row)) groups.has(key) ? groups.get(key).push(row) : groups.set(key, [row]);
  }
  return [...groups].sort((a, b) => b[1].length - a[1].length);
}

function drawCauses(fresh) {
  const known = groupsOf((row) => row.causes ?? []);
  const all = [...fresh.map((group) => ["new", ...group]), ...known.map((group) => ["known", ...group])];
  const list = el("div");
  const more = paged(list, all, ([standing, key, members], n) => {
    const cause = standing === "known" ? data.causes[key] : null;
    const where = [...new Set(members.map((row) => data.columns[row.column]))].join(", ");
    const summary = [el("span", {className: `chip ${standing}`}, standing), " ", cause?.cause ?? words(key), " ",
      upstream(cause?.upstream), el("span", {className: "muted"}, ` ${where} · ${plural(members.length, "row")}`)];
    const open = standing === "new" && n < 3 && list.children.length === 0;
    return fold(summary, () => {
      const inner = el("div");
      return [inner, paged(inner, members, (row) => fold(titleOf(row), () => explanation(row), row === members[0]), 20)];
    }, open);
  }, 200);
  byId("groups").replaceChildren(all.length ? list : el("p", {className: "muted"}, "No row diverges."), more);
}

function drawNews(fresh) {
  if (!fresh.length) return;
  const lines = fresh.slice(0, 6).map(([, [row, ...others]]) => el("p", {className: "line"}, titleOf(row),
    others.length > 0 && ` and ${others.length} like it`, el("span", {className: "muted"}, ` · ${row.headline}`)));
  const rest = fresh.length > 6 && el("a", {href: "#divergences"}, `All ${fresh.length} groups`);
  byId("news").append(el("div", {}, el("h3", {}, "What is new"), lines, rest));
}

function drawCoverage() {
  byId("ops").replaceChildren(...grid("Op", Object.entries(data.coverage), ([op, states]) => [
    el("td", {className: "id"}, op),
    ...states.map((state) => el("td", {}, el("span", {className: `chip ${state.replace(" ", "_")}`}, state))),
  ], 100));
}

function showLinkedRow() {
  const row = location.hash.startsWith("#row=") && rows.find((candidate) => linkOf(candidate) === location.hash);
  if (!row) return byId("detail").close();
  byId("detail").lastChild.replaceChildren(el("h3", {}, titleOf(row)), el("div", {}, explanation(row)));
  if (!byId("detail").open) byId("detail").showModal();
}

function fillSelect(id, options) {
  byId(id).append(...options.map(([value, label]) => el("option", {value}, label)));
  byId(id).onchange = drawMatrix;
}

const distinct = (values) => [...new Set(values)].filter(Boolean).sort();
fillSelect("status", distinct(rows.flatMap((row) => [row.standing, row.status])).map((s) => [s, words(s)]));
fillSelect("backend", data.columns.map((title, n) => [n, title]));
fillSelect("family", distinct(data.graphs.map((graph) => graph.family)).map((family) => [family, family]));
byId("search").oninput = drawMatrix;
for (const button of document.querySelectorAll(".count")) {
  button.onclick = () => {
    byId("status").value = button.dataset.standing;
    byId("backend").value = button.dataset.column;
    byId("search").value = byId("family").value = "";
    drawMatrix();
    byId("matrix").scrollIntoView();
  };
}
byId("close").onclick = () => byId("detail").close();
byId("detail").onclose = () => {
  if (!byId("detail").open && location.hash.startsWith("#row=")) history.replaceState(null, "", "#");
};
addEventListener("hashchange", showLinkedRow);

const fresh = groupsOf((row) => (row.group ? [row.group] : []));
drawNews(fresh);
drawMatrix();
drawCauses(fresh);
drawCoverage();
showLinkedRow();
