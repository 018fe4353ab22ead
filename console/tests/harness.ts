// A server on a free port and a fresh data folder, and a page of Chromium on its console.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { type Browser, chromium, type Page } from "playwright-core";
import { Console } from "./console";

/** Playwright adds these to its own, which also keep Chromium off the network. */
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

const LAPTOP = { viewport: { width: 1366, height: 768 }, locale: "en-US", timezoneId: "UTC" };

let browser: Promise<Browser> | undefined;
after(async () => (await browser)?.close());

function launch(): Promise<Browser> {
  const onPath = process.env.PATH?.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath?.find(existsSync);
  assert(executablePath, "Install Chromium, or name it in CHROMIUM.");
  return chromium.launch({ executablePath, args: FLAGS });
}

async function serve(folder: string, callers?: object[]) {
  const args = ["serve", "--port=0", `--data_dir=${join(folder, "data")}`];
  if (callers) {
    await writeFile(join(folder, "callers.json"), JSON.stringify(callers));
    args.push(`--credentials=${join(folder, "callers.json")}`);
  }
  const program = process.env.LOADBAY ?? "../target/debug/loadbay";
  const server = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
  await once(server, "spawn");
  for await (const line of createInterface(server.stdout)) {
    return { server, origin: line.slice(line.lastIndexOf(" ") + 1) };
  }
  throw new Error("The server did not start.");
}

/** Collects what no test may cause: exceptions, breaches of the policy, and calls to other hosts. */
function watch(page: Page, origin: string): string[] {
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("dialog", (dialog) => faults.push(`A dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url().includes(origin) || faults.push(request.url()));
  page.on("console", (message) => {
    if (/Content Security Policy|Trusted/.test(message.text())) faults.push(message.text());
  });
  return faults;
}

/** A test that starts on the console's first page. With `callers`, credentials are on. */
export function scenario(name: string, steps: (ui: Console) => Promise<void>, callers?: object[]) {
  test(name, async (context) => {
    const folder = await mkdtemp(join(tmpdir(), "loadbay-console-"));
    const { server, origin } = await serve(folder, callers);
    context.after(async () => {
      if (server.kill("SIGKILL")) await once(server, "exit");
      await rm(folder, { recursive: true });
    });
    browser ??= launch();
    const page = await (await browser).newPage(LAPTOP);
    const faults = watch(page, origin);
    try {
      await page.goto(origin);
      await steps(new Console(page, origin));
      assert.deepEqual(faults, []);
    } catch (error) {
      context.diagnostic([...faults, await page.locator("body").innerText()].join("\n"));
      throw error;
    } finally {
      await page.close();
    }
  });
}

export const employees = () => readFile("../examples/employees.csv", "utf8");
