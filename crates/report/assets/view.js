// The part of the history that is in view, in steps of the packed data.

const FEWEST_STEPS = 12;

export class View {
  /** @param {number} length @param {() => void} onChange */
  constructor(length, onChange) {
    this.length = length;
    this.onChange = onChange;
    // Fractions are kept, so that many small gestures add up.
    this.from = 0;
    this.span = length;
  }

  /** @param {number} from @param {number} span */
  show(from, span) {
    this.span = this.allowed(span);
    this.from = Math.max(0, Math.min(from - (this.span - span) / 2, this.length - this.span));
    this.onChange();
  }

  showAll() {
    this.show(0, this.length);
  }

  /** @param {number} factor Above one is closer. @param {number} at The share of the width that stays put. */
  zoom(factor, at) {
    const span = this.allowed(this.span / factor);
    this.show(this.from + at * (this.span - span), span);
  }

  /** @param {number} widths */
  move(widths) {
    this.show(this.from + widths * this.span, this.span);
  }

  /** @param {number} span */
  allowed(span) {
    return Math.min(this.length, Math.max(FEWEST_STEPS, span));
  }

  /** @param {number} most @returns {import("./history.js").Columns} */
  columns(most) {
    const from = Math.round(this.from);
    const to = Math.min(this.length, from + Math.round(this.span));
    return { from, to, stride: Math.ceil((to - from) / most) };
  }
}
