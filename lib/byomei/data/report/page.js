"use strict";

// Record text reaches the page only as text nodes and attribute values, never as HTML.
const byId = (id) => document.getElementById(id);
const { pageId, words, records, names, confident } = JSON.parse(byId("data").textContent);
const CARDS_AT_A_TIME = 20;
const SUGGESTIONS = 30;

const say = (word, values) => words[word].replace(/{(\w+)}/g, (_, name) => values[name].toLocaleString("en"));
const fold = (text) => text.normalize("NFKC").toLowerCase();
const nameOfCode = new Map([...names].reverse());

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// ---- Decisions

// A record's position, then a code, then whether it is accepted. The browser keeps this between visits;
// it holds no id and no text, and means nothing without the page.
const STORE = `byomei-${pageId}`;
let reviews = storedReviews() ?? {};
let unsaved = false;
records.forEach((record, position) => (record.position = position));

function storedReviews() {
  try {
    return JSON.parse(localStorage.getItem(STORE));
  } catch {
    return null; // A hospital's policy may forbid storage; the prompt on leaving still guards the work.
  }
}

function stateOf(record) {
  const verdicts = reviews[record.position];
  if (!verdicts) return "open";
  return record.codes.every((code) => code.icd10 in verdicts) ? "reviewed" : "partial";
}

function setReviews(changed) {
  reviews = changed;
  unsaved = Object.values(reviews).some(Boolean);
  try {
    localStorage.setItem(STORE, JSON.stringify(reviews));
  } catch {
    // As in storedReviews.
  }
  byId("notice").hidden = true;
}

function setVerdicts(record, verdicts) {
  setReviews({ ...reviews, [record.position]: verdicts });
  showReviews([record]);
}

function startOver() {
  if (!window.confirm(words.start_over_prompt)) return;
  setReviews({});
  showReviews(records);
}

function decide(record, icd10, accepted) {
  setVerdicts(record, { ...reviews[record.position], [icd10]: accepted });
}

function confirmRecord(record) {
  const accepted = Object.fromEntries(record.codes.map((code) => [code.icd10, true]));
  setVerdicts(record, { ...accepted, ...reviews[record.position] });
  moveFrom(record, 1);
}

function undo(record) {
  record.card.focus({ preventScroll: true });
  setVerdicts(record, undefined);
}

// ---- The labels file

function labelsFile(reviewed) {
  const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;
  // A name that starts with a sign would be a formula in Excel. Ids come already guarded.
  const coder = byId("coder")
    .value.normalize("NFKC")
    .replace(/^[-=+@\s]+/, "")
    .trim();
  const rows = [["record_id", "icd10", "coder"]];
  for (const record of reviewed) {
    const verdicts = reviews[record.position];
    const accepted = Object.keys(verdicts).filter((icd10) => verdicts[icd10]);
    for (const icd10 of accepted.length ? accepted.sort() : [""]) rows.push([record.cell, icd10, coder].map(quoted));
  }
  return new Blob(["\ufeff", ...rows.map((row) => row.slice(0, coder ? 3 : 2).join(",") + "\r\n")], {
    type: "text/csv",
  });
}

function save() {
  const reviewed = records.filter((record) => stateOf(record) === "reviewed");
  const counts = { count: reviewed.length, partial: records.filter((record) => stateOf(record) === "partial").length };
  const outcome = !counts.count ? "nothing_to_save" : counts.partial ? "saved_without_partial" : "saved";
  Object.assign(byId("notice"), { hidden: false, textContent: say(outcome, counts) });
  if (!counts.count) return;
  const href = URL.createObjectURL(labelsFile(reviewed));
  Object.assign(document.createElement("a"), { href, download: "labels.csv" }).click();
  unsaved = counts.partial > 0;
}

// ---- One record's card

