// node browser/run.js PATH/TO/foresail

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { clusterTests } from "./cluster.js";
import { pageTests } from "./page.js";
import { profileTests } from "./profile.js";
import { launch, open } from "./support.js";
import { zoomTests } from "./zoom.js";

const browser = await launch();
after(() => browser.close());

/** A test of one open page, which also fails on any console message or request. */
function check(name, report, options, body) {
  test(name, async () => {
    const { page, problems } = await open(browser, report(), options);
    try {
      await body(page, report());
      assert.deepEqual(problems, []);
    } finally {
      await page.close();
    }
  });
}

clusterTests(check);
pageTests(check);
profileTests(check);
zoomTests(check);
