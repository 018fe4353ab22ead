// Not a test: prints how long large things take, and the longest that the page was busy meanwhile.

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Console } from "./console";
import { scenario } from "./harness";

const upTo = (length: number) => Array.from({ length }, (_, at) => at);

async function timed(ui: Console, name: string, steps: () => Promise<unknown>) {
  const tasks = await ui.page.evaluateHandle(() => {
    const durations = [0];
    new PerformanceObserver((list) => {
      durations.push(...list.getEntries().map((task) => task.duration));
    }).observe({ type: "longtask" });
    return durations;
  });
  const start = performance.now();
  await steps();
  const seconds = ((performance.now() - start) / 1000).toFixed(2);
  const longest = Math.max(...(await tasks.jsonValue()));
  console.log(`${name}: ${seconds} s; longest pause ${longest || "under 50"} ms`);
}

/** By role, Playwright's own search of a large page would be the longest task on it. */
const shown = (ui: Console, css: string, hasText: string | RegExp) =>
  ui.page.locator(css, { hasText }).first();

scenario("upload", async (ui) => {
  const folder = await mkdtemp(join(tmpdir(), "loadbay-upload-"));
  const path = join(folder, "large.csv");
  const megabyte = upTo(50_000)
    .map((row) => `${1e6 + row},2024-01-31,\n`)
    .join("");
  await writeFile(
    path,
    upTo(1000).map(() => megabyte),
  );
  try {
    await ui.putObject("box", "small.csv", "n\n1\n");
    for (const name of ["Cloud Storage", "box"]) await ui.click(name, "link");
    await timed(ui, "1 GB into a bucket", async () => {
      await ui.page.locator("input[type=file]").setInputFiles(path);
      await ui.sees("Uploaded 1 GB");
    });
    await ui.click("Studio", "link");
    await timed(ui, "1 GB previewed", async () => {
      await ui.page.locator("input[type=file]").setInputFiles(path);
      await ui.sees("The first 100 rows");
    });
    await ui.fill({ Dataset: "d" });
    await timed(ui, "1 GB uploaded, loaded and shown", async () => {
      await ui.click("Create table");
      await ui.sees("No NULLs");
    });
  } finally {
    await rm(folder, { recursive: true });
  }
});

scenario("tables", async (ui) => {
  await ui.post(
    "/projects/local/datasets",
    JSON.stringify({ datasetReference: { datasetId: "d" } }),
  );
  const schema = { fields: upTo(10).map((at) => ({ name: `c${at}`, type: "STRING" })) };
  await ui.click("Jobs", "link");
  for (const at of upTo(10_000)) {
    const table = { tableReference: { datasetId: "d", tableId: `t${at}` }, schema };
    await ui.post("/projects/local/datasets/d/tables", JSON.stringify(table));
  }
  await timed(ui, "10,000 tables listed", async () => {
    await ui.click("Studio", "link");
    await ui.sees("10,000");
  });
  await timed(ui, "10,000 tables searched", async () => {
    await ui.page.locator("input[type=search]").fill("t9876");
    await shown(ui, ".leaves a", "t9876").waitFor();
  });
  await ui.click("New query");
  await timed(ui, "10,000 tables completed", async () => {
    await ui.page.keyboard.type("FROM t987");
    await shown(ui, "li", "d.t9870").waitFor();
  });
});

scenario("columns", async (ui) => {
  const line = (row: number) =>
    upTo(1000)
      .map((at) => (row ? row * at : `c${at}`))
      .join(",");
  await ui.putObject("box", "wide.csv", upTo(5001).map(line).join("\n"));
  for (const name of ["Cloud Storage", "box"]) await ui.click(name, "link");
  await timed(ui, "1,000 columns previewed", async () => {
    await ui.click("Load into a table");
    await shown(ui, "footer", "The first 100 rows").waitFor();
  });
  await ui.page.locator("input[list]").first().fill("d");
  await timed(ui, "1,000 columns loaded and profiled", async () => {
    await ui.page.keyboard.press("Enter");
    await shown(ui, "small", "No NULLs").waitFor();
  });
  await timed(ui, "1,000 columns, to the last cell", () => jumpToEnd(ui, 5000));
});

scenario("rows", async (ui) => {
  await ui.load(
    "d",
    "t.csv",
    `n,word,half\n${upTo(1e6)
      .map((n) => `${n},w${n},${n / 2}`)
      .join("\n")}`,
  );
  await ui.click("New query");
  await ui.editor.fill("SELECT word, half, n FROM d.t ORDER BY n");
  await timed(ui, "1,000,000 rows sorted and shown", async () => {
    await ui.page.keyboard.press("Control+Enter");
    await shown(ui, "[role=gridcell]", "w0").waitFor();
  });
  await timed(ui, "1,000,000 rows, 20 jumps of the scroll bar", async () => {
    for (const step of upTo(20)) {
      const row = 47_000 * (step + 1);
      await ui.page.locator(".grid").evaluate((grid, share) => {
        grid.scrollTop = share * (grid.scrollHeight - grid.clientHeight);
      }, row / 1e6);
      await ui.page.waitForFunction(
        (text) => document.querySelector(".grid")?.textContent.includes(text),
        `w${row}`,
      );
    }
  });
  await timed(ui, "1,000,000 rows, to the last cell", () => jumpToEnd(ui, 1e6));
  await timed(ui, "1,000,000 rows downloaded", () => ui.download("Download CSV"));
});

async function jumpToEnd(ui: Console, rows: number) {
  await ui.page.locator(".grid").press("Control+End");
  await ui.page.keyboard.press("End");
  await shown(
    ui,
    `[aria-rowindex="${rows + 1}"] > :last-child[aria-selected=true]`,
    /\d/,
  ).waitFor();
}
