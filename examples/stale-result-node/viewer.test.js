import assert from "node:assert";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { Viewer } from "./viewer.js";

test("shows the file that was chosen last", async (context) => {
  const folder = mkdtempSync(`${tmpdir()}/viewer-`);
  context.after(() => rmSync(folder, { recursive: true }));
  for (const name of ["old", "new"]) writeFileSync(`${folder}/${name}`, name);

  const viewer = new Viewer();
  const first = viewer.choose(`${folder}/old`);
  const second = viewer.choose(`${folder}/new`);
  await Promise.all([first, second]);
  assert.equal(viewer.shown, "new", "the viewer went back");
});
