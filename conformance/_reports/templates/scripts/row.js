// One graph under one backend, in full.
const fact = (title, ...content) => el("p", {}, el("b", {}, `${title}: `), content);
const label = (standing, text) => el("span", {className: `chip ${standing}`}, words(text));
// A long id breaks between its parts.
const breakable = (id) => id.split(/(?=[[+])/).map((part) => [el("wbr"), part]);
// Beside a row's label, its status need not be said again.
const withoutStatus = (row, text) => text.replace(new RegExp(`^${row.status ?? "missing"}(: |$)`), "");

// In the ledger's texts, backticks mark code.
const prose = (text) => text.split(/`([^`]+)`/).map((part, n) => (n % 2 ? el("code", {}, part) : part));

function upstream(reference) {
  if (/^https?:\/\//.test(reference)) return el("a", {href: reference, rel: "noreferrer"}, reference);
  const match = /^([\w.-]+\/[\w.-]+)#(\d+)$/.exec(reference);
  return match ? el("a", {href: `https://github.com/${match[1]}/issues/${match[2]}`}, reference) : reference;
}

function causeLink(id) {
  const name = el("code", {}, id);
  return byId(`cause-${id}`) ? el("a", {href: hashOf({}, `cause-${id}`)}, name) : name;
}

function knownCause(id) {
  const {title, cause = "", workaround, upstream: reference} = data.causes[id] ?? {};
  return [
    fact("Known cause", title && [prose(title), ". "], prose(cause), " ", causeLink(id), " ", upstream(reference)),
    workaround && fact("Way round", prose(workaround)),
  ];
}

function finding(row, found, open) {
  const inputs = Object.entries(row.inputs?.[found.sample] ?? {});
  return fold([label(found.known ? "known" : "new", found.status), " on ", el("code", {}, found.sample)], () => [
    el("pre", {className: "message"}, found.message),
    found.resembles && fact("Resembles", causeLink(found.resembles), ", but that cause does not account for this answer."),
    found.worst && fact("Worst element", el("code", {}, found.worst)),
    expectedAndGot(found),
    el("div", {className: "pair"}, inputs.map(([name, value]) => block(`Input ${name}`, value))),
  ], open);
}

function verdict(row) {
  const findings = row.findings ?? [];
  const open = Object.entries({...row.undecided, ...row.lost_evidence});
  const lost = (sample) => Object.hasOwn(row.lost_evidence ?? {}, sample);
  return [
    (row.causes ?? []).map(knownCause),
    row.variables && fact("Variables", row.variables.join(", ")),
    row.rewrite && fact("Guilty rewrite", el("code", {}, row.rewrite)),
    row.mistake && fact("Mistake in the case", row.mistake),
    !findings.length && row.message && el("pre", {className: "message"}, row.headline ?? row.message),
    findings.length > 0 && row.judges && muted(`Its other samples are confirmed by ${row.judges.join(" and ")}.`),
    findings.map((found, n) => finding(row, found, n === 0)),
    open.map(([sample, why]) => muted(el("code", {}, sample), ` is ${lost(sample) ? "no longer decided" : "undecided"}: ${why}`)),
    (row.unrepeated ?? []).map((death) => muted(`A crash or a hang did not recur on a replay: ${death}`)),
    (row.notes ?? []).map((note) => muted(note)),
    row.source && muted("From ", upstream(row.source)),
  ];
}

function waysToRepeat(row) {
  return [
    block("Graph", row.graph) ?? block("Ops", row.ops?.join(", ")),
    copyable("Run it again", row.rerun),
    el("div", {className: "pair"}, copyable("Reproducer", row.reproducer_source), copyable("Issue text", row.issue)),
    block("The reproducer ends with", row.reproducer_output),
    copyable("As a case", row.case_source),
  ];
}

function textOf(row) {
  const causes = (row.causes ?? []).map((id) => [id, ["title", "cause", "upstream"].map((field) => data.causes[id]?.[field])]);
  const findings = (row.findings ?? []).map((found) => [found.status, words(found.status), found.message]);
  return (row.text ??= searchable(row.id, row.where, row.family, row.ops, row.standing, row.status, words(row.status),
    row.message, row.headline, row.rewrite, row.variables, row.notes, Object.values(row.undecided ?? {}), findings, causes));
}
