// A reader's corrections: each corrected row's brands, with the leading one first.
const storageKey = `tfcap-corrections-${data.page}`;
let edits = recall(storageKey) ?? {};
let unsaved = false;

// So that `citroen` finds Citroën.
const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const counted = (number) => number.toLocaleString("en");
const foundIn = (index) => (data.rows[index].brands ?? []).map(([name]) => name);
const brandsOf = (index) => edits[index] ?? foundIn(index);
const isCorrected = (index) => index in edits || data.rows[index].corrected;

function doubtsOf(index) {
  const { unsure = [], doubts = [] } = data.rows[index];
  return index in edits ? doubts : [...unsure, ...doubts];
}

function captionOf(index) {
  const { caption, said = [], without } = data.rows[index];
  const gone = said.reduce((bits, name, n) => bits | (!brandsOf(index).includes(name) << n), 0);
  return gone ? without[gone - 1] : caption;
}

// Without `brands`, it undoes the row's correction.
function correct(index, brands) {
  if (brands) edits[index] = [...new Set(brands)];
  else delete edits[index];
  unsaved = !store(storageKey, edits);
  refresh(index);
}

function typedBrands(text) {
  const known = [...data.brands, ...Object.values(edits).flat()];
  const bare = (name) => fold(name).replace(/[\s'’.-]/g, "");
  const typed = text.split(";").map((part) => part.trim());
  const names = typed.filter((name) => !/^(|none|n\/?a|nobrand)$/.test(bare(name)));
  return names.map((name) => known.find((one) => bare(one) === bare(name)) ?? name);
}

function saveCorrections() {
  const photos = [...data.rows.keys()].filter(isCorrected).map((index) => {
    const { key, image } = data.rows[index];
    return { photo: key, image, brands: brandsOf(index) };
  });
  download("corrections.json", { format: data.format, photos });
  unsaved = false;
}

// The table as it was written. A brand whose counts are unchanged gets its row from there.
const shareTable = document.querySelector("#shares tbody");
const writtenShares = new Map(data.brands.map((name, n) => [name, shareTable.rows[n]]));

function tally(of) {
  const counts = new Map();
  for (const index of data.rows.keys()) {
    of(index).forEach((name, place) => {
      if (!counts.has(name)) counts.set(name, [0, 0]);
      counts.get(name)[Math.min(place, 1)]++;
    });
  }
  return counts;
}

function shareRow(name, [leading, background]) {
  const done = data.rows.length - data.failed.length;
  const row = (writtenShares.get(name) ?? writtenShares.get(data.brands[0])).cloneNode(true);
  const share = (leading + background) / done;
  if (!writtenShares.has(name)) row.cells[0].textContent = name;
  row.cells[1].textContent = counted(leading);
  row.cells[2].textContent = counted(background);
  row.querySelector("b").textContent = `${(100 * share).toFixed(1)}%`;
  row.querySelector(".interval").textContent = "corrected";
  row.querySelector("line").remove();
  row.querySelectorAll("rect").forEach((bar, n) => {
    const width = (n ? leading / done : share) / shareTable.dataset.axis;
    bar.setAttribute("width", `${100 * Math.min(1, width)}%`);
  });
  return row;
}

function showCorrections() {
  const count = Object.keys(edits).length;
  byId("corrections").hidden = !count;
  byId("corrections").querySelector("b").textContent =
    `${counted(count)} ${count === 1 ? "photo" : "photos"} checked.`;
  byId("doubts").textContent = counted(data.doubtful.filter((n) => doubtsOf(n).length).length);
  if (!shareTable) return;
  const [before, now] = [tally(foundIn), tally(brandsOf)];
  const of = (name) => now.get(name) ?? [0, 0];
  const names = [...new Set([...data.brands, ...now.keys()])];
  const same = (name) => String(before.get(name)) === String(of(name));
  const rows = names.map((name) => (same(name) ? writtenShares.get(name) : shareRow(name, of(name))));
  shareTable.replaceChildren(...rows);
  document.querySelector(".lead").hidden = !names.every(same);
  const branded = data.rows.filter((_, index) => brandsOf(index).length).length;
  byId("branded").textContent = counted(branded);
  byId("brands").textContent = counted(now.size);
  for (const option of [...byId("brand").options].slice(1)) {
    const name = data.brands[option.value];
    const plain = data.rows.length - data.failed.length - branded;
    option.text = `${name ?? "No brand"} (${counted(name ? of(name)[0] + of(name)[1] : plain)})`;
  }
  document.querySelectorAll("#profiles article").forEach((article, n) => {
    for (const example of article.querySelectorAll("figure")) {
      example.hidden = !brandsOf(example.dataset.row).includes(data.brands[n]);
    }
  });
}

byId("save").addEventListener("click", saveCorrections);
window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
// A second tab would otherwise overwrite this one's corrections with its older ones.
window.addEventListener("storage", (event) => {
  if (event.key !== storageKey) return;
  edits = recall(storageKey) ?? {};
  refresh();
});
