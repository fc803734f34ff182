// The filters and pages, which the browser's history keeps through a reload.
let view = history.state ?? { search: "", brand: "all" };
function keep(changes) {
  history.replaceState((view = { ...view, ...changes }), "");
}

// Returns a function that shows some rows in `section`, with only one page of them in the document.
function paged(section, size, entry) {
  const [list, status] = [section.querySelector("ul"), section.querySelector("[role=status]")];
  const [previous, next] = section.querySelectorAll("[data-step]");
  let [rows, start] = [[], 0];
  function draw(from) {
    start = Math.max(0, Math.min(from, size * Math.ceil(rows.length / size) - size));
    keep({ [section.id]: start });
    const end = Math.min(start + size, rows.length);
    const [first, last, all] = [start + 1, end, rows.length].map(counted);
    list.replaceChildren(...rows.slice(start, end).map(entry));
    status.textContent = rows.length ? `${first}–${last} of ${all}` : "No photo matches.";
    previous.hidden = next.hidden = rows.length <= size;
    status.hidden = next.hidden && section.id !== "photos"; // There it answers a search.
    previous.disabled = start === 0;
    next.disabled = end === rows.length;
  }
  for (const button of [previous, next]) {
    button.addEventListener("click", () => {
      draw(start + size * button.dataset.step);
      if (button.disabled) (button === next ? previous : next).focus({ preventScroll: true });
      if (list.getBoundingClientRect().top < 0) section.scrollIntoView();
    });
  }
  return (shown) => {
    rows = shown;
    draw(view[section.id] ?? 0);
  };
}

// A corrected card stays where it is, even if the filter no longer fits it, so it can be undone.
function refresh(index) {
  for (const old of document.querySelectorAll(".cards > li")) {
    const row = Number(old.dataset.row);
    if (index !== undefined && row !== index) continue;
    const [renewed, focused] = [card(row), old.contains(document.activeElement)];
    old.replaceWith(renewed);
    if (focused) renewed.focus({ preventScroll: true });
  }
  showCorrections();
}

if (data.failed.length) paged(byId("failed"), 5, failure)(data.failed);
if (data.doubtful.length) paged(byId("doubtful"), 8, card)(data.doubtful);

const showPhotos = paged(byId("photos"), 24, card);
const order = [...data.rows.keys()].sort((a, b) => !data.pictures[a] - !data.pictures[b]);
// In a script without spaces, each letter counts as a word.
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|\p{sc=Latin}+|\p{N}+|[\p{L}\p{M}]+/gu;
const wordsOf = (text) => fold(text).match(WORD) ?? [];

function searched(index) {
  const { image, error, names = [] } = data.rows[index];
  const named = names.filter(([, type]) => type !== "BRAND").map(([name]) => name);
  const texts = [image.split(/[/\\]/).at(-1), captionOf(index), error, ...named, ...brandsOf(index)];
  return wordsOf(texts.join("\n"));
}

function filter(changes) {
  keep(changes);
  [byId("search").value, byId("brand").value] = [view.search, view.brand];
  const words = wordsOf(view.search);
  const hasBrand = (index) =>
    view.brand === "none"
      ? !brandsOf(index).length && !data.rows[index].error
      : view.brand === "all" || brandsOf(index).includes(data.brands[view.brand]);
  const hasWords = (own) => words.every((word) => own.includes(word));
  showPhotos(order.filter((n) => hasBrand(n) && (!words.length || hasWords(searched(n)))));
}

byId("search").addEventListener("input", (event) => filter({ search: event.target.value, photos: 0 }));
byId("brand").addEventListener("change", (event) => filter({ brand: event.target.value, photos: 0 }));
for (const link of document.querySelectorAll("a[data-brand]")) {
  link.addEventListener("click", () => filter({ search: "", brand: link.dataset.brand, photos: 0 }));
}
// Following a link within the page starts an entry of the history, which has no state yet.
window.addEventListener("hashchange", () => keep({}));
// Browsers put back the fields' values after a reload.
window.addEventListener("pageshow", () => filter({}));
filter({});
showCorrections();
