// What holds for the page as a whole.

import assert from "node:assert/strict";
import { statSync } from "node:fs";

import axe from "axe-core";

import { MARKUP_NAME, NAMES, fixture } from "./fixtures.js";

export async function assertFits(page) {
  for (const width of [320, 390, 720, 1280]) {
    await page.setViewportSize({ width, height: 900 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
  }
}

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  // Without `preload`, axe does not try to fetch style sheets.
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
  assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)}`), []);
}

export function pageTests(check) {
  const of = (name) => () => fixture(name);

  for (const name of NAMES) {
    check(`the ${name} report fits every width and shows no broken number`, of(name), {}, async (page) => {
      await assertFits(page);
      assert.doesNotMatch(await page.locator("main").innerText(), /\b(NaN|inf|Infinity|undefined)\b/);
    });
  }

  for (const name of ["synthetic", "fleet", "scan"]) {
    for (const [colorScheme, width] of [["light", 1280], ["dark", 390]]) {
      const options = { colorScheme, viewport: { width, height: 900 } };
      check(`the ${name} report is accessible in ${colorScheme} at ${width} px`, of(name), options, assertAccessible);
    }
  }

  check("with no script it has the verdict, the figures and every chart", of("synthetic"), { javaScriptEnabled: false }, async (page, { json, path }) => {
    assert.equal(await page.locator(".headline").innerText(), json.verdict.headline);
    const hours = json.policies.slice(0, 5).map((policy) => Math.round(policy.pod_minutes / 60).toLocaleString("en-US"));
    assert.deepEqual(await page.locator("#policies tbody td:nth-of-type(2)").allInnerTexts(), hours);
    for (const mark of ["#day path.engine", "#history path.forecast", "#tradeoff g.sweep", "#incidents path.short", "#leaders path.shares"]) {
      assert.ok(await page.locator(mark).first().isVisible(), mark);
    }
    assert.equal(await page.locator("button:visible").count(), 0);
    assert.ok(statSync(path).size < 2e6);
  });

  check("in print it is dark on white, without its controls", of("synthetic"), { colorScheme: "dark" }, async (page) => {
    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.notEqual(await paper(), "rgb(255, 255, 255)");
    await page.emulateMedia({ media: "print" });
    assert.equal(await paper(), "rgb(255, 255, 255)");
    assert.equal(await page.locator("button:visible").count(), 0);
  });

  check("a name that looks like markup stays text", of("markup"), {}, async (page) => {
    assert.equal(await page.locator("h1").textContent(), `${MARKUP_NAME} in markup.csv`);
    assert.ok((await page.title()).startsWith(MARKUP_NAME));
    assert.match(await page.locator("#policies").innerText(), /\d <img>/);
    assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 1]);
  });

  check("a scan is ranked, and a row's link opens that workload's manifests as text", of("scan"), {}, async (page) => {
    assert.deepEqual(await page.locator("tbody bdi").allTextContents(), ["shop/web", `shop/${MARKUP_NAME}`, "shop/gone"]);
    assert.match(await page.locator(".headline").innerText(), /saves \$1,200 a month, and adds \$12\.00/);
    const manifest = page.locator("#w2 pre");
    assert.ok(!(await manifest.isVisible()));
    await page.locator("tbody a").nth(1).click();
    await manifest.waitFor({ state: "visible" });
    assert.ok((await manifest.innerText()).includes(JSON.stringify(MARKUP_NAME)));
    assert.match(await page.locator("#gitops").innerText(), /RespectIgnoreDifferences/);
    assert.equal(await page.locator("img, script").count(), 0);
    await assertFits(page);
  });

  check("a fleet is in the order of its ranking, with names as text", of("fleet"), {}, async (page, { json }) => {
    const names = await page.locator("tbody bdi").allTextContents();
    assert.deepEqual(names, json.services.map((service) => service.name));
    assert.ok(names.includes(MARKUP_NAME));
    assert.equal(await page.locator("img, script").count(), 0);
  });
}
