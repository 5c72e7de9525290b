// The window on one terminal. The service keeps the screen; this paints what it is sent.
import { byId } from "./dom.js";
import { paintLine, wraps } from "./rows.js";

/**
 * @typedef {import("./rows.js").Row} Row
 * @typedef {{cols: number, rows: number, cursor: {row: number, col: number}, lines: Row[],
 *     scrolled: Row[], fresh: boolean, kept: number, cursorHidden: boolean, fullScreen: boolean,
 *     bracketedPaste: boolean, mouse: number, mouseSgr: boolean}} Frame
 */

export const ROW_HEIGHT = 18;
const PADDING = 16, MOST_COLS = 1000, MOST_ROWS = 500;
const LONGEST_LINE = 200; // rows in one element, which is painted again whenever it grows

const view = byId("window"), scrollback = byId("scrollback"), screen = byId("rows");

/** @type {Frame | undefined} The latest. */
export let frame;
/** @type {number[]} How many rows each line of the scrollback was made from. */
let heights = [];
/** @type {Row[]} Rows that have scrolled away, of a line that ends on the screen. */
let begun = [];
/** @type {string[]} What each line of the screen was last painted from. */
let painted = [];
/** @type {string[]} Rows that Clear hides until they change. */
let cleared = [];
let following = true, lastTop = 0;

/**
 * Gives whole lines, and the rows left over.
 * @param {Row[]} rows
 * @returns {[Row[][], Row[]]}
 */
function gather(rows) {
    /** @type {Row[][]} */
    const lines = [[]];
    for (const row of rows)
        if (lines[lines.length - 1].push(row) === LONGEST_LINE || !wraps(row)) lines.push([]);
    return [lines, lines.pop() ?? []];
}

/** @param {Frame} next */
function paintScrollback(next) {
    if (next.fresh) {
        scrollback.replaceChildren();
        heights = [];
        begun = [];
    }
    const [lines, rest] = gather([...begun, ...next.scrolled]);
    begun = rest;
    scrollback.append(...lines.map((rows) => paintLine(rows, false)));
    heights.push(...lines.map((rows) => rows.length));
    let held = heights.reduce((sum, height) => sum + height, begun.length), gone = 0;
    for (; held - heights[gone] >= next.kept; held -= heights[gone++]) scrollback.firstChild?.remove();
    heights.splice(0, gone);
    scrollback.hidden = next.fullScreen;
}

/**
 * Lines that have not changed are left alone, so that a selection in them lasts.
 * @param {Frame} next
 */
function paintScreen(next) {
    cleared = cleared.slice(next.scrolled.length);
    const rows = next.lines.map((row, at) => cleared[at] === JSON.stringify(row) ? [] : row);
    const [lines, rest] = gather(next.fullScreen ? rows : [...begun, ...rows]);
    if (rest.length) lines.push(rest);
    while (screen.childElementCount > lines.length) screen.lastChild?.remove();
    painted = lines.map((line, at) => {
        const source = JSON.stringify(line);
        if (at >= painted.length) screen.append(paintLine(line, true));
        else if (source !== painted[at]) screen.children[at].replaceWith(paintLine(line, true));
        return source;
    });
}

function keepUp() {
    // The room that is short of a row lies below the screen, or the scrollback would show above it.
    byId("screen").style.marginBottom = `${view.clientHeight % ROW_HEIGHT}px`;
    if (following) view.scrollTop = view.scrollHeight;
    lastTop = view.scrollTop;
}

/** Only scrolling up stops the view from following: a resize moves it too. */
function noteScroll() {
    if (view.scrollHeight - view.scrollTop - view.clientHeight < ROW_HEIGHT) following = true;
    else if (view.scrollTop < lastTop) following = false;
    lastTop = view.scrollTop;
}

/** @param {Frame} next */
export function paint(next) {
    noteScroll();
    paintScrollback(next);
    paintScreen(next);
    const { row, col } = next.cursor;
    const place = { left: `${col}ch`, bottom: `${(next.rows - 1 - row) * ROW_HEIGHT}px` };
    Object.assign(byId("cursor").style, place);
    Object.assign(byId("keyboard").style, place);
    byId("cursor").hidden = next.cursorHidden;
    byId("screen").style.width = `${next.cols}ch`;
    view.classList.toggle("full", next.fullScreen);
    frame = { ...next, fresh: false, scrolled: [] };
    keepUp();
}

export function follow() {
    following = true;
    keepUp();
}

/** Hides all that is above the cursor, in this tab alone. */
export function clear() {
    if (!frame) return;
    cleared = frame.lines.slice(0, frame.cursor.row).map((row) => JSON.stringify(row));
    paint({ ...frame, fresh: true });
}

/** @param {number} count @param {number} least @param {number} most */
const within = (count, least, most) => Math.max(least, Math.min(most, Math.floor(count)));
const columnWidth = () => byId("gauge").getBoundingClientRect().width / 100;

/** The size that would fill the window. */
export const room = () => ({
    cols: within((view.clientWidth - PADDING) / columnWidth(), 2, MOST_COLS),
    rows: within(view.clientHeight / ROW_HEIGHT, 2, MOST_ROWS),
});

/**
 * The screen's cell under a pointer, counted from 1.
 * @param {{clientX: number, clientY: number}} point
 */
export function cellAt({ clientX, clientY }) {
    const box = screen.getBoundingClientRect(), { cols = 1, rows = 1 } = frame ?? {};
    return {
        col: within((clientX - box.left) / columnWidth() + 1, 1, cols),
        row: within(rows + 1 - (box.bottom - clientY) / ROW_HEIGHT, 1, rows),
    };
}

view.onscroll = noteScroll;
new ResizeObserver(keepUp).observe(view);
