// Turns the rows of a screen record into elements.
import { element } from "./dom.js";

/**
 * @typedef {[text: string, foreground: number, background: number, flags: number]} Run
 * @typedef {Run[]} Row
 * @typedef {number[]} Rgb
 */

const BOLD = 1, ITALIC = 2, UNDERLINE = 4, REVERSE = 8, STRIKE = 16, WIDE = 32, WRAPS = 64;
const INK = 0xd8dee6, PAPER = 0x12161c, LEAST_CONTRAST = 4.5;
const PALETTE = [
    0x1c2128, 0xf4716b, 0x57c878, 0xe0b84f, 0x5ea4f7, 0xc78cf2, 0x4cc5ce, 0xc3cbd5,
    0x7d8996, 0xff9691, 0x7fe39b, 0xf2d478, 0x8cc1ff, 0xdcb0ff, 0x7ae0e6, 0xffffff,
];
/** A character that may come from another font, and so be of another width, with its marks. */
const FOREIGN = /([^][\p{Mn}\p{Me}\p{Cf}]+|[^\0-\u052f])/u;
/** Blocks and prompts' arrows are shapes, whose colour must match their neighbours'. */
const SHAPES = /^[ \u2580-\u259f\ue0b0-\ue0bf]*$/;

/** @param {number} code @param {number} fallback @returns {Rgb} */
function rgb(code, fallback) {
    if (code >= 232 && code < 256) return Array(3).fill(code * 10 - 2312);
    if (code >= 16 && code < 232)
        return [36, 6, 1].map((step) => Math.floor((code - 16) / step) % 6)
            .map((level) => level && level * 40 + 55);
    const packed = code < 0 ? fallback : PALETTE[code] ?? code;
    return [16, 8, 0].map((shift) => packed >> shift & 255);
}

/**
 * As WCAG reckons it, with the 0.05 that its ratios add.
 * @param {Rgb} colour
 */
function luminance(colour) {
    const [red, green, blue] = colour.map((level) => ((level / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
}

/**
 * Moves ink towards black or white until it can be read.
 * @param {Rgb} ink @param {Rgb} paper
 */
function readable(ink, paper) {
    const ground = luminance(paper), goal = ground > 0.23 ? 0 : 255;
    for (let part = 0; part < 1; part += 0.1) {
        const mixed = ink.map((level) => Math.round(level + (goal - level) * part));
        const ratio = luminance(mixed) / ground;
        if (Math.max(ratio, 1 / ratio) >= LEAST_CONTRAST) return mixed;
    }
    return [goal, goal, goal];
}

/** @param {Run} run */
function styleOf([text, foreground, background, flags]) {
    const colours = [rgb(foreground, INK), rgb(background, PAPER)];
    const [ink, paper] = flags & REVERSE ? colours.reverse() : colours;
    return {
        color: `rgb(${SHAPES.test(text) ? ink : readable(ink, paper)})`,
        backgroundColor: background >= 0 || flags & REVERSE ? `rgb(${paper})` : "",
        fontWeight: flags & BOLD ? "bold" : "",
        fontStyle: flags & ITALIC ? "italic" : "",
        textDecoration: `${flags & UNDERLINE ? "underline" : ""} ${flags & STRIKE ? "line-through" : ""}`,
    };
}

/** @param {string} text @param {string} width */
const boxed = (text, width) => Object.assign(element("span", [text]), { className: width });

/** @param {Run} run @returns {(string | Node)[]} */
function paintRun(run) {
    const [text, foreground, background, flags] = run;
    const parts = flags & WIDE ? [boxed(text, "wide")]
        : text.split(FOREIGN).map((part, at) => at % 2 ? boxed(part, "narrow") : part).filter(Boolean);
    if (foreground < 0 && background < 0 && !(flags & ~(WIDE | WRAPS))) return parts;
    const span = element("span", parts);
    Object.assign(span.style, styleOf(run));
    return [span];
}

/**
 * Whether its line goes on in the next row.
 * @param {Row} row
 */
export const wraps = (row) => Boolean((row.at(-1)?.[3] ?? 0) & WRAPS);

/**
 * One element for the rows of a line, so that it is found and copied whole.
 * @param {Row[]} rows
 * @param {boolean} fixed each row stays a row; otherwise the browser wraps the line
 */
export function paintLine(rows, fixed) {
    const painted = rows.map((row) => row.flatMap(paintRun));
    const parts = fixed && rows.length > 1
        ? painted.map((row) => Object.assign(element("span", row), { className: "row" }))
        : painted.flat();
    return element("div", parts.length ? parts : [element("br")]);
}
