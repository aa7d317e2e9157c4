// The page about a simulated cluster.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

import { assertAccessible, assertFits } from "./page.js";
import { reported, scratch } from "./support.js";

const NAME = `<img src=x onerror=alert(1)>&amp;${"W".repeat(60)}`;
/** The cluster is idle for its first half, and the last workload's target is out of reach. */
const SCENARIO = `version: 1
kind: Cluster
duration: 40m
servers: [{name: a, count: 4, cores: 16, memoryGib: 64}]
workloads:
  - {kind: throughput, count: 12, after: 20m}
  - {kind: best-effort, count: 8, after: 20m}
  - {kind: throughput, after: 20m, ambition: [3, 3]}
`;

let made;

function report() {
  const input = scratch(`${NAME}.yaml`);
  writeFileSync(input, SCENARIO);
  return (made ??= reported("cluster", "simulate", input));
}

export function clusterTests(check) {
  check("the cluster page fits every width and keeps a name as text", report, {}, async (page) => {
    await assertFits(page);
    assert.equal(await page.locator("h1").textContent(), NAME);
    assert.equal(await page.locator("img, script").count(), 0);
    assert.doesNotMatch(await page.locator("main").innerText(), /\b(NaN|inf|Infinity|undefined)\b/);
  });

  for (const [colorScheme, width] of [["light", 1280], ["dark", 390]]) {
    const options = { colorScheme, viewport: { width, height: 900 } };
    check(`the cluster page is accessible in ${colorScheme} at ${width} px`, report, options, assertAccessible);
  }

  check("each heat map is shaded where its servers were busy", report, {}, async (page, { json }) => {
    const shades = await page.locator("svg.heat").evaluateAll((maps) =>
      maps.map((map) => {
        const [paths, { width, height }] = [[...map.querySelectorAll("path")], map.viewBox.baseVal];
        const shade = (x, y) => paths.find((path) => path.isPointInFill(new DOMPoint(x + 0.5, y + 0.5)));
        const opacity = (path) => (path ? Number(getComputedStyle(path).fillOpacity) : 0);
        return Array.from({ length: height }, (_, y) => Array.from({ length: width }, (_, x) => opacity(shade(x, y))));
      }),
    );
    assert.deepEqual(shades, json.runs.map((run) => run.heat.map((row) => row.map((busy) => Math.round(10 * busy) / 10))));
    assert.ok(shades.every((map) => map.every((row) => row[0] === 0) && map.some((row) => row.at(-1) > 0)));
  });

  check("the cluster page shows who missed a target, and why", report, {}, async (page, { json }) => {
    assert.equal(await page.locator("#targets path.capacity:visible").count(), json.runs.length);
    const missed = json.runs.at(-1).workloads.filter((it) => it.kind !== "best-effort" && it.attained < 0.95);
    assert.equal(await page.locator("#short tbody tr").count(), missed.length);
    assert.match(await page.locator("#short tbody tr").first().innerText(), /no size or count/);
  });
}
