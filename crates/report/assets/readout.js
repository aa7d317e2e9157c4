// The figures of the column under the pointer.

import { spellPeriod } from "./axes.js";
import { extents, sums } from "./history.js";

const FIGURES = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

/** @param {string} name @param {string} className @param {(Node | string)[]} children */
function element(name, className, ...children) {
  const made = document.createElement(name);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {import("./history.js").Replay} replay @param {import("./history.js").Columns} column Just one.
 * @param {import("./draw.js").Shown} shown
 */
export function describeColumn(replay, column, shown) {
  /** @param {import("./history.js").Track} track @param {string} unit @param {string} unknown */
  const range = (track, unit, unknown = "no data") => {
    const { low, high } = extents(track, column);
    if (Number.isNaN(high[0])) return unknown;
    const ends = [...new Set([low[0], high[0]])].map(FIGURES.format).join("–");
    return `${ends} ${ends === "1" && unit === "pods" ? "pod" : unit}`;
  };
  /** @param {string} id @param {string} label @param {(Node | string)[]} figures */
  const row = (id, label, ...figures) => [
    element("dt", "", element("span", `swatch ${id}`), label),
    element("dd", "", ...figures),
  ];
  const rows = row("demand", "Demand", range(replay.demand, replay.unit));
  if (shown.forecast) rows.push(...row("forecast", "Forecast", range(replay.forecast, replay.unit, "none")));
  for (const { id, label, capacity, pods, unserved } of shown.policies) {
    const [lost] = sums(unserved, column);
    const loss = lost > 0 ? [", ", element("b", "worse", `${FIGURES.format(lost)} unserved`)] : [];
    rows.push(...row(id, label, `${range(capacity, replay.unit)}, ${range(pods, "pods")}`, ...loss));
  }
  const [from, to] = [column.from, column.to].map((index) => replay.start + index * replay.step);
  return [element("b", "", spellPeriod(replay.offsets, from, to)), element("dl", "", ...rows)];
}
