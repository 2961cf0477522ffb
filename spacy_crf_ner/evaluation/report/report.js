// The list of errors. All of them are in the page as data, and one page of them is drawn at a time.
// Corpus text only ever becomes text nodes.
"use strict";

const PAGE_SIZE = 20;
const CLASS_KIND = "wrong class";
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const { kinds, labels, files, rows } = JSON.parse(byId("mistakes").textContent);

// The layout of excerpts.py. A mark is [start, end, label].
function unpack(row) {
  const [kind, confidence, file, line, record, offset, misaligned, text, ...marks] = row;
  const [gold, predicted, otherGold, otherPredicted] = marks;
  return {
    kind: kinds[kind], confidence, file, line, record, offset, misaligned, text,
    gold, predicted, otherGold, otherPredicted,
  };
}

const byConfidence = rows.map(unpack);
const state = { kind: "", gold: "", predicted: "", page: 0 };
let byPlace;
let matches = [];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// Steps of the golden angle keep neighbouring labels' hues apart.
function colour(node, label) {
  node.style.setProperty("--hue", (255 + 137.5 * label) % 360);
  return node;
}

// Marks may lie inside each other.
function markedText(text, marks, others) {
  const characters = Array.from(text); // Offsets count code points, not UTF-16 units.
  const own = new Set(marks);
  const waiting = [...others, ...marks].sort((a, b) => a[0] - b[0] || b[1] - a[1]);
  function fill(node, done, limit) {
    while (waiting.length && waiting[0][0] < limit) {
      const mark = waiting.shift();
      const [start, end, label] = [Math.max(mark[0], done), Math.min(mark[1], limit), mark[2]];
      const child = fill(element(own.has(mark) ? "mark" : "u", ""), start, end);
      if (own.has(mark)) child.append(element("bdi", "tag", labels[label]));
      else child.title = labels[label];
      node.append(characters.slice(done, start).join(""), colour(child, label));
      done = end;
    }
    node.append(characters.slice(done, limit).join(""));
    return node;
  }
  return fill(element("span", "text"), 0, characters.length);
}

function classChips(marks) {
  const chips = marks.map(([, , label]) => colour(element("bdi", "chip", labels[label]), label));
  return element("span", "text", ...(chips.length ? chips : ["none"]));
}

function drawMistake(mistake) {
  const { kind, confidence, text, gold, predicted } = mistake;
  const facts = element("div", "facts", element("b", "kind", kind));
  if (confidence !== null) {
    facts.append(element("span", "confidence", `confidence ${confidence.toFixed(3)}`));
  }
  if (mistake.misaligned) facts.append(element("span", "misaligned", "gold cuts a token"));
  facts.append(element("bdi", "place", `${files[mistake.file]}:${mistake.line}`));
  const lines =
    kind === CLASS_KIND
      ? { Text: element("span", "text", text), Gold: classChips(gold), Predicted: classChips(predicted) }
      : {
          Gold: markedText(text, gold, mistake.otherGold),
          Predicted: markedText(text, predicted, mistake.otherPredicted),
        };
  const item = element("li", "", facts);
  for (const [side, line] of Object.entries(lines)) {
    Object.assign(line, { lang: byId("list").dataset.lang, dir: "auto" });
    item.append(element("div", "line", element("span", "side", side), line));
  }
  return item;
}

function drawPage() {
  const first = state.page * PAGE_SIZE;
  const page = matches.slice(first, first + PAGE_SIZE);
  byId("list").replaceChildren(...page.map(drawMistake));
  byId("shown").textContent = page.length
    ? `${number(first + 1)}–${number(first + page.length)} of ${number(matches.length)}`
    : rows.length ? "No error matches these filters." : "No errors.";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_SIZE >= matches.length;
}

function ordered() {
  if (byId("order").value === "confidence") return byConfidence;
  const start = ({ offset, gold, predicted }) => offset + (gold[0] ?? predicted[0])[0];
  byPlace ??= [...byConfidence].sort((a, b) => a.record - b.record || start(a) - start(b));
  return byPlace;
}

function applyFilters(changes) {
  Object.assign(state, changes, { page: 0 });
  const has = (marks, label) => label === "" || marks.some((mark) => mark[2] === Number(label));
  const label = byId("label").value;
  const query = byId("search").value.toLowerCase();
  const ofAnyKind = ordered().filter(
    ({ gold, predicted, text }) =>
      (has(gold, label) || has(predicted, label)) &&
      has(gold, state.gold) &&
      has(predicted, state.predicted) &&
      (!query || text.toLowerCase().includes(query)),
  );
  const ofKind = (kind) => (kind ? ofAnyKind.filter((each) => each.kind === kind) : ofAnyKind);
  matches = ofKind(state.kind);
  for (const button of byId("kinds").children) {
    button.setAttribute("aria-pressed", button.value === state.kind);
    button.lastChild.textContent = number(ofKind(button.value).length);
  }
  const sides = ["gold", "predicted"].filter((side) => state[side] !== "");
  byId("pair").hidden = !sides.length;
  byId("pair").textContent = `${sides.map((side) => `${side} ${labels[state[side]]}`).join(", ")} ×`;
  drawPage();
}

function turnPage(step) {
  state.page += step;
  drawPage();
  byId("errors").scrollIntoView();
}

for (const kind of ["", ...kinds]) {
  const button = element("button", "", kind || "all", " ", element("span", "count"));
  button.value = kind;
  button.addEventListener("click", () => applyFilters({ kind }));
  byId("kinds").append(button);
}
labels.forEach((label, index) => byId("label").add(new Option(label, index)));
for (const chip of document.querySelectorAll("[data-label]")) colour(chip, chip.dataset.label);
for (const cell of document.querySelectorAll("button[data-kind]")) {
  cell.addEventListener("click", () => {
    byId("label").value = byId("search").value = "";
    applyFilters({ ...cell.dataset });
    byId("errors").scrollIntoView();
  });
}
for (const id of ["label", "order", "search"]) {
  byId(id).addEventListener("input", () => applyFilters({}));
}
byId("pair").addEventListener("click", () => applyFilters({ gold: "", predicted: "" }));
byId("previous").addEventListener("click", () => turnPage(-1));
byId("next").addEventListener("click", () => turnPage(1));
applyFilters({});
