// The comparison: what changed, by kind, and both sides of each change.
const changes = data.changes;
const sidesOf = (change) => [change.new, change.old].filter((side) => side.status);
const statusOf = (side) => (side.status ? label(side.standing, side.status) : label("not_run", "missing"));
const textOfChange = (change) =>
  (change.text ??= searchable(change.id, change.where, change.kind, sidesOf(change).map(textOf)));

function describeChange(change) {
  const side = (title, row) => el("section", {className: "side"},
    el("h3", {}, `${title} run: `, statusOf(row), el("small", {}, row.versions)),
    row.status ? verdict(row) : muted("That run does not have this row."));
  // A row that passes keeps neither its graph nor a command.
  const fuller = sidesOf(change).find((row) => row.rerun || row.graph) ?? sidesOf(change)[0];
  return [
    el("h3", {}, `${change.kind}: `, el("span", {className: "id"}, change.id), ` on ${change.where}`),
    side("New", change.new),
    side("Old", change.old),
    el("h3", {}, "To see it again"),
    waysToRepeat(fuller),
  ];
}

function changeLine(change) {
  const side = (title, row) => el("td", {}, el("span", {className: "heading-beside"}, `${title} `),
    statusOf(row), " ", withoutStatus(row, row.told));
  return el("tr", {},
    el("td", {className: "id"}, el("a", {href: rowHash(change)}, breakable(change.id))),
    el("td", {}, change.where), side("Old", change.old), side("New", change.new));
}

function drawChanges({q, kind, backend}) {
  const matches = matcher(q);
  const fitting = changes.filter((change) => (!kind || change.kind === kind)
    && (!backend || change.where === backend) && matches(() => textOfChange(change)));
  const parts = data.kinds.map(({name, regression, folded}) => {
    const found = fitting.filter((change) => change.kind === name);
    const heading = el("span", {className: `heading ${regression ? "bad" : ""}`}, `${name} (${number(found.length)})`);
    return found.length > 0 && fold(heading, () => {
      const head = el("tr", {}, ["Graph", "Backend", "Old", "New"].map((title) => el("th", {scope: "col"}, title)));
      const body = el("tbody");
      return [el("table", {className: "changes"}, el("thead", {}, head), body), paged(body, found, changeLine, 100)];
    }, !folded || q || kind);
  });
  byId("shown").textContent = `${number(fitting.length)} of ${plural(changes.length, "change")}`;
  byId("kinds").replaceChildren(
    el("div", {}, !changes.length ? muted("No row changed.") : fitting.length ? parts : nothingFits("changes", "change")));
}

filtered("changes", {kind: data.kinds.map(({name}) => name), backend: distinct(changes.map(({where}) => where))}, drawChanges);
navigable(changes, describeChange);
