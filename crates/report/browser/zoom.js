// The chart of the whole history.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { GAP, SPIKE, fixture } from "./fixtures.js";
import { scratch } from "./support.js";

const MINUTES = 4 * 1440;
const WHOLE = "Thu 28 Mar 2024 01:00 to Mon 1 Apr 2024 02:00";
/** Far from the service's own zone and language, which must not matter. */
const ABROAD = { timezoneId: "Pacific/Honolulu", locale: "de-DE" };

const period = (page) => page.locator(".period").innerText();
const readout = (page) => page.locator(".readout").innerText();

/** Gives the point of the screen at a share of the chart's width. */
async function aim(page) {
  await page.locator(".surface").scrollIntoViewIfNeeded();
  const { x, y, width, height } = await page.locator(".surface").boundingBox();
  return (share) => ({ x: x + share * width, y: y + height / 2 });
}

async function hover(page, share) {
  const { x, y } = (await aim(page))(share);
  await page.mouse.move(x, y);
}

async function press(page, key, times = 1) {
  await page.locator(".surface").focus();
  for (let count = 0; count < times; count++) await page.keyboard.press(key);
}

export function zoomTests(check) {
  const eventful = () => fixture("eventful");

  check("a drag zooms, in the service's zone across a clock change, and a double click undoes it", eventful, ABROAD, async (page) => {
    assert.equal(await period(page), WHOLE);
    await hover(page, 0.74);
    await page.mouse.down();
    await hover(page, 0.8);
    await page.mouse.up();
    assert.match(await period(page), /^Sun 31 Mar 2024 00:0\d to 06:[45]\d$/);
    assert.deepEqual(await page.locator(".explorer .x-axis text").allTextContents(), ["01:00", "03:00", "04:00", "05:00", "06:00"]);
    await page.locator(".surface").dblclick();
    assert.equal(await period(page), WHOLE);
  });

  check("a spike of one minute and a gap survive the thinning", eventful, ABROAD, async (page) => {
    assert.equal(await page.locator(".explorer .y-axis text").last().textContent(), "10k");
    await hover(page, (SPIKE.minute + 0.5) / MINUTES);
    assert.match(await readout(page), /Demand\s+\d+–9,000 requests\/s/);
    await hover(page, (GAP.from + GAP.to) / 2 / MINUTES);
    assert.match(await readout(page), /Demand\s+no data/);
    assert.equal((await page.locator(".explorer path.demand").getAttribute("d")).match(/M/g).length, 2);
  });

  check("a spike survives in a history too long to keep whole", () => fixture("long"), {}, async (page) => {
    await hover(page, 30002 / (40 * 1440));
    assert.match(await readout(page), /Demand\s+\d+–9,000 requests\/s/);
  });

  check("the keys reach single ticks, which say what the timeline says", eventful, ABROAD, async (page) => {
    await press(page, "+", 12);
    await press(page, "Shift+ArrowLeft", 2);
    await press(page, "ArrowLeft");
    const text = await readout(page);
    assert.match(text, /^Sat 30 Mar 2024 00:56:45 to 00:57:00/);
    const row = readFileSync(scratch("timeline.csv"), "utf8").split("\n").find((row) => row.startsWith("2024-03-29T23:56:45Z"));
    const [, demand, , , , ready] = row.split(",");
    assert.match(text, new RegExp(`Demand\\s+${demand} requests/s`));
    assert.match(text, new RegExp(`Foresail\\s+${50 * ready} requests/s, ${ready} pods`));
    await press(page, "0");
    assert.equal(await period(page), WHOLE);
  });

  check("fourteen days zoom to single ticks too", () => fixture("synthetic"), {}, async (page) => {
    await press(page, "+", 14);
    await press(page, "ArrowRight");
    assert.match(await readout(page), /^Mon 8 Jan 2024 00:00:00 to 00:00:15/);
  });

  check("the wheel zooms only with Ctrl", eventful, {}, async (page) => {
    await hover(page, 0.5);
    const scrolled = await page.evaluate(() => scrollY);
    await page.mouse.wheel(0, -20);
    await page.waitForFunction((before) => scrollY < before, scrolled);
    assert.equal(await period(page), WHOLE);
    await page.keyboard.down("Control");
    await page.mouse.wheel(0, -100);
    await page.locator(".period", { hasText: /^Thu 28 Mar 2024 \d\d:\d\d to Sun 31/ }).waitFor();
  });

  check("two fingers zoom, and one moves and reads", eventful, { hasTouch: true, isMobile: true, viewport: { width: 390, height: 800 } }, async (page) => {
    const [at, session] = [await aim(page), await page.context().newCDPSession(page)];
    const gesture = async (...frames) => {
      for (const [index, shares] of frames.entries()) {
        await session.send("Input.dispatchTouchEvent", { type: index ? "touchMove" : "touchStart", touchPoints: shares.map(at) });
      }
      await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    };
    await gesture([0.4, 0.6], [0.25, 0.75], [0.1, 0.9]);
    assert.match(await period(page), /^Fri 29 Mar 2024 1[23]:\d\d to Sat 30 Mar 2024 1[23]:\d\d$/);
    await gesture([0.1], [0.5], [0.9]);
    assert.match(await period(page), /^Thu 28 Mar 2024 1[78]:\d\d to Fri 29/);
    assert.match(await readout(page), /Demand/);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  });

  check("buttons zoom and move, and an incident leads to its place", eventful, {}, async (page) => {
    await page.getByRole("button", { name: "Zoom in" }).click();
    await page.getByRole("button", { name: "Earlier" }).click();
    assert.equal(await period(page), "Thu 28 Mar 2024 01:00 to Sat 30 Mar 2024 01:00");
    await page.getByRole("button", { name: "Show in the history" }).first().click();
    assert.match(await period(page), /^Fri 29 Mar 2024 10:08 to 10:3\d$/);
  });

  for (const javaScriptEnabled of [true, false]) {
    check(`policies can be chosen with scripts ${javaScriptEnabled ? "on" : "off"}`, eventful, { javaScriptEnabled }, async (page) => {
      const drawn = () => Promise.all(["today", "oracle"].map((id) => page.locator(`.explorer path.${id}`).isVisible()));
      assert.deepEqual(await drawn(), [true, false]);
      await page.getByRole("checkbox", { name: "Oracle" }).check();
      await page.getByRole("checkbox", { name: "Your HPA" }).uncheck();
      assert.deepEqual(await drawn(), [false, true]);
    });
  }
}
