// Runs the binary named on the command line, and opens what it writes in Chromium.

import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

function refuse(message) {
  console.error(message);
  process.exit(2);
}

// npm changes folder before it runs a script, and leaves the caller's in INIT_CWD.
const binary = resolve(process.env.INIT_CWD ?? ".", process.argv[2] ?? refuse("give the path of the foresail binary"));
if (!existsSync(binary)) refuse(`there is no ${binary}; build it with cargo build`);

const folder = mkdtempSync(join(tmpdir(), "foresail-report-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => folders.map((at) => join(at, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  return chromium.launch({ executablePath: executablePath ?? refuse("put chromium on PATH, or its path in CHROMIUM") });
}

export function scratch(name) {
  return join(folder, name);
}

/** The page and the JSON of a command. */
export function reported(name, ...args) {
  const path = scratch(`${name}.html`);
  const json = execFileSync(binary, [...args, "--json", "--report", path], { stdio: "pipe", maxBuffer: 1 << 26 });
  return { path, json: JSON.parse(json) };
}

/** With no `csv`, of the built-in service. */
export function backtest(name, csv, ...flags) {
  const input = scratch(`${name}.csv`);
  if (csv) writeFileSync(input, csv);
  return reported(name, "backtest", ...(csv ? [input] : []), ...flags);
}

/** Of a scan's JSON, so that no cluster is needed. */
export function scan(name, result) {
  const path = scratch(`${name}.html`);
  const args = ["scan", "--merge", "-", "--json", "--report", path];
  return { path, json: JSON.parse(execFileSync(binary, args, { stdio: "pipe", input: JSON.stringify(result) }).toString()) };
}

/** Of a WorkloadProfile with this `spec`. */
export function profile(name, spec) {
  const [input, path] = [scratch("profile.json"), scratch("profile.html")];
  writeFileSync(input, JSON.stringify({ apiVersion: "foresail.dev/v1alpha1", kind: "WorkloadProfile", metadata: { name }, spec }));
  const json = JSON.parse(execFileSync(binary, ["profile", input, "--json", "--report", path], { stdio: "pipe", encoding: "utf8" }));
  return { path, json };
}

/** `problems` collects every console message, script error, dialog and request besides the page's own. */
export async function open(browser, report, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const [url, problems] = [pathToFileURL(report.path).href, []];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => request.url() === url || problems.push(`request for ${request.url()}`));
  page.on("dialog", (dialog) => problems.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  await page.goto(url);
  return { page, problems };
}