function buildCard(record) {
  const card = byId("record-template").content.firstElementChild.cloneNode(true);
  const part = (selector) => card.querySelector(selector);
  Object.assign(card, { record });
  record.card = card;
  part("h2").textContent = record.id;
  part(".warning").hidden = !record.changed;
  for (const [text, marks] of record.pieces) part(".text").append(marks.length ? buildMark(text, marks) : text);
  for (const code of record.codes) part(".codes").append(buildCode(record, code));
  for (const mention of record.leftOut) part("ul.left-out").append(buildLeftOut(record, mention));
  part("details").hidden = !record.leftOut.length;
  part("summary").textContent = say("left_out", { count: record.leftOut.length });
  card.addEventListener("focusin", () => (lastFocused = record));
  part(".confirm").onclick = () => confirmRecord(record);
  part(".undo").onclick = () => undo(record);
  part("input").oninput = (event) => suggest(event.target);
  part("form").onsubmit = (event) => {
    event.preventDefault();
    addTyped(record, part("input"));
  };
  showVerdicts(record);
  return card;
}

function buildMark(text, marks) {
  const [, status, leftOut] = marks[0];
  const mark = element("mark", leftOut ? `${status} left-out` : status, text);
  const codes = [...new Set(marks.map(([icd10]) => icd10))];
  mark.dataset.code = codes.join(" ");
  mark.title = [...codes, words.statuses[status], words.reasons[leftOut]].filter(Boolean).join(" · ");
  mark.onclick = () => {
    const row = mark
      .closest("article")
      .querySelector(codes.map((code) => `li[data-code="${CSS.escape(code)}"]`).join());
    row?.closest("details")?.setAttribute("open", "");
    row?.focus();
  };
  return mark;
}

function buildCode(record, code) {
  const row = byId("code-template").content.firstElementChild.cloneNode(true);
  const part = (selector) => row.querySelector(selector);
  part("b").textContent = code.icd10;
  part(".name").textContent = code.name;
  if (code.is_principal) part(".about").append(element("span", "tag history", words.principal));
  if (code.status === "suspected") part(".about").append(element("span", "tag suspected", words.statuses.suspected));
  if (code.added) {
    row.classList.add("added");
    part(".about").append(element("span", "tag", words.added));
  } else {
    part(".probability").textContent = (Math.floor(code.probability * 100) / 100).toFixed(2);
    part(".probability").classList.toggle("uncertain", code.probability < confident);
  }
  part(".accept").onclick = () => decide(record, code.icd10, true);
  part(".reject").onclick = () => decide(record, code.icd10, false);
  return linkToEvidence(record, row, code.icd10);
}

function buildLeftOut(record, mention) {
  const row = Object.assign(document.createElement("li"), { tabIndex: -1 });
  const reason = words.reasons[mention.left_out];
  const about = element("span", "about", mention.name);
  about.append(element("span", reason ? "tag" : `tag ${mention.status}`, reason ?? words.statuses[mention.status]));
  if (mention.cue && !reason) about.append(` 「${mention.cue}」`);
  const add = element("button", "", words.add);
  add.onclick = () => decide(record, mention.icd10, true);
  row.append(element("b", "", mention.icd10), about, add);
  return linkToEvidence(record, row, mention.icd10);
}

function linkToEvidence(record, row, icd10) {
  const text = record.card.querySelector(".text");
  const light = () => {
    for (const mark of document.querySelectorAll("mark.lit")) mark.classList.remove("lit");
    const marks = text.querySelectorAll(`mark[data-code~="${CSS.escape(icd10)}"]`);
    for (const mark of marks) mark.classList.add("lit");
    return marks[0];
  };
  row.dataset.code = icd10;
  row.onmouseenter = light;
  row.addEventListener("focusin", () => {
    const top = light()?.offsetTop;
    if (top < text.scrollTop || top > text.scrollTop + text.clientHeight - 30) text.scrollTop = top - 60;
  });
  return row;
}

