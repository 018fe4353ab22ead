import assert from "node:assert/strict";
import { employees, scenario } from "./harness";

scenario("the editor completes names, marks errors, and survives a reload", async (ui) => {
  await ui.load("hr", "staff.csv", await employees());
  await ui.click("New query");
  async function complete(typed: string, option: string) {
    await ui.editor.pressSequentially(typed);
    await ui.page.getByRole("option", { name: option }).first().click();
  }
  await complete("SELECT * FROM sta", "hr.staff");
  await complete(" WHERE dep", "department");
  await complete(" = initc", "INITCAP");
  await ui.editor.pressSequentially("(wrong)");
  assert.equal(await ui.page.locator(".cm-lintRange-error").innerText(), "wrong");
  await ui.page.reload();
  assert.equal(
    await ui.editor.innerText(),
    "SELECT * FROM hr.staff WHERE department = INITCAP(wrong)",
  );
});

scenario("the grid reaches the last of many rows and columns by keyboard", async (ui) => {
  const columns = Array.from({ length: 40 }, (_, at) => at);
  const line = (row: number) => columns.map((column) => row * 100 + column).join(",");
  const lines = Array.from({ length: 3000 }, (_, row) => line(row));
  await ui.load("d", "wide.csv", [columns.map((at) => `c${at}`).join(","), ...lines].join("\n"));
  await ui.page.getByRole("grid").focus();
  await ui.page.keyboard.press("Control+End");
  await ui.page.keyboard.press("End");
  await ui.page.getByRole("gridcell", { name: "299939", selected: true }).waitFor();
  assert((await ui.page.getByRole("gridcell").count()) < 500);
});

scenario("a script shows each statement's outcome, and its view appears by itself", async (ui) => {
  await ui.query(`CREATE SCHEMA d;
    CREATE TABLE d.t AS SELECT n FROM UNNEST([1, 2, 3]) AS n;
    DELETE FROM d.t WHERE n > 1;
    CREATE VIEW d.v AS SELECT [n, 7] AS list FROM d.t;
    SELECT * FROM d.v`);
  assert.deepEqual(await ui.rows(), [['["1","7"]']]);
  await ui.field("Statement").selectOption({ index: 2 });
  await ui.sees("It affected 2 rows");
  await ui.click("v", "link");
  await ui.click("Details", "tab");
  await ui.sees("SELECT [n, 7] AS list FROM d.t");
});

scenario("a running query is cancelled", async (ui) => {
  await ui.click("New query");
  await ui.editor.fill(`WITH t AS (SELECT n FROM UNNEST(GENERATE_ARRAY(1, 100000)) AS n)
    SELECT COUNT(*) FROM t AS a, t AS b, t AS c WHERE MOD(a.n + b.n, 7) = c.n`);
  await ui.click("Run");
  await ui.sees("Running for");
  await ui.click("Cancel");
  await ui.sees("The query was cancelled");
});
