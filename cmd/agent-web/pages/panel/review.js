/// <reference path="common.js" />
// Comments on the lines of a diff. A row holds its old number, its new number and its text.

const rows = /** @type {HTMLElement[]} */ ([...main.querySelectorAll(".line")]);
/**
 * By the last of its rows.
 * @type {Map<HTMLElement, {span: HTMLElement[], box: HTMLElement}>}
 */
const comments = new Map();
const tally = make("button", { id: "tally", title: "Go to the next comment", onclick: showNextComment });
let current = rows[0];

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
/** @param {Element} box */
const fieldOf = box => /** @type {HTMLTextAreaElement} */ (box.querySelector("textarea"));

/**
 * Such as "src/a.c:12-14": in the new file, unless all were removed.
 * @param {HTMLElement[]} span
 */
function placeOf(span) {
  /** @param {number} side */
  const numbers = side => span.map(row => row.children[side].textContent).filter(Boolean);
  const removed = !numbers(1).length;
  const lines = numbers(removed ? 0 : 1);
  const range = lines.length > 1 ? `${lines[0]}-${lines.at(-1)}` : lines[0] ?? "0";
  const path = span[0].closest(".file")?.querySelector(".path")?.textContent;
  return `${path}:${range}${removed ? " (removed; numbered as in the old file)" : ""}`;
}

/** @param {HTMLElement} row */
function quote(row) {
  const sign = row.matches(".added") ? "+" : row.matches(".removed") ? "-" : " ";
  return `    ${sign}${row.children[2].textContent?.slice(0, 200)}`;
}

function countComments() {
  tally.textContent = counted([...comments.values()].filter(({ box }) => fieldOf(box).value.trim()).length, "comment");
}

let visited = -1;

function showNextComment() {
  const boxes = main.querySelectorAll(".comment");
  visited = (visited + 1) % Math.max(boxes.length, 1);
  boxes[visited]?.closest("details")?.setAttribute("open", "");
  boxes[visited]?.scrollIntoView({ block: "center" });
}

function markRows() {
  for (const row of main.querySelectorAll(".marked")) row.classList.remove("marked");
  for (const { span } of comments.values()) for (const row of span) row.classList.add("marked");
  countComments();
}

/** @param {HTMLElement} last */
function discard(last) {
  comments.get(last)?.box.remove();
  comments.delete(last);
  markRows();
}

/**
 * Only one row is a tab stop; arrows move it.
 * @param {HTMLElement | undefined} row
 */
function moveTo(row) {
  if (!row) return;
  current.removeAttribute("tabindex");
  current = row;
  row.closest("details")?.setAttribute("open", "");
  row.tabIndex = 0;
  row.focus();
}

/**
 * Puts a box under the rows, and gives its field.
 * @param {HTMLElement[]} span @param {string} text
 */
function addBox(span, text) {
  const last = span[span.length - 1];
  const field = make("textarea", { placeholder: "Comment", value: text });
  const place = placeOf(span);
  const remove = () => { discard(last); moveTo(last); draftChanged(); };
  field.setAttribute("aria-label", `Comment on ${place}`);
  field.oninput = countComments;
  field.onkeydown = event => {
    const done = event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey));
    if (!done) return;
    event.preventDefault();
    field.value ? moveTo(last) : remove();
  };
  const box = make("div", { className: "comment" },
    make("div", { className: "actions" }, place, make("button", { onclick: remove }, "Remove")), field);
  comments.set(last, { span, box });
  last.after(box);
  markRows();
  return field;
}

/**
 * Opens a box under the rows, or takes up the one that is there.
 * @param {HTMLElement[]} span
 */
function comment(span) {
  const last = span[span.length - 1];
  const earlier = comments.get(last);
  moveTo(last);
  if (earlier && span.length === 1) return fieldOf(earlier.box).focus();
  const text = earlier ? fieldOf(earlier.box).value : "";
  for (const [row, { box }] of comments) if (row === last || !fieldOf(box).value) discard(row);
  addBox(span, text).focus();
  if (text) draftChanged();
}

/** The first row of a range that is being chosen with Shift. */
let anchor = current;

