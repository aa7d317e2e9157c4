// Remakes docs/report.png from the built-in service.

import { fileURLToPath } from "node:url";

import { backtest, launch, open } from "./support.js";

const path = fileURLToPath(new URL("../../../docs/report.png", import.meta.url));
const report = backtest("synthetic", null);
const browser = await launch();
const { page } = await open(browser, report, { viewport: { width: 1120, height: 900 } });
const last = await page.locator("#day").boundingBox();
await page.screenshot({ path, fullPage: true, clip: { x: 0, y: 0, width: 1120, height: last.y + last.height + 24 } });
await browser.close();
console.log(`wrote ${path}`);
