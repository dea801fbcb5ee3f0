// Adds searching, sorting and picking a cut-off. The page says everything without it.
"use strict";
const OPERATOR = /\s*(<=|>=|!=|=|<|>)\s*/g;
const tidy = text => text.toLowerCase().replace(OPERATOR, " $1 ").replace(/\s+/g, " ").trim();

// All the ways to say a condition: "sex in {F, M}" also says "sex = M", and "3 < age <= 9" says "age > 3".
function facts(condition) {
  const text = tidy(condition), either = text.match(/^\(?(.*) or unknown\)?$/), plain = either ? either[1] : text;
  const range = plain.match(/^(.+?) < (.+) <= (.+)$/), set = plain.match(/^(.+?)( not)? in \{(.*)\}$/);
  if (range) return [text, plain, `${range[2]} > ${range[1]}`, `${range[2]} <= ${range[3]}`];
  if (set) return [text, plain, ...set[3].split(", ").map(value => `${set[1]} ${set[2] ? "!=" : "="} ${value}`)];
  return [text, plain];
}

const isInView = own => { const box = own.getBoundingClientRect(); return box.top > 70 && box.bottom < innerHeight; };

function addSearch(table) {
  const rows = [...table.tBodies[0].rows], input = document.querySelector("#search input");
  const folds = [...document.querySelectorAll("#outline details")];
  let known, wereOpen;  // each row's text, from the first search on; and the folds as the reader left them
  const index = () => known ??= new Map(rows.map(row => [row, {
    number: row.dataset.rule,
    facts: row.querySelector(".wide").textContent.split(" and ").flatMap(facts),
    words: [...row.querySelectorAll(".text")].map(cell => tidy(cell.textContent)).join(" "),
  }]));

  // A term with an operator is a whole condition, or while none is just that, the start of one. Others are words.
  function matcher(term) {
    const number = term.match(/^(?:leaf|rule) ?(\d+)$/)?.[1];
    if (number) return own => own.number === number;
    if (!/[<=>]/.test(term)) return own => term.split(" ").every(word => own.words.includes(word));
    const exact = own => own.facts.includes(term);
    if ([...index().values()].some(exact)) return exact;
    return own => own.facts.some(fact => fact.startsWith(term));
  }

  function search() {
    const matchers = input.value.split(/\s+and\s+/i).map(tidy).filter(Boolean).map(matcher), found = new Set();
    const isSearching = matchers.length > 0;
    for (const row of rows) {
      row.hidden = isSearching && !matchers.every(matches => matches(index().get(row)));
      if (isSearching && !row.hidden) found.add(row.dataset.rule);
    }
    const numbered = some => some.filter(row => row.dataset.rule).length.toLocaleString("en");
    document.querySelector("#count").textContent = isSearching
      ? `${numbered(rows.filter(row => !row.hidden))} of the ${numbered(rows)} listed match “${input.value.trim()}”.`
      : "";
    document.querySelector("#model").classList.toggle("searching", isSearching);
    for (const leaf of document.querySelectorAll("#outline .leaf, .picture [data-rule]"))
      leaf.classList.toggle("found", found.has(leaf.dataset.rule));
    if (isSearching) wereOpen ??= folds.map(fold => fold.open);
    folds.forEach((fold, place) => {
      fold.hidden = isSearching && !fold.querySelector(".found");
      if (wereOpen) fold.open = isSearching || wereOpen[place];
    });
    if (!isSearching) wereOpen = undefined;
    const marks = [...document.querySelectorAll("#model .found"), ...rows.filter(row => !row.hidden).slice(0, 1)];
    if (isSearching && document.activeElement === input && !marks.some(isInView))
      marks.find(mark => mark.getBoundingClientRect().height)?.scrollIntoView({block: "center"});
  }

  document.querySelector("#search").hidden = false;
  input.addEventListener("input", search);
  // After Back, the browser fills the box again just after showing the page.
  addEventListener("pageshow", () => setTimeout(search));
}

function addSorting(table) {
  const body = table.tBodies[0], rows = [...body.rows], headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const button = document.createElement("button"), isText = heading.classList.contains("text");
    button.append(...heading.childNodes);
    heading.append(button);
    button.onclick = () => {
      const before = heading.getAttribute("aria-sort");
      const ascending = before ? before === "descending" : isText || column === 0;
      const key = row => isText ? row.cells[column].textContent : Number(row.cells[column].dataset.value);
      const keyed = rows.map(row => [key(row), row]), isBlank = Number.isNaN;
      keyed.sort(([a], [b]) => isBlank(a) - isBlank(b) || (ascending ? 1 : -1) * ((a > b) - (a < b)));
      body.replaceChildren(...keyed.map(([, row]) => row));
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    };
  });
  table.classList.add("sortable");
  document.querySelector(".sorting").hidden = false;
}

function addPicker(table) {
  const rows = [...table.tBodies[0].rows], input = document.querySelector("#picker input");
  function pick() {
    const distance = row => Math.abs(row.dataset.share - input.valueAsNumber);
    const nearest = input.value ? rows.reduce((best, row) => distance(row) < distance(best) ? row : best) : null;
    for (const row of rows) row.classList.toggle("picked", row === nearest);
    const cells = nearest ? [...nearest.cells].map(cell => `${cell.dataset.name}: ${cell.textContent}.`) : [];
    document.querySelector("#picked").textContent = cells.join(" ");
  }
  document.querySelector("#picker").hidden = false;
  input.addEventListener("input", pick);
  addEventListener("pageshow", () => setTimeout(pick));
}

for (const table of document.querySelectorAll("#rules")) { addSearch(table); addSorting(table); }
for (const table of document.querySelectorAll("#cutoffs")) addPicker(table);
