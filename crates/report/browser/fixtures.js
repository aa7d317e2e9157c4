// The reports under test, each made once and only when it is asked for.

import { backtest, scan, scratch } from "./support.js";

/** Three days before Berlin's clocks go forward, at 01:00 UTC on 31 March. */
const START = Date.UTC(2024, 2, 28) / 1000;
export const SPIKE = { minute: 2000, rate: 9000 };
export const GAP = { from: 2880, to: 3240 };
export const MARKUP_NAME = `</title></script></svg><img src=x onerror=alert(1)>"'&amp;<!--${"W".repeat(90)}`;

const stamp = (minute) => new Date((START + 60 * minute) * 1000).toISOString();
const wave = (minute) => Math.round(500 - 300 * Math.cos((2 * Math.PI * minute) / 1440));

/** `rate` gives requests a second, or null for a gap. */
function history(minutes, rate, step = 1) {
  const rows = Array.from({ length: minutes / step }, (_, index) => [index * step, rate(index * step)]);
  const known = rows.filter(([, rate]) => rate !== null);
  return `timestamp,requests\n${known.map(([minute, rate]) => `${stamp(minute)},${60 * step * rate}\n`).join("")}`;
}

function services(names) {
  const quoted = names.map((name) => `"${name.replaceAll('"', '""')}"`);
  const row = (minute) => [stamp(minute), ...names.map((_, index) => 60 * index * wave(minute))].join(",");
  return `timestamp,${quoted.join(",")}\n${Array.from({ length: 3 * 1440 }, (_, minute) => row(minute)).join("\n")}\n`;
}

function eventful(minute) {
  if (minute >= GAP.from && minute < GAP.to) return null;
  return minute === SPIKE.minute ? SPIKE.rate : wave(minute);
}

const CHEAP = ["--models", "cheap"];
const BERLIN = ["--time-zone", "Europe/Berlin", "--pod-capacity", "50"];
const RECIPES = {
  synthetic: () => [null, ...CHEAP],
  eventful: () => [history(4 * 1440, eventful), ...CHEAP, ...BERLIN, "--timeline", scratch("timeline.csv")],
  long: () => [history(40 * 1440, (minute) => (minute === 30000 ? SPIKE.rate : wave(minute)), 5), "--policy", "p-hpa"],
  brief: () => [history(2, wave), ...CHEAP],
  idle: () => [history(3 * 1440, () => 0), ...CHEAP],
  fleet: () => [services(["idle", MARKUP_NAME, "web"])],
  markup: () => [services(["idle", MARKUP_NAME]), ...CHEAP, "--service", MARKUP_NAME, "--pod-price", "0.04 <img>"],
};

const sizing = (today, advised) => ({ today: { request: today }, advised: { request: advised }, cap_too_low: false });

function finding(name, advice, saved) {
  const told = { namespace: "shop", name, kind: "Deployment", hpa: "web" + saved, advice, money_saved: saved, reason: name };
  if (advice === "failed") return { ...told, notes: [], manifests: {} };
  const hpa = (target) => `CPU ${target}%, 2 to 30 pods, down after 5 min`;
  return {
    ...told,
    shortfall: { today: 0.02, advised: 0.001, avoided_cpu_seconds: 19000 },
    scaling: {
      money_today: 5000, money_saved: saved, predictability: 0.93, history_seconds: 1209600, cpu_seconds: 1e6, pods_seen: 40,
      startup_seconds: 45, pod_cores: 1, hpa_today: hpa(60), hpa_advised: hpa(80), policies: [],
    },
    requests: {
      money_saved: 0,
      containers: [{ name: "app", cpu: sizing(1, 0.25), memory: sizing(2 ** 30, 2 ** 29) }],
      hpa_targets: [{ resource: "cpu", before: 60, after: 80 }],
    },
    notes: [name],
    manifests: { "hpa.yaml": `metadata: {annotations: {note: ${JSON.stringify(name)}}}` },
  };
}

const scanOf = (workloads) => ({
  prometheus: MARKUP_NAME,
  end: stamp(0),
  settings: {
    history_seconds: 1209600, shortfall_cost: 100, models: "cheap", time_zone: "UTC", holidays: [],
    prices: { core_hour: 0.032, gib_hour: 0.004, currency: "$" },
  },
  shards: [],
  warnings: [MARKUP_NAME],
  workloads,
});
const SCANS = {
  scan: scanOf([finding("gone", "failed", 0), finding(MARKUP_NAME, "retune-hpa", -12), finding("web", "use-foresail", 1200)]),
  "empty-scan": scanOf([]),
};

export const NAMES = [...Object.keys(RECIPES), ...Object.keys(SCANS)];
const made = new Map();

export function fixture(name) {
  if (!made.has(name)) made.set(name, name in SCANS ? scan(name, SCANS[name]) : backtest(name, ...RECIPES[name]()));
  return made.get(name);
}
