import assert from "node:assert/strict";
import { employees, scenario } from "./harness";

scenario("a query is scheduled, run, edited, paused and deleted", async (ui) => {
  await ui.load("hr", "staff.csv", await employees());
  await ui.putObject("feeds", "staff.csv", await employees());
  await ui.click("New query");
  await ui.editor.fill(
    "LOAD DATA INTO hr.staff FROM FILES (format = 'CSV', skip_leading_rows = 1, uris = ['gs://feeds/staff.csv'])",
  );
  await ui.click("Schedule");
  await ui.fill({
    Name: "<b>Nightly</b>",
    "Repeat frequency": "every now and then",
    Start: "2100-01-01T00:00",
  });
  await ui.click("Save");
  await ui.page.getByRole("dialog").getByRole("alert").waitFor();
  await ui.fill({ "Repeat frequency": "every day 03:00" });
  await ui.sees(/Next runs: .*2100/);
  await ui.click("Save");
  await ui.sees("It has not run yet");
  await ui.click("Run now");
  await ui.sees(/Succeeded.*3 rows/);

  await ui.page.reload();
  await ui.click("Edit");
  await ui.fill({ "Repeat frequency": "every monday 09:00" });
  await ui.click("Save");
  await ui.sees(/Repeats\s*every monday 09:00/);
  await ui.click("Pause");
  await ui.sees("Paused");
  await ui.query("SELECT COUNT(*) FROM hr.staff");
  assert.deepEqual(await ui.rows(), [["6"]]);

  for (const name of ["Schedules", "<b>Nightly</b>"]) await ui.click(name, "link");
  await ui.click("Delete");
  await ui.click("Delete");
  await ui.sees("Nothing is scheduled");
});

scenario("a transfer loads each file of a bucket once", async (ui) => {
  await ui.putObject("feeds", "staff-1.csv", await employees());
  await ui.click("Schedules", "link");
  await ui.click("Create transfer");
  await ui.fill({
    Name: "Staff",
    Files: "feeds/staff-*.csv",
    "Destination dataset": "hr",
    "Destination table": "staff",
    "Repeat frequency": "on demand",
  });
  await ui.click("Save");
  await ui.sees("It has not run yet");
  await ui.click("Run now");
  await ui.sees("3 rows from 1 file");
  await ui.click("Run now");
  await ui.sees("No new files");
});
