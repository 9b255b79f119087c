import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";

import { Draft } from "./draft";

test("keeps the last text", async () => {
  const draft = new Draft();
  const first = draft.save("one");
  await sleep(20);
  await draft.save("two");
  await first;
  expect(draft.text).toBe("two");
});