/** @param {HTMLElement} row @param {boolean} extend */
function commentUpTo(row, extend) {
  if (!extend || anchor.closest(".file") !== row.closest(".file")) anchor = row;
  const ends = [rows.indexOf(anchor), rows.indexOf(row)];
  comment(rows.slice(Math.min(...ends), Math.max(...ends) + 1));
}

/** @param {Event} event */
function rowOf(event) {
  const inert = main.matches(".locked") || !(event.target instanceof Element);
  return inert ? null : /** @type {?HTMLElement} */ (event.target.closest(".line"));
}

/** @param {string} overall */
function composeReview(overall) {
  const parts = rows.flatMap(row => {
    const found = comments.get(row);
    const text = found && fieldOf(found.box).value.trim();
    if (!text) return [];
    const quoted = found.span.slice(0, 8).map(quote).concat(found.span.length > 8 ? ["    …"] : []);
    return [`## ${placeOf(found.span)}\n\n${quoted.join("\n")}\n\n${text}`];
  });
  const meta = { mode: "review", comments: parts.length };
  if (overall) parts.push(`## Overall\n\n${overall}`);
  return { text: `# Review\n\n${parts.join("\n\n") || "No comments."}`, label: "review", meta };
}

/** @typedef {{place: string, lines: string[], text: string}} SavedComment */

/** @returns {SavedComment[]} */
const saveComments = () => [...comments.values()].filter(({ box }) => fieldOf(box).value)
  .map(({ span, box }) => ({ place: placeOf(span), lines: span.map(quote), text: fieldOf(box).value }));

/**
 * Puts each comment under the same lines. Gives, as text, those whose lines this diff does not have.
 * @param {SavedComment[]} saved
 */
function restoreComments(saved) {
  for (const last of [...comments.keys()]) discard(last);
  const quoted = saved.length ? rows.map(quote) : [];
  return saved.flatMap(({ place, lines, text }) => {
    const first = quoted.findIndex((_, at) => lines.every((line, offset) => quoted[at + offset] === line) &&
      placeOf(rows.slice(at, at + lines.length)) === place);
    if (first >= 0) addBox(rows.slice(first, first + lines.length), text);
    return first < 0 ? [`On ${place} of an earlier diff:\n${text}`] : [];
  });
}

/** @param {HTMLElement} overall */
function fileList(overall) {
  const files = [...main.querySelectorAll(".file")];
  const list = make("select", { id: "files" }, make("option", { hidden: true }, counted(files.length, "file")),
    ...files.map(file => make("option", {}, file.querySelector(".path")?.textContent ?? "")),
    make("option", {}, "Overall comment"));
  list.setAttribute("aria-label", "Go to a file");
  list.oninput = event => event.stopPropagation(); // it is no part of the draft
  list.onchange = () => {
    (files[list.selectedIndex - 1] ?? overall).scrollIntoView();
    list.selectedIndex = 0;
  };
  return list;
}

function openReview() {
  main.classList.add("open");
  if (current) current.tabIndex = 0;
  main.onmousedown = event => {
    if (event.shiftKey && rowOf(event)) event.preventDefault(); // it would select the text between
  };
  main.onclick = event => {
    const row = rowOf(event);
    if (row && (event.shiftKey || !getSelection()?.toString())) commentUpTo(row, event.shiftKey);
  };
  main.onkeydown = event => {
    const row = rowOf(event);
    if (!row || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
    if (step) moveTo(rows[rows.indexOf(row) + step]);
    else if (event.key === "Enter") commentUpTo(row, event.shiftKey);
    else return;
    event.preventDefault();
  };
  const overall = make("textarea", { id: "overall" });
  const card = sendCard("Send review", [make("label", {}, "Overall comment", overall)], {
    compose: () => composeReview(overall.value.trim()),
    save: () => ({ comments: saveComments(), text: overall.value }),
    restore: draft => {
      overall.value = [draft.text, ...restoreComments(draft.comments ?? [])].filter(Boolean).join("\n\n");
    },
  });
  card.querySelector(".actions")?.prepend(fileList(overall), tally);
  main.append(card);
  countComments();
}

main.prepend(make("p", { className: "overview" },
  `${counted(main.querySelectorAll(".file").length, "file")} changed. `,
  inputId && make("span", {}, "Click a line to comment, or use the arrow keys and Enter. Shift takes a range.")));
if (inputId) openReview();
