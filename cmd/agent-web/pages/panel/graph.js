/// <reference path="common.js" />
// Draws a directed graph in layers, from top to bottom. The browser lays the boxes out, and the
// arrows follow where they land.

/** @typedef {{id?: string, label?: string, kind?: string, detail?: string}} LessonNode */
/** @typedef {{from?: string, to?: string, label?: string}} LessonEdge */
/** @typedef {{box: HTMLElement, layer: number, above: Spot[], order: number}} Spot */

/** @param {string} tag @param {Record<string, string | number>} attributes @param {...(string | Node)} children */
function drawn(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/**
 * Puts each spot below all that lead to it. In a cycle, the one that was listed first goes on top.
 * @param {Spot[]} spots @param {{from: Spot, to: Spot}[]} links
 */
function assignLayers(spots, links) {
  const unplaced = new Set(spots);
  /** @type {Map<Spot, Spot[]>} */
  const sources = new Map(spots.map(spot => [spot, []]));
  for (const { from, to } of links) if (from !== to) sources.get(to)?.push(from);
  while (unplaced.size) {
    const waiting = [...unplaced];
    const spot = waiting.find(each => !sources.get(each)?.some(from => unplaced.has(from))) ?? waiting[0];
    for (const from of sources.get(spot) ?? [])
      if (!unplaced.has(from)) spot.layer = Math.max(spot.layer, from.layer + 1);
    unplaced.delete(spot);
  }
}

/**
 * The spots that an arrow touches, downwards. It gets a passage in each layer that it crosses, and
 * one that points up or at its own box is thereby kept apart from the others.
 * @param {Spot} from @param {Spot} to @param {Spot[]} spots gains the passages
 */
function route(from, to, spots) {
  const [top, bottom] = from.layer < to.layer ? [from, to] : [to, from];
  const way = [top];
  for (let layer = top.layer + 1; layer < bottom.layer; layer++)
    way.push({ box: make("div", { className: "passage" }), layer, above: [], order: 0 });
  spots.push(...way.slice(1));
  way.push(bottom);
  way.slice(1).forEach((spot, index) => spot.above.push(way[index]));
  return way;
}

/**
 * Rows of boxes, each placed near those above it so that few arrows cross.
 * @param {Spot[]} spots
 */
function arrange(spots) {
  /** @type {Spot[][]} */
  const layers = [];
  for (const spot of spots) (layers[spot.layer] ??= []).push(spot);
  return layers.map(layer => {
    for (const spot of layer)
      spot.order = spot.above.reduce((sum, up) => sum + up.order, 0) / (spot.above.length || 1);
    layer.sort((a, b) => a.order - b.order).forEach((spot, index) => {
      spot.order = index - (layer.length - 1) / 2;
    });
    return make("div", { className: "layer" }, ...layer.map(spot => spot.box));
  });
}

/** @param {Spot[]} way @param {boolean} upward @param {string} label */
function arrow(way, upward, label) {
  const boxes = way.map(({ box }) => ({
    x: box.offsetLeft + box.offsetWidth * (upward ? 0.85 : 0.5), width: box.offsetWidth,
    top: box.offsetTop, bottom: box.offsetTop + box.offsetHeight,
  }));
  /**
   * An arrow leaves or meets a box on the side where its other end is.
   * @type {(a: typeof boxes[0], b: typeof boxes[0]) => number}
   */
  const lean = (a, b) => a.x + (upward ? 0 : Math.max(-a.width / 4, Math.min(a.width / 4, (b.x - a.x) / 4)));
  let d = "", x = 0, y = 0;
  boxes.slice(1).forEach((lower, index) => {
    const upper = boxes[index];
    const x1 = lean(upper, lower), x2 = lean(lower, upper), middle = (upper.bottom + lower.top) / 2;
    if (way[index].layer === way[index + 1].layer) {
      d = `M${x1} ${upper.bottom} C${x1 + 25} ${upper.bottom + 35} ${x2 - 45} ${lower.bottom + 35} ${x2 - 20} ${lower.bottom}`;
      [x, y] = [(x1 + x2) / 2, upper.bottom + 40];
      return;
    }
    d += `${d ? "L" : "M"}${x1} ${upper.bottom} C${x1} ${middle} ${x2} ${middle} ${x2} ${lower.top}`;
    if (index === 0) [x, y] = [(x1 + x2) / 2, middle + (upward ? 14 : 0)];
  });
  return [drawn("path", { d, [upward ? "marker-start" : "marker-end"]: "url(#head)" }),
    drawn("text", { x, y }, label.length > 24 ? `${label.slice(0, 23)}…` : label)];
}

/** @param {LessonNode} node */
function nodeBox({ id, label, kind, detail }) {
  const box = make("div", { className: "card node" }, make("small", { className: "kind" }, kind),
    make("b", {}, label ?? id), make("small", {}, detail));
  if (kind === "current" || kind === "next") box.classList.add(kind);
  return box;
}

/**
 * An edge's end that is not a node becomes one.
 * @param {LessonNode[]} nodes @param {LessonEdge[]} edges
 */
function graph(nodes, edges) {
  /** @type {Spot[]} */
  const spots = [];
  /** @type {Map<string | undefined, Spot>} */
  const named = new Map();
  /** @param {LessonNode} node */
  const add = node => {
    const spot = { box: nodeBox(node), layer: 0, above: [], order: 0 };
    spots.push(spot);
    named.set(node.id ?? node.label, spot);
    return spot;
  };
  nodes.forEach(add);
  const links = edges.filter(edge => edge.from && edge.to).map(({ from, to, label = "" }) => ({
    from: named.get(from) ?? add({ id: from }), to: named.get(to) ?? add({ id: to }), label,
  }));
  assignLayers(spots, links);
  const ways = links.map(({ from, to }) => route(from, to, spots));
  const picture = drawn("svg", { "aria-hidden": "true" });
  const head = drawn("marker", {
    id: "head", viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 6, markerHeight: 6, orient: "auto-start-reverse",
  }, drawn("path", { d: "M0 0L10 5L0 10z" }));
  const area = make("div", { className: "graph" }, picture, ...arrange(spots));
  new ResizeObserver(() => {
    const arrows = links.map(({ from, to, label }, index) => arrow(ways[index], from.layer >= to.layer, label));
    picture.replaceChildren(head, ...arrows.map(([line]) => line), ...arrows.map(([, words]) => words));
  }).observe(area);
  return make("div", { className: "scroller" }, area);
}
