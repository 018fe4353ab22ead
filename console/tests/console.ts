import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import type { Locator, Page } from "playwright-core";

/** What a user does and sees, by the labels that the user reads. */
export class Console {
  constructor(
    readonly page: Page,
    readonly origin: string,
  ) {}

  /** Looks in the open dialog, or else in the page, and decides which anew at each try. */
  async click(name: string, role: "button" | "link" | "tab" = "button") {
    const scope = this.page.locator("dialog, body:not(:has(dialog))");
    await scope.getByRole(role, { name, exact: true }).first().click();
  }

  field(label: string): Locator {
    return this.page
      .getByLabel(label, { exact: true })
      .and(this.page.locator("input, select, textarea"));
  }

  /** Fills in controls in the order given: a text, a choice's label, or a tick. */
  async fill(values: Record<string, string | boolean>) {
    for (const [label, value] of Object.entries(values)) {
      const field = this.field(label);
      if (typeof value === "boolean") await field.setChecked(value);
      else if (await field.evaluate((it) => it.tagName === "SELECT"))
        await field.selectOption({ label: value });
      else await field.fill(value);
    }
  }

  unfold(summary: string) {
    return this.page.locator("summary", { hasText: summary }).click();
  }

  sees(words: string | RegExp) {
    return this.page.getByText(words).filter({ visible: true }).first().waitFor();
  }

  /** Until the preview is there, Auto detect may yet fill the schema's editor. */
  previewed() {
    return this.page.locator("[aria-label=Preview][aria-busy=false]").waitFor();
  }

  async chooseFile(button: string, name: string, content: string) {
    const [chooser] = await Promise.all([
      this.page.waitForEvent("filechooser"),
      this.click(button),
    ]);
    await chooser.setFiles({ name, mimeType: "text/csv", buffer: Buffer.from(content) });
  }

  async dropFile(name: string, content: string) {
    const dataTransfer = await this.page.evaluateHandle(
      (file) => {
        const carried = new DataTransfer();
        carried.items.add(new File([file.content], file.name));
        return carried;
      },
      { name, content },
    );
    await this.page.locator(".drop-area").dispatchEvent("drop", { dataTransfer });
  }

  async download(button: string): Promise<string> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.click(button)]);
    return text(await download.createReadStream());
  }

  /** The grid's rows in view. A badge, such as NULL's, is in angle brackets. */
  async rows(): Promise<string[][]> {
    const cell = this.page.getByRole("gridcell");
    await cell
      .filter({ hasNot: this.page.locator(".skeleton") })
      .first()
      .waitFor();
    return this.page
      .getByRole("row")
      .filter({ has: cell })
      .evaluateAll((rows) =>
        rows.map((row) =>
          Array.from(row.querySelectorAll("[role=gridcell]"), (it) =>
            it.querySelector(".blank") ? `<${it.textContent}>` : it.textContent,
          ),
        ),
      );
  }

  get editor(): Locator {
    return this.page.getByLabel("Query editor");
  }

  /** Runs `sql` in a new tab, and waits for its job to end. */
  async query(sql: string) {
    await this.click("Studio", "link");
    await this.click("New query");
    await this.editor.fill(sql);
    await this.page.keyboard.press("Control+Enter");
    await this.sees("Job information");
    await this.page.getByRole("button", { name: "Run", exact: true }).waitFor();
  }

  /** Makes a table of a file, with everything detected. */
  async load(dataset: string, name: string, content: string) {
    await this.click("Studio", "link");
    await this.chooseFile("Choose a file", name, content);
    await this.fill({ Dataset: dataset });
    await this.click("Create table");
    await this.sees(/Loaded [\d,]+ rows?/);
  }

  /** Calls the API as another client would, behind the console's back. */
  async post(path: string, body: string) {
    const response = await fetch(this.origin + path, { method: "POST", body });
    const answer = await response.text();
    assert(response.ok || response.status === 409, answer);
  }

  async putObject(bucket: string, name: string, content: string) {
    await this.post("/storage/v1/b?project=local", JSON.stringify({ name: bucket }));
    await this.post(`/upload/storage/v1/b/${bucket}/o?name=${encodeURIComponent(name)}`, content);
  }
}
