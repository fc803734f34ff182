// One photo's card. Users' text only ever becomes text nodes, never markup.
const SOURCES = new Map([
  ["entity", "given"],
  ["labels", "from labels"],
  ["metadata", "from metadata"],
  ["brands", "found in the photo"],
  ["model", "from the model"],
]);
for (const example of document.querySelectorAll("figure[data-row]")) {
  data.pictures[example.dataset.row][0] = example.querySelector("img").src;
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className, dir: "auto" });
  made.append(...children);
  return made;
}

function button(text, onclick, title = text) {
  const made = element("button", "", text);
  return Object.assign(made, { type: "button", onclick, title, ariaLabel: title });
}

function picture([src, width, height], boxes) {
  // The caption below it is its description.
  const figure = element("figure", "", Object.assign(new Image(), { src, alt: "" }));
  if (!boxes.length) return figure;
  const rects = boxes.map((box) => {
    const [x, y, w, h] = box.map((share) => 100 * share);
    return `<rect x="${x}%" y="${y}%" width="${w}%" height="${h}%"/>`;
  });
  const svg = `<svg viewBox="0 0 ${+width} ${+height}" aria-hidden="true">${rects.join("")}</svg>`;
  figure.insertAdjacentHTML("beforeend", svg); // It holds numbers only.
  return figure;
}

function brandLine(index, name, place, confidence) {
  const others = brandsOf(index).filter((one) => one !== name);
  const sure = confidence == null || index in edits ? "" : `, confidence ${confidence.toFixed(2)}`;
  const about = ` ${place ? "background" : "leading"}${sure}`;
  const line = element("p", "brand", element("small", "", element("b", "text", name), about));
  if (place) line.append(button("↑", () => correct(index, [name, ...others]), `Make ${name} lead`));
  line.append(button("×", () => correct(index, others), `Remove ${name}`));
  return line;
}

function tools(index) {
  const input = Object.assign(element("input", ""), { placeholder: "Brand", ariaLabel: "Brand" });
  input.setAttribute("list", "known");
  const [own, typed] = [brandsOf(index), () => typedBrands(input.value)];
  const change = () => input.value.trim() && correct(index, [...typed(), ...own.slice(1)]);
  const add = () => input.value.trim() && correct(index, [...own, ...typed()]);
  const bar = element("div", "tools");
  function edit() {
    bar.replaceChildren(input, ...(own.length ? [button("Replace leading", change)] : []));
    bar.append(button("Add", add));
    input.focus();
  }
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") change();
    if (key === "Escape") refresh(index);
  });
  if (index in edits) bar.append(button("Undo", () => correct(index)));
  else if (own.length && !isCorrected(index)) bar.append(button("Confirm", () => correct(index, own)));
  bar.append(button(own.length ? "Change" : "Add a brand", edit));
  return [bar, edit];
}

function card(index) {
  const { image, error, names = [], brands = [], ratings = [] } = data.rows[index];
  const [own, found] = [brandsOf(index), new Map(brands.map(([name, ...rest]) => [name, rest]))];
  const item = Object.assign(document.createElement("li"), { tabIndex: 0 });
  item.dataset.row = index;
  const boxes = own.map((name) => found.get(name)?.[1]).filter(Boolean);
  if (data.pictures[index]) item.append(picture(data.pictures[index], boxes));
  if (error) item.append(element("p", "flag failed text", `Failed: ${error}`));
  if (isCorrected(index)) item.append(element("p", "flag corrected", "Checked by a person"));
  for (const doubt of doubtsOf(index)) item.append(element("p", "flag text", doubt));
  if (captionOf(index)) item.append(element("p", "caption text", captionOf(index)));
  item.append(...own.map((name, place) => brandLine(index, name, place, found.get(name)?.[0])));
  for (const [name, type, source] of names.filter(([, type]) => type !== "BRAND")) {
    const about = ` ${type.toLowerCase().replaceAll("_", " ")}, ${SOURCES.get(source) ?? source}`;
    item.append(element("small", "", element("b", "text", name), about));
  }
  if (ratings.length) {
    const each = ratings.map(([scale, level]) => `${scale} ${level.toFixed(1)}`);
    item.append(element("small", "", each.join(" · ")));
  }
  item.append(element("small", "file text", image));
  if (error || !data.brands.length) return item;

  const [bar, edit] = tools(index);
  item.append(bar);
  const keys = new Map([
    ["c", () => correct(index, own)],
    ["x", () => correct(index, own.slice(1))],
    ["u", () => correct(index)],
    ["b", edit],
    ["j", () => item.nextElementSibling?.focus()],
    ["k", () => item.previousElementSibling?.focus()],
  ]);
  item.addEventListener("keydown", (event) => {
    const act = keys.get(event.key.toLowerCase());
    const modified = event.ctrlKey || event.metaKey || event.altKey || event.repeat;
    if (!act || modified || event.target.matches("input")) return;
    event.preventDefault();
    act();
  });
  return item;
}

function failure(index) {
  const { image, error } = data.rows[index];
  return element("li", "", element("span", "file text", image), element("span", "why text", error));
}
