const questions = [...document.querySelectorAll("fieldset")];
const storageKey = `tfcap-rating-${data.page}`;

function newRater() {
  const [high, low] = crypto.getRandomValues(new Uint32Array(2));
  return { rater: high.toString(36) + low.toString(36), at: 0, votes: {} };
}

function remember() {
  if (!store(storageKey, state)) byId("forgetful").hidden = false;
}

let state = recall(storageKey) ?? newRater();
let current = questions[0];
const votesOn = (item) => state.votes[item.photo] ?? {};
const unanswered = (item) => questions.find((question) => !(question.name in votesOn(item)));

function mark(question) {
  current = question;
  for (const one of questions) one.classList.toggle("current", one === question);
}

// The focus goes to the question. On an answer it would look chosen, and Space would choose it.
function ask(question) {
  mark(question);
  (question ?? byId("questions")).focus({ preventScroll: true });
}

function showProgress() {
  const [all, rated] = [data.items.length, data.items.filter((item) => !unanswered(item)).length];
  byId("status").textContent = `Photo ${state.at + 1} of ${all} · ${rated} rated`;
  Object.assign(document.querySelector("progress"), { max: all, value: rated });
  byId("finished").hidden = rated < all;
  byId("previous").disabled = state.at === 0;
  byId("next").disabled = rated === all && state.at === all - 1;
}

function show(at) {
  state.at = Math.max(0, Math.min(at, data.items.length - 1));
  const item = data.items[state.at];
  byId("picture").src = item.picture;
  byId("left").textContent = item.left;
  byId("right").textContent = item.right;
  const names = item.names.map(([name, type]) => {
    const [entry, text, kind] = ["li", "bdi", "small"].map((tag) => document.createElement(tag));
    Object.assign(text, { className: "text", textContent: name });
    kind.textContent = type.toLowerCase().replaceAll("_", " ");
    entry.append(text, " ", kind);
    return entry;
  });
  byId("names").replaceChildren(...names);
  document.querySelector("figcaption").hidden = !names.length;
  for (const input of document.querySelectorAll("fieldset input")) {
    input.checked = votesOn(item)[input.name] === Number(input.value);
  }
  showProgress();
  ask(unanswered(item) ?? questions[0]);
}

function go(at) {
  show(at);
  remember();
  if (byId("picture").getBoundingClientRect().top < 0) window.scrollTo(0, 0);
}

// After the last photo come any that were skipped.
function next() {
  const skipped = data.items.findIndex(unanswered);
  go(state.at === data.items.length - 1 && skipped >= 0 ? skipped : state.at + 1);
}

function vote(input) {
  input.checked = true;
  (state.votes[data.items[state.at].photo] ??= {})[input.name] = Number(input.value);
  remember();
  showProgress();
}

function save() {
  const ratings = data.items.flatMap((item) => {
    if (!(item.photo in state.votes)) return [];
    const ties = [...item.ties, ...(item === data.items.at(-1) ? data.lastTies : [])];
    const equal = Object.fromEntries(Object.keys(votesOn(item)).map((name) => [name, 0]));
    const own = { photo: item.photo, left: item.left, votes: votesOn(item) };
    return [own, ...ties.map((tie) => ({ ...tie, votes: equal }))];
  });
  const { format, study } = data;
  const saved = { format, study, rater: state.rater, saved: Date.now() / 1000, ratings };
  download(`ratings-${state.rater}.json`, saved);
}

let pointing = false;
for (const question of questions) {
  question.addEventListener("pointerdown", () => (pointing = true));
  question.addEventListener("click", (event) => {
    if (!event.target.matches("input")) return;
    vote(event.target);
    // One who has come to the answers with Tab goes on among them with the arrows.
    if (pointing) ask(unanswered(data.items[state.at]));
  });
  question.addEventListener("focusin", () => mark(question));
}
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  pointing = false;
  if (/^[1-5]$/.test(event.key)) {
    if (!current) return;
    const revising = current.name in votesOn(data.items[state.at]);
    vote(current.querySelectorAll("input")[event.key - 1]);
    ask(revising ? questions[questions.indexOf(current) + 1] : unanswered(data.items[state.at]));
  } else if (event.key === "Enter" && event.target.tagName !== "BUTTON") {
    if (event.shiftKey) go(state.at - 1);
    else next();
  } else {
    return;
  }
  event.preventDefault();
});
byId("previous").addEventListener("click", () => go(state.at - 1));
byId("next").addEventListener("click", next);
for (const id of ["save", "finish"]) byId(id).addEventListener("click", save);
byId("reset").addEventListener("click", () => {
  if (!confirm("Remove all the ratings in this browser? Files that you saved stay.")) return;
  state = newRater();
  go(0);
});
// A second tab would otherwise overwrite this one's votes with its older ones.
window.addEventListener("storage", (event) => {
  if (event.key !== storageKey) return;
  state = recall(storageKey) ?? state;
  show(state.at);
});
go(state.at);
