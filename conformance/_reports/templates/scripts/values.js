// What was expected beside what came: digits marked where they differ, and draws as two distributions.
const VALUE = /(-?(?:\d+\.?\d*(?:e[-+]?\d+)?|\binf|\bnan)|\bTrue|\bFalse)/;

function markedValue(value, other) {
  if (value === other || Number(value) === Number(other)) return value;
  const [[digits, exponent], [, otherExponent]] = [value.split("e"), other.split("e")];
  if (exponent !== otherExponent || Number.isNaN(Number(value))) return el("mark", {}, value);
  // Of 12.5 and 125.5, the leading digits only look the same.
  const aligned = digits.split(".")[0].length === other.split(".")[0].length;
  let same = 0;
  while (aligned && same < digits.length && digits[same] === other[same]) same += 1;
  return [digits.slice(0, same), same < digits.length && el("mark", {}, digits.slice(same)), value.slice(digits.length)];
}

function marked(text, other) {
  if (!text || !other) return text;
  const [ours, theirs] = [text.split(VALUE), other.split(VALUE)];
  return ours.length === theirs.length ? ours.map((part, n) => (n % 2 ? markedValue(part, theirs[n]) : part)) : text;
}

function wrongElements(elements) {
  const cell = (...content) => el("td", {}, el("code", {}, content));
  const lines = elements.map(({index, expected, got}) =>
    el("tr", {}, cell(`[${index.join(", ")}]`), cell(marked(expected, got)), cell(marked(got, expected))));
  const head = el("tr", {}, ["Index", "Expected", "Got"].map((title) => el("th", {}, title)));
  return el("table", {className: "elements"}, el("thead", {}, head), el("tbody", {}, lines));
}

function distributions({quantity, bins, ...counts}) {
  const sides = ["expected", "got"];
  const total = (side) => counts[side].reduce((sum, count) => sum + count);
  const share = (side, n) => counts[side][n] / total(side);
  const tallest = Math.max(...sides.flatMap((side) => bins.map((_, n) => share(side, n))));
  const bar = (side, n) => el("div", {className: side, title: `${side}: ${counts[side][n]} of ${total(side)} calls`},
    el("i", {style: `width: ${(80 * share(side, n)) / tallest}%`}), `${(100 * share(side, n)).toFixed(1)}%`);
  const legend = sides.map((side) => el("span", {className: side}, el("i", {className: "dot"}), side));
  return el("figure", {className: "distributions"},
    el("figcaption", {}, `Distribution of ${quantity}, in shares of the calls `, legend),
    el("div", {}, bins.map((bin, n) => [el("code", {}, bin), el("div", {}, sides.map((side) => bar(side, n)))])));
}

function expectedAndGot({expected, got, judge, elements, histogram}) {
  const shown = histogram ? (text) => text : marked;
  return [
    histogram && distributions(histogram),
    elements && wrongElements(elements),
    el("div", {className: "pair"},
      block(judge ? `Expected, by ${judge}` : "Expected", shown(expected, got)), block("Got", shown(got, expected))),
  ];
}
