// Op by backend, with the number of Ops in each state.
const toneOf = (state) => state.replace(" ", "_");

function drawCoverageCounts(states) {
  const cellsOf = (state) => [
    el("td", {}, label(toneOf(state), state), el("small", {}, data.coverage.meanings[state])),
    titles.map((title, n) => {
      const count = data.coverage.ops.filter(([, line]) => line[n] === state).length;
      const href = hashOf({op_state: state, op_backend: title}, "op-list");
      return el("td", {}, count ? el("a", {className: `count ${toneOf(state)}`, href}, number(count)) : "·");
    }),
  ];
  byId("op-counts").append(...grid("Ops", titles, states, cellsOf, states.length));
}

function drawOps({op_q: query, op_state: state, op_backend: backend}) {
  const matches = matcher(query);
  const columns = [...titles.keys()].filter((n) => !backend || titles[n] === backend);
  const ops = data.coverage.ops.filter(([op, line]) =>
    columns.some((n) => (!state || line[n] === state) && matches(() => searchable(op, line[n]))));
  const stateOf = (op, found, n) => (data.coverage.without_graphs.includes(found) ? label(toneOf(found), found)
    : el("a", {className: `chip ${toneOf(found)}`, title: found, href: hashOf({backend: titles[n], op}, "matrix")}, found));
  function declined(op, found, n) {
    const count = found !== "unsupported" && data.coverage.declined[n][op];
    return count && el("small", {}, `${number(count)} declined`);
  }
  const cellsOf = ([op, line]) => [el("td", {className: "id"}, op), columns.map((n) => el("td", {}, stateOf(op, line[n], n), declined(op, line[n], n)))];
  byId("ops-shown").textContent = `${number(ops.length)} listed`;
  byId("ops").replaceChildren(
    ...(ops.length ? grid("Op", columns.map((n) => titles[n]), ops, cellsOf, 100, "op-list") : nothingFits("op-list", "Op")));
}

function drawCoverage() {
  const present = new Set(data.coverage.ops.flatMap(([, line]) => line));
  const states = Object.keys(data.coverage.meanings).filter((state) => present.has(state));
  byId("extent").textContent = data.coverage.extent;
  if (states.length) drawCoverageCounts(states);
  filtered("op-list", {op_state: states, op_backend: titles}, drawOps);
}
