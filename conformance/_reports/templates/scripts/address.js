// The address holds all that a reader has chosen, as in `#q=sort&backend=jax&PLACE`.
// PLACE is an element's id, or `row=NAME`. It comes last, so that a name with `&` or `+` needs no encoding.
const FILTER = /^(?!row=)(\w+)=([^&]*)(&|$)/;
const ROW = "row=";

const encoded = (text) => encodeURIComponent(text).replaceAll("(", "%28").replaceAll(")", "%29");

function decoded(text) {
  return text.replace(/(%[\da-f]{2})+/gi, (run) => {
    try {
      return decodeURIComponent(run);
    } catch {
      return run; // typed by hand, with a percent sign of its own
    }
  });
}

function addressIn(hash) {
  const filters = {};
  let rest = hash.slice(1);
  for (let match; (match = FILTER.exec(rest)); rest = rest.slice(match[0].length)) {
    filters[match[1]] = decoded(match[2]);
  }
  return {filters, place: decoded(rest)};
}

function hashOf(filters, place) {
  const chosen = Object.entries(filters).filter(([, value]) => value);
  const last = place.startsWith(ROW) ? ROW + encoded(place.slice(ROW.length)) : encoded(place);
  return `#${[...chosen.map(([name, value]) => `${name}=${encoded(value)}`), last].filter(Boolean).join("&")}`;
}

const address = () => addressIn(location.hash);
const rowName = (row) => `${row.id}@${row.where}`;
const rowHash = (row) => hashOf({}, ROW + rowName(row));

// Each entry of the history gets a state, which tells a return to it from a first visit.
function setAddress(filters, place, {push = false, state = history.state ?? {}} = {}) {
  const url = new URL(hashOf(filters, place), location.href);
  history[push ? "pushState" : "replaceState"](state, "", url);
}
