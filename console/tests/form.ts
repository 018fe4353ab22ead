import assert from "node:assert/strict";
import { employees, scenario } from "./harness";

scenario("Auto detect fills the editor, and never discards a typed schema", async (ui) => {
  await ui.chooseFile("Choose a file", "staff.csv", await employees());
  await ui.fill({ "Name of field 1": "id", "Type of field 1": "STRING" });
  assert.equal(await ui.field("Auto detect").isChecked(), false);
  await ui.fill({ "Auto detect": true });
  await ui.sees("The schema that you typed is kept");
  await ui.fill({ "Auto detect": false, "Edit as text": true });
  assert.equal(
    await ui.field("Schema as text").inputValue(),
    "id:STRING,\nname:STRING,\ndepartment:STRING,\nstart_date:DATE",
  );
  await ui.fill({ Dataset: "d" });
  await ui.click("Create table");
  await ui.sees("Loaded 3 rows");
});

scenario("a broken upload is repaired from its notice", async (ui) => {
  await ui.chooseFile("Choose a file", "quotes.csv", 'id,said\n1,fine\n2,"say \\"hi\\""\n3,good\n');
  await ui.fill({ Dataset: "d" });
  await ui.click("Create table");
  await ui.click("Go to job", "link");
  assert.match(await ui.download("Download rejects"), /\n,3,/);
  await ui.click("Back to the form", "link");
  await ui.click("Repair and load");
  await ui.sees("Loaded 3 rows");
  assert.deepEqual((await ui.rows())[1], ["2", 'say "hi"']);
});

scenario("the form is copied as commands, with what was detected spelled out", async (ui) => {
  await ui.query("CREATE SCHEMA d");
  await ui.putObject("box", "it's.csv", "day;n\n2024-01-31;1\n2024-02-01;2\n");
  for (const name of ["Cloud Storage", "box"]) await ui.click(name, "link");
  await ui.click("Load into a table");
  await ui.fill({ Dataset: "d", Table: "t", "Type of field 2": "NUMERIC" });
  await ui.unfold("Partition and cluster settings");
  await ui.fill({ Partitioning: "By field day", "Partitioning type": "By month" });
  await ui.previewed();
  await ui.click("Copy as…");
  await ui.click("bq load", "tab");
  await ui.sees(
    "bq load --source_format=CSV --skip_leading_rows=1 --field_delimiter=';' --allow_quoted_newlines " +
      "--time_partitioning_type=MONTH --time_partitioning_field=day local:d.t 'gs://box/it'\\''s.csv' day:DATE,n:NUMERIC",
  );
  await ui.click("LOAD DATA", "tab");
  await ui.click("Open in the editor");
  await ui.click("Run");
  await ui.sees("It affected 2 rows");
  await ui.click("t", "link");
  await ui.click("Details", "tab");
  await ui.sees("MONTH of day");
});

scenario("a header in another order is matched by name, also after a reload", async (ui) => {
  await ui.putObject("box", "export", "b,a\n1,31.01.2024\n");
  await ui.click("New table");
  await ui.fill({ "Create table from": "Cloud Storage", "File format": "Parquet" });
  await ui.fill({ "Select file from bucket or use a URI pattern": "box/exp*" });
  assert.equal(await ui.field("File format").inputValue(), "PARQUET");
  await ui.fill({ "File format": "CSV", Dataset: "d", "Data location": "EU", Table: "t" });
  await ui.previewed();
  await ui.fill({ "Edit as text": true, "Schema as text": "a:DATE,b:INTEGER" });
  await ui.unfold("Advanced options");
  await ui.fill({ "Date format": "DD.MM.YYYY" });
  await ui.click("Create table");
  await ui.sees("The load failed");
  await ui.page.reload();
  await ui.click("Match columns by name");
  await ui.sees("Loaded 1 row");
  assert.deepEqual(await ui.rows(), [["2024-01-31", "1"]]);
  await ui.click("Details", "tab");
  await ui.sees(/Data location\s*EU/);
});

scenario("a dropped file replaces an object only on request, and is deleted", async (ui) => {
  await ui.putObject("box", "notes.txt", "old");
  for (const name of ["Cloud Storage", "box"]) await ui.click(name, "link");
  await ui.sees("notes.txt");
  await ui.dropFile("notes.txt", "<i>new</i>");
  await ui.click("Replace");
  await ui.page.getByRole("cell", { name: "10 B" }).waitFor();
  await ui.click("notes.txt", "link");
  await ui.sees("<i>new</i>");
  await ui.click("Delete");
  await ui.sees("gs://box/notes.txt will be deleted");
  await ui.click("Delete");
  await ui.sees("Nothing here yet");
});

scenario("an empty table is created, and its dataset deleted", async (ui) => {
  await ui.click("New table");
  await ui.fill({ "Create table from": "Empty table", Dataset: "d", Table: "prices" });
  await ui.fill({ "Edit as text": true, "Schema as text": "net:NUMERIC(10,2):REQUIRED\ntag" });
  await ui.click("Create table");
  await ui.sees(/net\s*NUMERIC\(10,2\)\s*REQUIRED/);
  await ui.click("d", "link");
  await ui.sees("Dataset info");
  await ui.click("Delete");
  await ui.sees("d and its 1 table will be deleted");
  await ui.click("Delete");
  await ui.sees("No datasets yet");
});
