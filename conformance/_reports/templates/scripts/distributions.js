// PyMC's distributions by backend. A cell names what does not pass, and is a link to its rows.
const stateLabel = (state) => label(toneOf(state), state);

function drawDistributionList({distribution_q: query, distribution_backend: backend}) {
  const matches = matcher(query), {titles, lines: all} = data.distributions;
  const columns = [...titles.keys()].filter((n) => !backend || titles[n] === backend);
  const lines = all.filter((line) =>
    matches(() => searchable(line.distribution, columns.map((n) => Object.entries(line.cells[n])))));
  const linkOf = ({distribution, cells, examples}, n) => el("a",
    {className: "cell", href: hashOf({backend: titles[n], distribution}, "matrix"), title: `${distribution} on ${titles[n]}`},
    Object.entries(cells[n]).map(([state, parts]) => [stateLabel(state), parts.length > 0 && el("small", {}, parts.join(", "))]),
    examples[n] && el("small", {}, examples[n]));
  const cellsOf = (line) => [
    el("td", {}, el("b", {}, line.distribution), el("small", {}, line.quantities.join(", "))),
    columns.map((n) => el("td", {}, linkOf(line, n))),
  ];
  byId("distributions-shown").textContent = `${number(lines.length)} of ${plural(all.length, "distribution")}`;
  byId("distribution-list").replaceChildren(...(lines.length
    ? grid("Distribution", columns.map((n) => titles[n]), lines, cellsOf, 100, "distributions") : nothingFits("distributions", "distribution")));
}

function drawDistributions() {
  if (!byId("distributions")) return;
  const meanings = Object.entries(data.distributions.meanings);
  byId("distribution-states").append(...meanings.map(([state, meaning]) => muted(stateLabel(state), ` ${meaning}`)));
  filtered("distributions", {distribution_backend: data.distributions.titles}, drawDistributionList);
}