function showVerdicts(record) {
  const { card } = record;
  const verdicts = reviews[record.position] ?? {};
  const list = card.querySelector(".codes");
  const listed = new Set([...list.children].map((row) => row.dataset.code));
  for (const icd10 of Object.keys(verdicts).filter((code) => !listed.has(code))) {
    list.append(buildCode(record, { icd10, name: nameOfCode.get(icd10) ?? "", added: true }));
  }
  for (const row of [...list.children]) {
    const verdict = verdicts[row.dataset.code];
    if (verdict === undefined && row.classList.contains("added")) row.remove();
    row.classList.toggle("rejected", verdict === false);
    row.querySelector(".accept").setAttribute("aria-pressed", verdict === true);
    row.querySelector(".reject").setAttribute("aria-pressed", verdict === false);
  }
  const state = (card.dataset.state = stateOf(record));
  const confirm = state === "reviewed" ? "next" : record.codes.length ? "confirm" : "confirm_none";
  card.querySelector(".state").textContent = words.states[state];
  card.querySelector(".confirm").textContent = words[confirm];
  card.querySelector(".no-codes").hidden = list.children.length > 0;
}

// ---- Adding a code

let searchableNames;

function parseCode(text) {
  const match = text
    .toUpperCase()
    .replace(".", "")
    .match(/^([A-Z]\d\d(?:\d\d?|-\d)?)([A-D]?)[*†+]?$/);
  return match && match[1] + match[2].toLowerCase();
}

function suggest(input) {
  input.setCustomValidity("");
  searchableNames ??= names.map(([icd10, name]) => ({ value: `${icd10} ${name}`, folded: fold(`${icd10} ${name}`) }));
  const typed = fold(input.value).replace(".", "").trim();
  const found = typed ? searchableNames.filter((name) => name.folded.includes(typed)) : [];
  const shortest = found.sort((a, b) => a.value.length - b.value.length).slice(0, SUGGESTIONS);
  // The browser filters the list again, by value or label, and knows nothing of width or dots.
  const option = ({ value }) => new Option(value.includes(input.value) ? "" : input.value, value);
  byId("suggestions").replaceChildren(...shortest.map(option));
}

function addTyped(record, input) {
  const typed = fold(input.value).trim();
  const tokens = typed.split(/[\s,;、]+/).map(parseCode);
  const named = names.find(([icd10, name]) => typed === fold(name) || typed === fold(`${icd10} ${name}`));
  const codes = tokens.every(Boolean) ? tokens : named && [named[0]];
  if (!codes) {
    input.setCustomValidity(words.not_a_code);
    input.reportValidity();
    return;
  }
  for (const icd10 of codes) decide(record, icd10, true);
  input.value = "";
  record.card.querySelector(`.codes li[data-code="${codes[0]}"]`).focus();
}

// ---- Search and filters

let matching = [];
let lastFocused;

function searchTerms() {
  const undotted = (term) => term.replace(/^([a-z]\d\d)\./, "$1");
  return fold(byId("search").value)
    .split(/\s+/)
    .filter(Boolean)
    .map((term) => [term, undotted(term)]);
}

function searchableText(record) {
  const codes = record.codes.map((code) => `${code.icd10} ${code.name}`);
  return (record.searchable ??= fold([record.id, record.pieces.map(([text]) => text).join(""), ...codes].join("\n")));
}

function applyFilters() {
  const terms = searchTerms();
  const [state, status, chapter] = ["state", "status", "chapter"].map((id) => byId(id).value);
  matching = records.filter(
    (record) =>
      (!state || stateOf(record) === state) &&
      (!status || [...record.codes, ...record.leftOut].some((item) => item.status === status)) &&
      (!chapter || record.codes.some((code) => code.chapter === Number(chapter))) &&
      terms.every((forms) => forms.some((form) => searchableText(record).includes(form))),
  );
  byId("matches").textContent = say("matches", { count: matching.length });
  byId("records").replaceChildren();
  lastFocused = undefined;
  scrollTo(0, 0);
  showMore();
}

