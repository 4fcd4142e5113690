// Lists that follow the filters in the address. A control's name is that of its filter.
const lists = [];

function filtered(sectionId, choices, draw) {
  const controls = [...byId(sectionId).querySelectorAll(".filters [name]")];
  const valuesOf = (valueOf) => Object.fromEntries(controls.map((control) => [control.name, valueOf(control)]));
  let drawn;
  function follow(filters) {
    const values = valuesOf((control) => filters[control.name] ?? "");
    controls.forEach((control) => setControl(control, values[control.name]));
    if (drawn !== (drawn = JSON.stringify(values))) draw(values);
  }
  for (const control of controls) {
    const label = (value) => (control.name === "status" ? words(value) : value);
    control.append(...(choices[control.name] ?? []).map((value) => el("option", {value}, label(value))));
    control.oninput = () => {
      setAddress({...address().filters, ...valuesOf((each) => each.value)}, sectionId);
      follow(address().filters);
    };
  }
  lists.push({sectionId, follow, cleared: valuesOf(() => "")});
}

function setControl(control, value) {
  // An address from another report may name what this one lacks. The list is then empty, and this says why.
  if (control.options && ![...control.options].some((option) => option.value === value)) {
    control.append(el("option", {value}, `${value} (not in this report)`));
  }
  if (control.value !== value) control.value = value;
}

function matcher(query) {
  const terms = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (textOf) => terms.every((term) => textOf().includes(term));
}

const searchable = (...parts) => parts.flat(Infinity).filter(Boolean).join(" ").toLowerCase();

function nothingFits(sectionId, what) {
  const {cleared} = lists.find((list) => list.sectionId === sectionId);
  const clear = el("button", {onclick: () => go(cleared, sectionId)}, "Clear the filters");
  return [muted(`No ${what} fits these filters. `, clear)];
}
