// The page about what a pod can serve.

import assert from "node:assert/strict";

import { MARKUP_NAME } from "./fixtures.js";
import { assertAccessible, assertFits } from "./page.js";
import { profile } from "./support.js";

const MIB = 1 << 20;
const at = "2024-01-01T00:00:00Z";

function sweep(pods) {
  const capacity = 125 * pods + 209;
  const step = (share, latencySeconds, verdict) => ({ offered: share * capacity, answered: capacity, latencySeconds, errors: 0, verdict });
  return { pods, capacity, steps: [step(0.5, 0.01, "Within"), step(1, 0.08, "Within"), step(1.2, 30, "Slow")] };
}

const sample = (load) => ({ at, load, cpuCores: 0.002 * load, memoryBytes: (100 + 4 * load) * MIB, latencySeconds: 0.02 });
const spec = {
  loadTests: [{ at, bound: { latencySeconds: 0.1 }, sweeps: [1, 2, 3].map(sweep) }],
  usage: {
    pod: { cpuCores: 1, memoryLimitBytes: 1000 * MIB },
    cpu: { idle: 0, perLoad: 0.002, explained: 1 },
    memory: { idle: 100 * MIB, perLoad: 4 * MIB, explained: 1 },
    highestLoad: 150,
    samples: [50, 100, 150].map(sample),
  },
};

let made;
const report = () => (made ??= profile(MARKUP_NAME, spec));

export function profileTests(check) {
  for (const [colorScheme, width] of [["light", 1280], ["dark", 390]]) {
    const options = { colorScheme, viewport: { width, height: 900 } };
    check(`the profile is accessible in ${colorScheme} at ${width} px`, report, options, assertAccessible);
  }

  check("the profile fits every width, and its name stays text", report, {}, async (page) => {
    await assertFits(page);
    assert.equal(await page.locator("h1").textContent(), MARKUP_NAME);
    assert.equal(await page.locator("img, script").count(), 0);
  });

  check("the memory line meets its threshold at the capacity, and no point is outside its plot", report, {}, async (page, { json }) => {
    assert.deepEqual([json.capacity_rps, json.limited_by], [200, "Memory"]);
    const end = (line) => page.locator(line).evaluate((own) => [own.getAttribute("x2"), own.getAttribute("y2")]);
    assert.deepEqual(await end("#memory .fit.engine.guess line"), await end("#memory .fit.broken line"));
    const places = await page.locator("circle").evaluateAll((all) => all.flatMap((own) => ["cx", "cy"].map((name) => own.getAttribute(name))));
    assert.equal(places.length, 2 * 21);
    assert.ok(places.map(parseFloat).every((place) => place >= 0 && place <= 100), String(places));
  });
}
