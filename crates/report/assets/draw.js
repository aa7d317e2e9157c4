// Redraws the chart's SVG in place, with the shapes of src/chart/marks.rs.

import { timeTicks, valueScale } from "./axes.js";
import { extents, highest, sums } from "./history.js";

/**
 * @typedef {{forecast: boolean, policies: import("./history.js").Policy[]}} Shown
 */

const HEIGHT = 1000;
const SMALLEST_BAR = 0.2;

/** @param {ParentNode} parent @param {string} selector */
export function part(parent, selector) {
  const found = parent.querySelector(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return /** @type {HTMLElement} */ (found);
}

/** @param {import("./history.js").Track} track @param {number} top */
function ribbon({ low, high }, top) {
  /** @param {number} value */
  const y = (value) => Math.round(HEIGHT * (1 - Math.min(value / top, 1.1)));
  let [path, back] = ["", ""];
  for (let column = 0; column <= high.length; column++) {
    if (column < high.length && !Number.isNaN(high[column])) {
      path += `${back ? "V" : `M${column} `}${y(high[column])}h1`;
      back = `V${y(low[column])}h-1${back}`;
    } else if (back) {
      path += `${back}Z`;
      back = "";
    }
  }
  return path;
}

/** @param {Float64Array} high @param {number} top */
function area(high, top) {
  return ribbon({ low: new Float64Array(high.length), high }, top);
}

/** @param {string} name @param {Record<string, string>} attributes @param {(Node | string)[]} children */
function shape(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

/** @param {Element} figure @param {import("./axes.js").Tick[]} across @param {import("./axes.js").Tick[]} up */
function drawAxes(figure, across, up) {
  const rows = up.map(({ at, label }) => {
    const y = `${100 * (1 - at)}%`;
    return shape("g", {}, shape("line", { x2: "100%", y1: y, y2: y }), shape("text", { x: "-8", y, dy: "4" }, label));
  });
  const columns = across.map(({ at, label }) => {
    const x = `${100 * at}%`;
    const text = shape("text", { x, y: "100%", dy: "18" }, label);
    return shape("g", {}, shape("line", { x1: x, x2: x, y2: "100%" }), text);
  });
  part(figure, ".y-axis").replaceChildren(...rows);
  part(figure, ".x-axis").replaceChildren(...columns);
  part(figure, ".x-axis").classList.toggle("crowded", across.length > 4);
}

/**
 * @param {Element} figure @param {import("./history.js").Replay} replay
 * @param {import("./history.js").Columns} columns @param {Shown} shown
 */
export function draw(figure, replay, columns, shown) {
  /** @param {string} selector @param {string} path */
  const trace = (selector, path) => part(figure, selector).setAttribute("d", path);
  const demand = extents(replay.demand, columns);
  const capacities = shown.policies.map((policy) => extents(policy.capacity, columns));
  const losses = shown.policies.map((policy) => sums(policy.unserved, columns));
  const largestLoss = Math.max(...losses.map(highest));
  const { top, ticks } = valueScale(Math.max(...[demand, ...capacities].map((track) => highest(track.high))));

  const [from, to] = [columns.from, columns.to].map((index) => replay.start + index * replay.step);
  drawAxes(figure, timeTicks(replay.offsets, from, to, 8), ticks);
  for (const canvas of figure.querySelectorAll(".marks")) {
    canvas.setAttribute("viewBox", `0 0 ${(columns.to - columns.from) / columns.stride} ${HEIGHT}`);
  }
  trace("path.gap", area(demand.high.map((rate) => (Number.isNaN(rate) ? 1 : NaN)), 1));
  trace("path.demand", area(demand.high, top));
  if (shown.forecast) trace("path.forecast", ribbon(extents(replay.forecast, columns), top));
  shown.policies.forEach(({ id }, index) => {
    const bars = losses[index].map((lost) => (lost > 0 ? Math.max(SMALLEST_BAR, lost / largestLoss) : NaN));
    trace(`path.${id}`, ribbon(capacities[index], top));
    trace(`.lane.${id} path`, area(bars, 1));
  });
}
