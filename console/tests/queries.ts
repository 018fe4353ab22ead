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
  await ui.editor.pressSequentially(" = wrong");
  assert.equal(await ui.page.locator(".cm-lintRange-error").innerText(), "wrong");
  await ui.page.reload();
  assert.equal(await ui.editor.innerText(), "SELECT * FROM hr.staff WHERE department = wrong");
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
