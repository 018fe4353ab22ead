// Google's Node clients, against the server that test_node.py names.

const assert = require("node:assert/strict");
const { randomBytes } = require("node:crypto");
const { once } = require("node:events");
const { before, test } = require("node:test");

const { BigQuery } = require("@google-cloud/bigquery");
const { Storage } = require("@google-cloud/storage");
const { OAuth2Client } = require("google-auth-library");

const options = { projectId: "node", apiEndpoint: new URL(process.env.LOADBAY_ORIGIN).origin };
// Without an auth client, the libraries look for default credentials.
const authClient = new OAuth2Client();
authClient.setCredentials({ access_token: "any" });
const bucket = new Storage({ ...options, authClient }).bucket("node-files");
const bigquery = new BigQuery({ ...options, authClient });
const dataset = bigquery.dataset("shop");

const CSV = "1,tea,2024-03-01 09:30:00\n2,pot,\n";
const LOAD = {
  sourceFormat: "CSV",
  schema: {
    fields: [
      { name: "id", type: "INTEGER" },
      { name: "item", type: "STRING" },
      { name: "sold", type: "TIMESTAMP" },
    ],
  },
};

before(() => Promise.all([bucket.create(), dataset.create()]));

for (const resumable of [true, false]) {
  test(`an object comes back as it went, resumable: ${resumable}`, async () => {
    const [file, content] = [bucket.file(`a b/${resumable}`), randomBytes(700_000)];
    await file.save(content, { resumable });
    assert.deepEqual(await file.download(), [content]);
    assert.deepEqual(await file.download({ start: 5, end: 9 }), [content.subarray(5, 10)]);
  });
}

test("objects are moved and listed", async () => {
  await bucket.file("in/old").save("x");
  await bucket.file("in/old").move("in/new");
  const [files] = await bucket.getFiles({ prefix: "in/" });
  assert.deepEqual(files.map((file) => file.name), ["in/new"]);
});

test("a file in a bucket is loaded and queried", async () => {
  await bucket.file("sales.csv").save(CSV);
  await dataset.table("sales").load(bucket.file("sales.csv"), LOAD);
  const query = "SELECT item, sold FROM shop.sales WHERE id = @id";
  const [rows] = await bigquery.query({ query, params: { id: 1 } });
  assert.deepEqual(rows.map((row) => [row.item, row.sold.value]), [["tea", "2024-03-01T09:30:00.000Z"]]);
});

test("a stream is loaded and read back", async () => {
  const table = dataset.table("streamed");
  await once(table.createWriteStream(LOAD).end(CSV), "complete");
  const [rows] = await table.getRows();
  assert.deepEqual(rows.map((row) => row.item), ["tea", "pot"]);
});

test("a bad row is named", async () => {
  await bucket.file("bad.csv").save("one,tea,\n");
  await assert.rejects(dataset.table("bad").load(bucket.file("bad.csv"), LOAD), /column_name: "id"/);
});
