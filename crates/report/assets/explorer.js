// Brings the chart of the whole history to life.

import { spellPeriod } from "./axes.js";
import { draw, part } from "./draw.js";
import { followKeys, followMouse, followTouch, followWheel } from "./gestures.js";
import { readReplay } from "./history.js";
import { describeColumn } from "./readout.js";
import { View } from "./view.js";

const PIXELS_A_COLUMN = 2;
const READOUT_MARGIN_PIXELS = 12;

class Explorer {
  /** @param {HTMLElement} figure */
  constructor(figure) {
    this.figure = figure;
    this.surface = part(figure, ".surface");
    this.replay = readReplay(figure.dataset.history ?? "");
    this.view = new View(this.replay.length, () => this.redraw());
    /** Where the read-out is, as a share of the width. @type {number | null} */
    this.at = null;
  }

  columns() {
    return this.view.columns(Math.max(100, this.surface.clientWidth / PIXELS_A_COLUMN));
  }

  /** @returns {import("./draw.js").Shown} */
  shown() {
    /** @param {string} id */
    const ticked = (id) => this.figure.querySelector(`[value="${id}"]:checked`) !== null;
    return { forecast: ticked("forecast"), policies: this.replay.policies.filter(({ id }) => ticked(id)) };
  }

  redraw() {
    const { start, step, offsets } = this.replay;
    const columns = this.columns();
    draw(this.figure, this.replay, columns, this.shown());
    part(this.figure, ".period").textContent = spellPeriod(offsets, start + columns.from * step, start + columns.to * step);
    this.point(this.at);
  }

  /** @param {number | null} at */
  point(at) {
    const [cursor, readout] = [part(this.figure, ".cursor"), part(this.figure, ".readout")];
    this.at = at;
    cursor.hidden = at === null;
    if (at === null) return readout.replaceChildren();
    const { from, to, stride } = this.columns();
    const first = from + stride * Math.floor(Math.min(at * (to - from), to - from - 1) / stride);
    const column = { from: first, to: Math.min(first + stride, to), stride };
    readout.replaceChildren(...describeColumn(this.replay, column, this.shown()));
    const x = (((column.from + column.to) / 2 - from) / (to - from)) * this.surface.clientWidth;
    const beside = at < 0.5 ? x + READOUT_MARGIN_PIXELS : x - READOUT_MARGIN_PIXELS - readout.offsetWidth;
    cursor.style.left = `${x}px`;
    readout.style.left = `${Math.max(0, Math.min(beside, this.surface.clientWidth - readout.offsetWidth))}px`;
  }

  /** Moves the read-out, or at an edge the view. @param {number} columns */
  step(columns) {
    const { from, to, stride } = this.columns();
    const distance = (columns * stride) / (to - from);
    const at = this.at === null ? 0.5 + distance / 2 : this.at + distance;
    if (at >= 0 && at <= 1) this.point(at);
    else this.view.move(distance);
  }
}

/** @param {Explorer} explorer */
function followButtons({ figure, surface, replay, view }) {
  const actions = {
    earlier: () => view.move(-0.5),
    later: () => view.move(0.5),
    in: () => view.zoom(2, 0.5),
    out: () => view.zoom(0.5, 0.5),
    all: () => view.showAll(),
  };
  for (const [name, action] of Object.entries(actions)) {
    part(figure, `[data-action="${name}"]`).addEventListener("click", action);
  }
  for (const button of document.querySelectorAll("[data-from]")) {
    const [from, to] = ["from", "to"].map((end) => (Number(button.getAttribute(`data-${end}`)) - replay.start) / replay.step);
    button.addEventListener("click", () => {
      view.show(from, to - from);
      figure.scrollIntoView({ block: "center" });
      surface.focus({ preventScroll: true });
    });
  }
}

function start() {
  const explorer = new Explorer(part(document, ".explorer"));
  const { figure, surface, view } = explorer;
  for (const control of document.querySelectorAll(".scripted")) control.removeAttribute("hidden");
  for (const follow of [followMouse, followTouch, followKeys]) follow(surface, view, explorer);
  followWheel(surface, view);
  followButtons(explorer);
  figure.addEventListener("change", () => explorer.redraw());
  explorer.redraw();
  window.addEventListener("resize", () => explorer.redraw());
}

start();
