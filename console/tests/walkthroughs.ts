import assert from "node:assert/strict";
import type { Console } from "./console";
import { employees, scenario } from "./harness";

const SCHEMA = "employee_id:INTEGER,name:STRING,department:STRING,start_date:DATE";
const STAFF = [
  ["1", "Ada", "Engineering", "2020-01-15"],
  ["2", "Grace", "Research", "2019-06-01"],
  ["3", "Alan", "Engineering", "2021-03-22"],
];

async function describeLoad(ui: Console, table: string, schema: string, headerRows: string) {
  await ui.click("lab_ingest", "link");
  await ui.click("Create table");
  await ui.fill({ "Create table from": "Cloud Storage" });
  for (const step of ["Browse", "lab-files", "employees.csv"]) await ui.click(step);
  await ui.previewed();
  await ui.fill({ Table: table, "Edit as text": true, "Schema as text": schema });
  await ui.unfold("Advanced options");
  await ui.fill({ "Header rows to skip": headerRows });
}

scenario("employees go from a bucket into tables, with the two usual mistakes", async (ui) => {
  await ui.click("Cloud Storage", "link");
  await ui.click("Create bucket");
  await ui.fill({ Name: "lab-files", Location: "us-central1" });
  await ui.click("Create");
  await ui.sees("Nothing here yet");
  await ui.chooseFile("Upload files", "employees.csv", await employees());
  await ui.click("employees.csv", "link");
  assert.deepEqual(await ui.rows(), STAFF);
  assert.equal(await ui.download("Download"), await employees());

  await ui.click("Studio", "link");
  await ui.click("Create dataset");
  await ui.fill({
    "Dataset ID": "lab_ingest",
    "Data location": "us-central1",
    "Enable table expiration": true,
    "Default maximum table age": "24",
    Unit: "Hours",
  });
  await ui.click("Create dataset");
  await ui.sees(/Default table expiration\s*1 day$/);
  await ui.sees(/Data location\s*us-central1/);

  await describeLoad(ui, "employees", SCHEMA, "0");
  await ui.click("Create table");
  await ui.sees("The load failed");
  await ui.sees('Line 1: In employee_id (INTEGER): "employee_id" is not of that type.');
  await ui.click("Skip the header row");
  await ui.sees("Loaded 3 rows");
  assert.deepEqual(await ui.rows(), STAFF);

  await describeLoad(ui, "contracts", `${SCHEMA},contract_end_date:DATE`, "1");
  await ui.sees("3 of these rows would be refused");
  assert.equal(await ui.page.locator("[aria-invalid=true]").count(), 3);
  await ui.click("Create table");
  await ui.sees("The load failed");
  await ui.sees(
    "No value for contract_end_date (DATE): the row has 4 fields, but the schema has 5.",
  );
  await ui.page.getByRole("button", { name: "Allow jagged rows" }).waitFor();

  await ui.click("Go to job", "link");
  await ui.page.reload();
  await ui.sees("Rows: 0; errors: 3; max bad: 0; error percent: 0");
  await ui.sees(/Header rows to skip\s*1/);
  for (const [at, row] of STAFF.entries())
    await ui.sees(`Line ${at + 2}${row.join(",")}No value for`);
  const rejects = await ui.download("Download rejects");
  assert.deepEqual(
    rejects.match(/"\d,[^"]+"/g),
    STAFF.map((row) => `"${row.join(",")}"`),
  );

  await ui.page.goBack();
  assert.equal(await ui.field("Table").inputValue(), "contracts");
  await ui.unfold("Advanced options");
  await ui.fill({ "Jagged rows": true });
  await ui.click("Create table");
  await ui.sees("Loaded 3 rows");
  assert.deepEqual(
    await ui.rows(),
    STAFF.map((row) => [...row, "<NULL>"]),
  );
  await ui.sees("3 NULL (100%)");
});

scenario("taxi trips are detected, and give both top tens", async (ui) => {
  // 7919 and 10007 are prime, so no two fares are the same.
  const trips = Array.from({ length: 5000 }, (_, at) => ({
    month: (at % 12) + 1,
    fare: ((at * 7919) % 10_007) / 4 + 0.125,
  }));
  const lines = trips.map(
    ({ month, fare }, at) => `${fare},2018-${`${month}`.padStart(2, "0")}-15 08:30:00,${at % 6}`,
  );
  await ui.chooseFile(
    "Choose a file",
    "taxi.csv",
    `fare_amount,pickup_datetime,passengers\n${lines.join("\n")}`,
  );
  for (const [at, type] of ["FLOAT", "TIMESTAMP", "INTEGER"].entries()) {
    assert.equal(await ui.field(`Type of field ${at + 1}`).inputValue(), type);
  }
  assert.deepEqual((await ui.rows())[0], ["0.125", "2018-01-15 08:30:00 UTC", "0"]);
  await ui.fill({ Dataset: "nyc" });
  await ui.click("Create table");
  await ui.sees("Loaded 5,000 rows");

  const january = trips.filter(({ month }) => month === 1);
  for (const [filter, wanted] of [
    ["", trips],
    ["WHERE EXTRACT(MONTH FROM pickup_datetime) = 1", january],
  ] as const) {
    await ui.query(`SELECT * FROM nyc.taxi ${filter} ORDER BY fare_amount DESC LIMIT 10`);
    const fares = wanted.map(({ fare }) => fare).sort((a, b) => b - a);
    assert.deepEqual(
      (await ui.rows()).map(([fare]) => Number(fare)),
      fares.slice(0, 10),
    );
  }
  await ui.click("Chart", "tab");
  await ui.page.getByRole("img", { name: "passengers by fare_amount" }).waitFor();
  assert.equal(await ui.page.locator(".plot rect").count(), 10);
});

scenario("an external table follows its files", async (ui) => {
  await ui.putObject("feeds", "staff/1.csv", await employees());
  for (const name of ["Cloud Storage", "feeds", "staff/"]) await ui.click(name, "link");
  await ui.click("Load into a table");
  await ui.fill({
    "Select file from bucket or use a URI pattern": "feeds/staff/*.csv",
    Dataset: "hr",
    Table: "live",
    "Table type": "External table",
  });
  await ui.click("Create table");
  await ui.click("Details", "tab");
  await ui.sees("gs://feeds/staff/*.csv");
  await ui.putObject("feeds", "staff/2.csv", await employees());
  await ui.query("SELECT COUNT(*) AS people FROM hr.live");
  assert.deepEqual(await ui.rows(), [["6"]]);
});