function showMore() {
  const shown = byId("records").children.length;
  const next = matching.slice(shown, shown + CARDS_AT_A_TIME);
  byId("records").append(...next.map((record) => record.card ?? buildCard(record)));
  byId("more").hidden = shown + next.length === matching.length;
  highlightSearch();
}

function highlightSearch() {
  if (!CSS.highlights) return;
  const found = new Highlight();
  const texts = document.createTreeWalker(byId("records"), NodeFilter.SHOW_TEXT);
  const escaped = byId("search")
    .value.split(/\s+/)
    .filter(Boolean)
    .map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(escaped.join("|"), "gi");
  while (escaped.length && texts.nextNode()) {
    const node = texts.currentNode;
    for (const { index, 0: hit } of node.data.matchAll(pattern)) {
      found.add(
        new StaticRange({
          startContainer: node,
          startOffset: index,
          endContainer: node,
          endOffset: index + hit.length,
        }),
      );
    }
  }
  CSS.highlights.set("found", found);
}

function showReviews(changed) {
  changed.filter((record) => record.card).forEach(showVerdicts);
  const reviewed = records.filter((record) => stateOf(record) === "reviewed").length;
  byId("progress").textContent = say("progress", { reviewed, total: records.length });
}

// ---- Keyboard

function moveFrom(record, step) {
  // From outside the cards, go back to where the work stopped.
  const place = record ? matching.indexOf(record) + step : Math.max(0, matching.indexOf(lastFocused));
  if (place >= byId("records").children.length) showMore();
  const card = matching[place]?.card;
  if (!card) return;
  card.scrollIntoView({ block: "start" });
  (card.querySelector(".codes li") ?? card).focus({ preventScroll: true });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const { target, key } = event;
  const card = target.closest("article");
  const record = card?.record;
  if (target.matches("input")) {
    if (key === "Enter" && target.id === "search") moveFrom(null, 1);
    if (key === "Escape") {
      event.preventDefault(); // Chromium would empty the search box, and tell no listener.
      card ? card.focus({ preventScroll: true }) : target.blur();
    }
    return;
  }
  const row = target.closest(".codes li");
  const judge = (accepted) => {
    if (!row) return;
    decide(record, row.dataset.code, accepted);
    row.nextElementSibling?.focus();
  };
  const anywhere = {
    "/": () => {
      byId("search").focus();
      byId("search").select();
    },
    j: () => moveFrom(record, 1),
    k: () => moveFrom(record, -1),
    s: save,
  };
  const inRecord = {
    n: () => (row ? row.nextElementSibling : card.querySelector(".codes li"))?.focus(),
    p: () => row?.previousElementSibling?.focus(),
    a: () => judge(true),
    r: () => judge(false),
    "+": () => card.querySelector("input").focus(),
    c: () => confirmRecord(record),
    u: () => undo(record),
  };
  const action = { ...anywhere, ...(record && inRecord) }[key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  // A held key must not confirm records that nobody has read.
  if (!event.repeat || "jknp".includes(key)) action();
}

// ---- Start

document.addEventListener("keydown", onKey);
for (const id of ["search", "state", "status", "chapter"]) byId(id).oninput = applyFilters;
for (const button of byId("commonest").querySelectorAll("button")) {
  button.onclick = () => {
    byId("search").value = button.dataset.code;
    applyFilters();
  };
}
byId("save").onclick = save;
byId("start-over").onclick = startOver;
byId("more").onclick = showMore;
new IntersectionObserver((seen) => seen.at(-1).isIntersecting && showMore(), { rootMargin: "800px" }).observe(
  byId("more"),
);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
// The same page in another tab: take its decisions, so that neither tab overwrites the other's.
addEventListener("storage", (event) => {
  if (event.key !== STORE) return;
  reviews = storedReviews() ?? reviews;
  showReviews(records);
});
applyFilters();
showReviews([]);
