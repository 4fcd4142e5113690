// The causes are in the page already. This filters them, and offers the texts of each that the page holds.
function drawCauses() {
  const articles = [...document.querySelectorAll("article.cause")];
  const valuesOf = (name) => distinct(articles.flatMap((article) => article.dataset[name].split(","))).sort();
  function draw({cause_q: query, cause_backend: backend, cause_project: project}) {
    const matches = matcher(query);
    for (const article of articles) {
      const {backends, project: own, text} = article.dataset;
      article.hidden = !((!backend || backends.split(",").includes(backend)) && (!project || own === project) && matches(() => text));
    }
    for (const group of document.querySelectorAll(".harm")) group.hidden = !group.querySelector("article:not([hidden])");
    const count = articles.filter((article) => !article.hidden).length;
    byId("causes-shown").textContent = `${number(count)} of ${plural(articles.length, "cause")}`;
    byId("no-cause").replaceChildren(...(count || !articles.length ? [] : nothingFits("causes", "cause")));
  }
  for (const article of articles) {
    const id = article.id.slice("cause-".length), {report, test} = data.texts?.[id] ?? {};
    article.dataset.text = searchable(id, article.textContent);
    if (report) article.append(fold("Its bug report and its test", () => [copyable("Bug report", report), copyable("Test", test)]));
  }
  filtered("causes", {cause_backend: valuesOf("backends"), cause_project: valuesOf("project")}, draw);
}
