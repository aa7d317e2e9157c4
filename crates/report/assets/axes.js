// Grid lines by the rules of src/chart/axes.rs, and times by the service's clock, never the browser's.

/**
 * @typedef {{at: number, label: string}} Tick
 * @typedef {[number, number][]} Offsets When the zone's offset changes, and to what.
 */

const HOUR = 3600;
const DAY = 24 * HOUR;
const WEEK = 7 * DAY;
const MONTH = 31 * DAY;
const A_MONDAY = 4 * DAY;
const TIME_STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 7, 14].map((days) => days * DAY),
  ...[1, 3, 6, 12].map((months) => months * MONTH),
];

/** @param {Offsets} offsets @param {number} time */
function offsetAt(offsets, time) {
  return (offsets.findLast(([since]) => since <= time) ?? offsets[0])[1];
}

/** @param {number} wall Seconds on the local clock. */
function clockFace(wall) {
  const date = new Date(wall * 1000);
  const [weekday, , month, year, time] = date.toUTCString().replace(",", "").split(" ");
  return { weekday, day: date.getUTCDate(), month, monthIndex: date.getUTCMonth(), year, time };
}

/** @param {Offsets} offsets @param {number} from @param {number} to */
export function spellPeriod(offsets, from, to) {
  const digits = to - from < 10 * 60 ? 8 : 5;
  const [first, last] = [from, to].map((time) => {
    const face = clockFace(time + offsetAt(offsets, time));
    return { date: `${face.weekday} ${face.day} ${face.month} ${face.year}`, time: face.time.slice(0, digits) };
  });
  return `${first.date} ${first.time} to ${first.date === last.date ? "" : `${last.date} `}${last.time}`;
}

/** @param {number} wall @param {number} step */
function timeLabel(wall, step) {
  const { weekday, day, month, year, time } = clockFace(wall);
  if (step >= MONTH) return `${month} ${year}`;
  if (step >= WEEK) return `${day} ${month}`;
  return wall % DAY === 0 ? `${weekday} ${day}` : time.slice(0, 5);
}

/** @param {Offsets} offsets @param {number} from @param {number} to @param {number} most @returns {Tick[]} */
export function timeTicks(offsets, from, to, most) {
  const step = TIME_STEPS.find((step) => step * most >= to - from) ?? 12 * MONTH;
  const stride = step >= MONTH ? DAY : step;
  const first = Math.floor((from + offsetAt(offsets, from) - A_MONDAY) / stride) * stride + A_MONDAY;
  const ticks = [];
  for (let wall = first; wall <= first + (to - from) + HOUR + 2 * stride; wall += stride) {
    const time = wall - offsetAt(offsets, wall - offsetAt(offsets, wall));
    const { day, monthIndex } = clockFace(wall);
    const round = step < MONTH || (day === 1 && monthIndex % (step / MONTH) === 0);
    if (round && time + offsetAt(offsets, time) === wall && time >= from && time < to) {
      ticks.push({ at: (time - from) / (to - from), label: timeLabel(wall, step) });
    }
  }
  return ticks;
}

/** @param {number} value */
function compact(value) {
  const thousands = Math.max(0, Math.min(4, Math.floor(Math.log10(value) / 3)));
  const rounded = Number((value / 1000 ** thousands).toPrecision(4));
  return rounded > 0 && rounded < 1e-3 ? rounded.toExponential() : rounded + ["", "k", "M", "G", "T"][thousands];
}

/** From zero to a round number above `high`. @param {number} high @returns {{top: number, ticks: Tick[]}} */
export function valueScale(high) {
  const rough = high > 0 ? high / 6 : 1;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * ([1, 2, 5].find((multiple) => multiple * decade >= rough) ?? 10);
  const steps = Math.floor(high / step) + 1;
  const ticks = Array.from({ length: steps + 1 }, (_, index) => ({ at: index / steps, label: compact(index * step) }));
  return { top: steps * step, ticks };
}
