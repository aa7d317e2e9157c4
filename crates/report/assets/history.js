// Unpacks what src/service/packed.rs wrote, and thins it to what is in view.

/**
 * Values are NaN where unknown.
 * @typedef {{low: Float64Array, high: Float64Array}} Track
 * @typedef {{id: string, label: string, capacity: Track, pods: Track, unserved: Float64Array}} Policy
 * @typedef {{start: number, step: number, length: number, offsets: [number, number][], unit: string}} Frame
 * @typedef {Frame & {demand: Track, forecast: Track, policies: Policy[]}} Replay
 * @typedef {{low: string | null, high: string}} PackedTrack
 * @typedef {{id: string, label: string, capacity: PackedTrack, pods: PackedTrack, unserved: string}} PackedPolicy
 * @typedef {Frame & {demand: PackedTrack, forecast: PackedTrack, policies: PackedPolicy[]}} PackedReplay
 * @typedef {{from: number, to: number, stride: number}} Columns
 */

const LOWEST_POWER = -15;

/** @param {number} code */
function valueOfCode(code) {
  if (code < 2) return code === 0 ? NaN : 0;
  const mantissa = 1000 + ((code - 2) % 9000);
  const power = Math.floor((code - 2) / 9000) + LOWEST_POWER;
  // Dividing keeps whole numbers whole, which multiplying by 0.01 does not.
  return power < 0 ? mantissa / 10 ** -power : mantissa * 10 ** power;
}

/** @param {string} text @param {number} length */
function unpack(text, length) {
  const bytes = atob(text);
  const values = new Float64Array(length);
  let position = 0;
  const readNumber = () => {
    for (let number = 0, shift = 0; ; shift += 7) {
      const byte = bytes.charCodeAt(position++);
      number |= (byte & 0x7f) << shift;
      if (!(byte & 0x80)) return number;
    }
  };
  for (let index = 0, code = 0; position < bytes.length; ) {
    const head = readNumber();
    const zigzag = head >>> 1;
    const run = head & 1 ? readNumber() : 1;
    code += (zigzag >>> 1) ^ -(zigzag & 1);
    values.fill(valueOfCode(code), index, index + run);
    index += run;
  }
  return values;
}

/** @param {string} json @returns {Replay} */
export function readReplay(json) {
  /** @type {PackedReplay} */
  const packed = JSON.parse(json);
  /** @param {PackedTrack} sides @returns {Track} */
  const track = (sides) => {
    const high = unpack(sides.high, packed.length);
    return { high, low: sides.low === null ? high : unpack(sides.low, packed.length) };
  };
  const policies = packed.policies.map((policy) => ({
    ...policy,
    capacity: track(policy.capacity),
    pods: track(policy.pods),
    unserved: unpack(policy.unserved, packed.length),
  }));
  return { ...packed, demand: track(packed.demand), forecast: track(packed.forecast), policies };
}

/**
 * Joins the known values of each column.
 * @param {Float64Array} values @param {Columns} columns @param {(a: number, b: number) => number} join
 */
function joinColumns(values, { from, to, stride }, join) {
  const joined = new Float64Array(Math.ceil((to - from) / stride)).fill(NaN);
  for (let index = from; index < to; index++) {
    const column = Math.floor((index - from) / stride);
    const value = values[index];
    if (!Number.isNaN(value)) joined[column] = Number.isNaN(joined[column]) ? value : join(joined[column], value);
  }
  return joined;
}

/** @param {Track} track @param {Columns} columns @returns {Track} */
export function extents(track, columns) {
  return { low: joinColumns(track.low, columns, Math.min), high: joinColumns(track.high, columns, Math.max) };
}

/** @param {Float64Array} values @param {Columns} columns */
export function sums(values, columns) {
  return joinColumns(values, columns, (a, b) => a + b);
}

/** @param {Float64Array} values */
export function highest(values) {
  return values.reduce((most, value) => (value > most ? value : most), 0);
}
