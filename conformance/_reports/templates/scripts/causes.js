// The causes are in the page already. This filters them, and offers the texts of each that the page holds.
function drawCauses() {
  const articles = [...document.querySelectorAll("article.cause")];
  const valuesOf = (name) => distinct(articles.flatMap((article) => article.dataset[name].split(","))).sort();
  function draw({cause_q: query, cause_backend: backend, cause_scope: scope, cause_project: project}) {
    const matches = matcher(query);
    for (const article of articles) {
      const own = article.dataset, has = (name, wanted) => !wanted || own[name].split(",").includes(wanted);
      article.hidden = !(has("backends", backend) && has("scope", scope) && has("project", project) && matches(() => own.text));
    }
    for (const group of document.querySelectorAll(".of-causes")) {
      const count = group.querySelectorAll("article:not([hidden])").length;
      group.hidden = !count;
      group.querySelector(".tag").textContent = plural(count, "cause");
    }
    if (query) for (const members of document.querySelectorAll(".harm > details")) members.open = true;
    const count = articles.filter((article) => !article.hidden).length;
    byId("causes-shown").textContent = `${number(count)} of ${plural(articles.length, "cause")}`;
    byId("no-cause").replaceChildren(...(count || !articles.length ? [] : nothingFits("causes", "cause")));
  }
  for (const article of articles) {
    const id = article.id.slice("cause-".length), {report, test} = data.texts?.[id] ?? {};
    article.dataset.text = searchable(id, article.textContent);
    if (report) article.append(fold("Its bug report and its test", () => [copyable("Bug report", report), copyable("Test", test)]));
  }
  for (const fix of document.querySelectorAll(".fix")) {
    fix.append(fold("Its checklist issue", () => copyable("Issue", data.texts[fix.dataset.id].checklist)));
  }
  filtered("causes", {cause_backend: valuesOf("backends"), cause_scope: valuesOf("scope"), cause_project: valuesOf("project")}, draw);
}
