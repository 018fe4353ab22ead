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
  await ui.unfold("Advanced options");
  await ui.fill({
    Name: "<b>Nightly</b>",
    "Repeat frequency": "every now and then",
    Start: "2100-01-01T00:00",
  });
  await ui.sees('Invalid schedule "every now and then"');
  await ui.click("Save");
  await ui.page.getByRole("dialog").getByRole("alert").waitFor();
  await ui.fill({ "Repeat frequency": "every day 03:00", "Time zone": "Asia/Tokyo" });
  await ui.sees("Next runs: Sat, Jan 2, 2100, 03:00 GMT+9");
  await ui.click("Save");
  await ui.sees("It has not run yet");
  await ui.click("Run now");
  await ui.sees(/Succeeded.*3 rows/);

  await ui.page.reload();
  await ui.click("Edit");
  await ui.fill({ "Repeat frequency": "every monday 09:00" });
  await ui.click("Save");
  await ui.sees(/Next runs\s*Mon, Jan 4, 2100, 09:00 GMT\+9/);
  await ui.click("Pause");
  await ui.sees("Paused");
  await ui.query("SELECT COUNT(*) FROM hr.staff");
  assert.deepEqual(await ui.rows(), [["6"]]);

  for (const name of ["Schedules", "<b>Nightly</b>"]) await ui.click(name, "link");
  await ui.click("Delete");
  await ui.click("Delete");
  await ui.sees("Nothing is scheduled");
});

scenario("a query that reads its run time is tried, then scheduled into a table", async (ui) => {
  await ui.query("CREATE SCHEMA d");
  await ui.query("SELECT @run_date = DATE(@run_time) AS agree");
  assert.deepEqual(await ui.rows(), [["true"]]);
  await ui.click("Schedule");
  await ui.fill({ Name: "Dates", "Destination dataset": "d", "Destination table": "log" });
  await ui.click("Save");
  await ui.click("Run now");
  await ui.sees(/Succeeded.*1 row/);
  await ui.click("d.log", "link");
  await ui.click("Preview", "tab");
  assert.deepEqual(await ui.rows(), [["true"]]);
});

scenario("a failing transfer is mended, and then loads each file once", async (ui) => {
  await ui.putObject("feeds", "staff-1.csv", `${await employees()}4,Edsger\n`);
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
  await ui.sees("The last run failed");
  await ui.click("Edit");
  await ui.unfold("Advanced options");
  await ui.fill({ "Jagged rows": true, "Null marker": "NA" });
  await ui.click("Save");
  await ui.sees(/Jagged rows\s*Yes/);
  await ui.click("Edit");
  await ui.fill({ Name: "People" });
  await ui.click("Save");
  await ui.sees("People");
  await ui.sees(/Jagged rows\s*Yes\s*Null marker\s*"NA"/);
  await ui.click("Run now");
  await ui.sees("4 rows from 1 file");
  await ui.click("Run now");
  await ui.sees("No new files");
});
