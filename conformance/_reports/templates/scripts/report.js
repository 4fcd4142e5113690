// The report: what is new, the graphs by backend, and the divergences by cause.
const LINES_OF_NEWS = 6;
const titles = data.columns.map((column) => column.title);
const rows = data.graphs.flatMap(({id, family, ops, graph, cells}) => cells.flatMap((cell, n) => {
  const {title: where, backend} = data.columns[n];
  return cell ? [Object.assign(cell, {id, family, ops, where, backend, cells, graph: cell.graph ?? graph})] : [];
}));

const statusesOf = (row) => [row.standing, row.status, ...(row.findings ?? []).map((found) => found.status)];
const chip = (row) => el("a", {className: `chip ${row.standing}`, href: rowHash(row),
  title: `${words(row.status)} on ${row.where}${row.headline ? ` (${row.standing})` : ""}`}, words(row.status));
const titleOf = (row) => [chip(row), " ", el("span", {className: "id"}, row.id), ` on ${row.where}`];

function describeRow(row) {
  const others = row.cells.filter((cell) => cell && cell !== row).map((cell) => el("span", {}, `${cell.where} `, chip(cell)));
  return [
    el("h3", {}, label(row.standing, row.status), " ", el("span", {className: "id"}, row.id), ` on ${row.where}`),
    others.length > 0 && el("p", {className: "others muted"}, others),
    verdict(row),
    waysToRepeat(row),
  ];
}

function drawMatrix({q, status, backend, family, op, distribution}) {
  const matches = matcher(q);
  const columns = [...titles.keys()].filter((n) => !backend || titles[n] === backend);
  const fits = (row) => row && (!status || statusesOf(row).includes(status)) && matches(() => textOf(row));
  const graphs = data.graphs.filter((graph) => (!family || graph.family === family)
    && (!distribution || graph.distribution === distribution)
    && (!op || graph.subject.includes(op)) && columns.some((n) => fits(graph.cells[n])));
  const cellsOf = (graph) => [
    el("td", {className: "id", title: graph.ops.join(", ")}, breakable(graph.id)),
    columns.map((n) => el("td", {}, graph.cells[n] ? chip(graph.cells[n]) : label("not_run", "no row"))),
  ];
  byId("shown").textContent = `${number(graphs.length)} of ${plural(data.graphs.length, "graph")}`;
  byId("grid").replaceChildren(
    ...(graphs.length ? grid("Graph", columns.map((n) => titles[n]), graphs, cellsOf, 80, "matrix") : nothingFits("matrix", "graph")));
  drawDivergences(graphs.flatMap((graph) => columns.map((n) => graph.cells[n]).filter(fits)));
}

// The largest first.
function groupsOf(members, keysOf) {
  const groups = new Map();
  for (const row of members) {
    for (const key of keysOf(row)) groups.has(key) ? groups.get(key).push(row) : groups.set(key, [row]);
  }
  return [...groups].sort((a, b) => b[1].length - a[1].length);
}

const newGroups = (members) => groupsOf(members, (row) => (row.group ? [row.group] : []));

function divergence(standing, title, members, open) {
  const where = distinct(members.map((row) => row.where)).join(", ");
  const summary = [label(standing, standing), " ", title, el("span", {className: "muted"}, ` ${where} · ${plural(members.length, "row")}`)];
  return fold(summary, () => {
    const list = el("div");
    const draw = (row) => fold(titleOf(row), () => [verdict(row), waysToRepeat(row)], row === members[0]);
    return [list, paged(list, members, draw, 20)];
  }, open);
}

function drawDivergences(shown) {
  const nameOf = (id) => prose(data.causes[id]?.title ?? data.causes[id]?.cause ?? id);
  const groups = [
    ...newGroups(shown).map(([symptom, members], n) => ["new", symptom, members, n < 3]),
    ...groupsOf(shown, (row) => row.causes ?? []).map(([id, members]) => ["known", nameOf(id), members]),
  ];
  const list = el("div");
  const more = paged(list, groups, (group) => divergence(...group), 200);
  byId("groups").replaceChildren(groups.length ? list : muted(shown.length < rows.length ? "No row that fits the filters diverges." : "No row diverges."), more);
}

// Each column gets lines of its own, so that one with many new rows does not hide another.
function drawNews() {
  const columns = groupsOf(rows.filter((row) => row.standing === "new"), (row) => [row.where]);
  const room = Math.max(2, Math.floor(LINES_OF_NEWS / columns.length));
  const line = ([, [row, ...others]]) => el("p", {className: "line"}, titleOf(row),
    others.length > 0 && ` and ${number(others.length)} like it`,
    el("span", {className: "muted"}, ` · ${withoutStatus(row, row.headline)}`));
  const parts = columns.map(([where, members]) => {
    const groups = newGroups(members), href = hashOf({status: "new", backend: where}, "matrix");
    const all = el("p", {}, el("a", {href}, `All ${plural(members.length, "new row")} on ${where}`));
    return [groups.slice(0, room).map(line), members.length > Math.min(room, groups.length) && all];
  });
  if (parts.length) byId("news").append(el("div", {}, el("h3", {}, "What is new"), parts));
}

function linkCausesToGraphs() {
  for (const id of distinct(rows.flatMap((row) => row.causes ?? []))) {
    byId(`cause-${id}`)?.append(el("p", {}, el("a", {href: hashOf({q: id}, "matrix")}, "Its graphs in this report")));
  }
}

drawNews();
linkCausesToGraphs();
filtered("matrix", {
  status: distinct(rows.flatMap(statusesOf)).sort(),
  backend: titles,
  family: distinct(data.graphs.map((graph) => graph.family)).sort(),
  op: distinct(data.graphs.flatMap((graph) => graph.subject)).sort(),
  distribution: data.distributions.lines.map((line) => line.distribution),
}, drawMatrix);
drawDistributions();
drawCauses();
drawCoverage();
navigable(rows, describeRow);
