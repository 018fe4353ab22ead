import assert from "node:assert/strict";
import { scenario } from "./harness";

const MARKUP = "<img src=x onerror=alert(1)><b id=injected>";

scenario("markup in names and cells stays text", async (ui) => {
  async function showsItAsText() {
    await ui.sees(MARKUP);
    assert.equal(await ui.page.locator("#injected, img[src=x]").count(), 0);
  }
  const content = `${MARKUP} name,n\n${MARKUP},1\n${MARKUP}\n`;
  await ui.putObject("box", `${MARKUP}/${MARKUP}.csv`, content);
  for (const name of ["Cloud Storage", "box", `${MARKUP}/`]) await ui.click(name, "link");
  await showsItAsText();
  await ui.click(`${MARKUP}.csv`, "link");
  await ui.page.reload();
  assert.equal((await ui.rows())[0]?.[0], MARKUP);
  await ui.click("Check");
  await ui.sees("too few fields");
  await showsItAsText();

  await ui.click("Repair and load it here");
  await ui.fill({ Dataset: "d", Table: "t" });
  await ui.unfold("Advanced options");
  await ui.fill({
    "Header rows to skip": "1",
    "Repair broken rows": false,
    "Number of errors allowed": "1",
  });
  await ui.click("Create table");
  await ui.sees("Loaded 1 row, and skipped 1 bad row");
  assert.deepEqual(await ui.rows(), [[MARKUP, "1"]]);
  await ui.click("Schema", "tab");
  await showsItAsText();
  await ui.click("Go to job", "link");
  await ui.sees("Line 3");
  await showsItAsText();

  await ui.query(`SELECT '${MARKUP}' AS label, 1 AS n`);
  assert.deepEqual(await ui.rows(), [[MARKUP, "1"]]);
  await ui.click("Chart", "tab");
  await ui.page.getByRole("img", { name: "n by label" }).waitFor();
  await ui.click("History", "tab");
  await showsItAsText();
});

scenario("NULL, empty text and zero differ, and a CSV download runs no formula", async (ui) => {
  await ui.load("d", "t.csv", 'note,n\n=1+1,-5\n"",0\n,3\nNULL,1\n" @x;=2",2\n');
  assert.deepEqual(await ui.rows(), [
    ["=1+1", "-5"],
    ["<empty>", "0"],
    ["<NULL>", "3"],
    ["NULL", "1"],
    [" @x;=2", "2"],
  ]);
  await ui.query("SELECT * FROM d.t ORDER BY n");
  assert.equal(
    await ui.download("Download CSV"),
    `"note","n"\n"'=1+1",-5\n"",0\n"NULL",1\n"' @x;'=2",2\n,3\n`,
  );
  assert.match(await ui.download("Download JSONL"), /^{"note":"=1\+1","n":"-5"}\n/);
  await ui.query("SELECT 'list:\\n- milk\\n+SUM(A1)' AS note");
  assert.equal(await ui.download("Download CSV"), `"note"\n"list:\n- milk\n'+SUM(A1)"\n`);
});

const TOKEN = "a-token-for-this-test";
const ROLES = ["bigquery.jobUser", "bigquery.dataEditor"];

scenario(
  "a server with credentials asks for a token, and keeps to its roles",
  async (ui) => {
    await ui.fill({ "Access token": "not-the-right-token" });
    await ui.click("Sign in");
    await ui.sees("This token is not known");
    await ui.fill({ "Access token": TOKEN });
    await ui.page.keyboard.press("Enter");
    await ui.load("d", "t.csv", "n\n7\n");
    await ui.page.reload();
    assert.deepEqual(await ui.rows(), [["7"]]);
    await ui.click("Cloud Storage", "link");
    await ui.sees("ada does not have roles/storage.objectViewer");
    await ui.click("Sign out ada");
    await ui.field("Access token").waitFor();
  },
  [{ name: "ada", roles: ROLES, token: TOKEN }],
);
