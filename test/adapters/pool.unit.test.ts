import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { LoginPool } from "../../adapters/pool.js";

function numberedLogins() {
  const ended: number[] = [];
  let opened = 0;
  const pool = new LoginPool({ open: async () => ({ number: ++opened }), end: ({ number }) => ended.push(number) });
  /** Gives what finishes the login's last step. */
  function giveBack(login) {
    let finish = () => {};
    pool.releaseAfter(login, new Promise<void>((resolve) => (finish = resolve)));
    return finish;
  }
  return { pool, ended, giveBack };
}

test("one request waits for each login that is on its way back, and only the next gets a new one", async () => {
  const { pool, giveBack } = numberedLogins();
  const finish = giveBack(await pool.take());
  const [waiting, next] = [pool.take(), pool.take()];
  expect(await next).toEqual({ number: 2 });
  finish();
  expect(await waiting).toEqual({ number: 1 });
  await pool.close();
});

test("a login that was opened ahead goes before one that is on its way back", async () => {
  const { pool, giveBack } = numberedLogins();
  const first = await pool.take();
  pool.openAhead(2);
  await nextTurn();
  const finish = giveBack(first);
  expect(await pool.take()).toEqual({ number: 2 });
  finish();
  await pool.close();
});

test("no login is ended before its last step, and shrinking leaves one", async () => {
  const { pool, ended, giveBack } = numberedLogins();
  const finishes = (await Promise.all([pool.take(), pool.take(), pool.take()])).map(giveBack);
  pool.shrink();
  await nextTurn();
  expect(ended).toEqual([]);
  for (const finish of finishes) finish();
  await nextTurn();
  expect(ended).toHaveLength(2);

  const finish = giveBack(await pool.take());
  const closing = pool.close();
  await nextTurn();
  expect(ended).toHaveLength(2);
  finish();
  await closing;
  expect(ended.sort()).toEqual([1, 2, 3]);
});
