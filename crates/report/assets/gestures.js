// Mouse, touch and keys. Positions are shares of the chart's width.

import { part } from "./draw.js";

/**
 * @typedef {import("./view.js").View} Viewport
 * @typedef {{at: number | null, point: (at: number | null) => void, step: (columns: number) => void}} Reader
 */

const SHORTEST_DRAG_PIXELS = 6;

/** @param {HTMLElement} surface @param {MouseEvent} event */
function shareAt(surface, event) {
  const { left, width } = surface.getBoundingClientRect();
  return Math.max(0, Math.min(1, (event.clientX - left) / width));
}

/** A drag chooses a stretch. @param {HTMLElement} surface @param {Viewport} view @param {Reader} reader */
export function followMouse(surface, view, reader) {
  const selection = part(surface, ".selection");
  /** @type {number | null} */
  let anchor = null;
  const release = () => {
    anchor = null;
    selection.hidden = true;
  };
  surface.addEventListener("pointerdown", (event) => {
    if (event.pointerType === "touch" || event.button !== 0) return;
    anchor = shareAt(surface, event);
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    if (event.pointerType === "touch") return;
    const at = shareAt(surface, event);
    reader.point(anchor === null ? at : null);
    if (anchor === null) return;
    selection.hidden = false;
    selection.style.left = `${100 * Math.min(anchor, at)}%`;
    selection.style.width = `${100 * Math.abs(anchor - at)}%`;
  });
  surface.addEventListener("pointerup", (event) => {
    if (anchor === null) return;
    const at = shareAt(surface, event);
    const [left, width] = [Math.min(anchor, at), Math.abs(anchor - at)];
    if (width * surface.clientWidth >= SHORTEST_DRAG_PIXELS) view.show(view.from + left * view.span, width * view.span);
    release();
  });
  surface.addEventListener("pointercancel", release);
  surface.addEventListener("pointerleave", (event) => event.pointerType === "touch" || reader.point(null));
  surface.addEventListener("dblclick", () => view.showAll());
}

/** A plain turn of the wheel is left to scroll the page. @param {HTMLElement} surface @param {Viewport} view */
export function followWheel(surface, view) {
  /** @param {WheelEvent} event */
  const turn = (event) => {
    if (event.ctrlKey || event.metaKey) {
      view.zoom(Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 100), shareAt(surface, event));
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      view.move((event.deltaX || event.deltaY) / surface.clientWidth);
    } else {
      return;
    }
    event.preventDefault();
  };
  surface.addEventListener("wheel", turn, { passive: false });
}

/** One finger reads and moves, and two zoom. @param {HTMLElement} surface @param {Viewport} view @param {Reader} reader */
export function followTouch(surface, view, reader) {
  /** @type {Map<number, number>} */
  const fingers = new Map();
  surface.addEventListener("pointerdown", (event) => {
    if (event.pointerType !== "touch") return;
    fingers.set(event.pointerId, shareAt(surface, event));
    reader.point(shareAt(surface, event));
  });
  surface.addEventListener("pointermove", (event) => {
    const before = fingers.get(event.pointerId);
    if (before === undefined) return;
    const at = shareAt(surface, event);
    const other = [...fingers].find(([id]) => id !== event.pointerId)?.[1];
    fingers.set(event.pointerId, at);
    if (other === undefined) {
      view.move(before - at);
      reader.point(at);
    } else if (Math.min(Math.abs(at - other), Math.abs(before - other)) * surface.clientWidth >= SHORTEST_DRAG_PIXELS) {
      view.zoom(Math.abs(at - other) / Math.abs(before - other), other);
    }
  });
  surface.addEventListener("pointerup", (event) => fingers.delete(event.pointerId));
  surface.addEventListener("pointercancel", (event) => fingers.delete(event.pointerId));
}

/** @param {HTMLElement} surface @param {Viewport} view @param {Reader} reader */
export function followKeys(surface, view, reader) {
  surface.addEventListener("keydown", (event) => {
    /** @param {number} direction */
    const sideways = (direction) => (event.shiftKey ? view.move(direction / 2) : reader.step(direction));
    /** @param {number} factor */
    const zoom = (factor) => view.zoom(factor, reader.at ?? 0.5);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      "+": () => zoom(2),
      "=": () => zoom(2),
      "-": () => zoom(0.5),
      0: () => view.showAll(),
      ArrowLeft: () => sideways(-1),
      ArrowRight: () => sideways(1),
      Escape: () => reader.point(null),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  surface.addEventListener("blur", () => reader.point(null));
}
