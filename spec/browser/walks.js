// What users do on the page of `assay serve`. The suite is in spec/tests/serve/ward.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";

const named = (page, name) => page.getByRole("button", { name, exact: true });
const heading = (within, text) => within.locator("summary", { hasText: text }).first();
const outcome = (page, word) => page.locator(".outcome", { hasText: word }).first().waitFor();

async function runScript(page, path) {
  if (!(await named(page, `Run ${path}`).isVisible())) await heading(page.locator("aside"), "ward").click();
  const before = page.url();
  await named(page, `Run ${path}`).click();
  await page.waitForURL((url) => url.href !== before);
}

async function debugging({ page, inspect, press }) {
  await page.getByLabel("The family name to look for").waitFor();
  await inspect(page, "empty");
  await press(named(page, "Run"));
  await page.getByRole("alert").getByText("--url").waitFor();
  await press(page.getByLabel("sandbox"), "Space");
  await press(page.getByLabel("The family name to look for"), "O");
  await page.keyboard.type("ther");
  await press(heading(page.locator("aside"), "ward"));
  await press(named(page, "Run patients.yaml"));
  await outcome(page, "failed");
  const failed = page.locator("details.test[open]");
  await failed.getByText("200 OK").waitFor();
  assert.match(await failed.innerText(), /Expected\s+"Other"\s+Actual\s+"Testone"/);

  await failed.locator(".pickable .line", { hasText: "Testone" }).click();
  await failed.getByText('- assert: {expression: "name[0].family", value: "Testone"}').waitFor();
  await press(heading(failed, "Values of the response"));
  await press(failed.getByRole("button", { name: "birthDate" }));
  await failed.getByText('- assert: {expression: "birthDate", value: "1970-01-02"}').waitFor();
  const box = failed.getByLabel("Try a path");
  for (const [language, path, shown] of [
    ["JSONPath", "$.name[*].given[*]", /2 results\s+"Ada"\s+"Bea"/],
    ["XPath", "Patient/birthDate", /1 result\s+"1970-01-02"/],
    ["FHIRPath", "name.", /expected/],
    ["FHIRPath", "name.famly", /0 results; .*famly/],
    ["FHIRPath", "name.given.count() > 1", /1 result\s+true/],
  ]) {
    await failed.getByLabel("Language").selectOption(`${language} on the response`);
    await box.fill(path);
    await page.waitForFunction((pattern) => new RegExp(pattern).test(document.querySelector(".tried").innerText), shown.source);
  }
  await press(heading(failed, "Values of the response"));
  await inspect(page, "failed");
  await press(heading(failed, "Variables"));
  await failed.getByRole("row", { name: /id\s+one/ }).waitFor();
  await press(heading(failed, "Source"));
  await failed.locator(".noted", { hasText: "Has the right name" }).waitFor();

  await heading(page.locator("aside"), "patients.yaml").click();
  await named(page, "Run Can be read").click();
  await outcome(page, "passed");
  assert.match(await page.locator(".counts").innerText(), /1\s+–\s*omit/);
}

async function messages({ page, inspect }) {
  await page.getByLabel("sandbox").check();
  await runScript(page, "admit.yaml");
  await outcome(page, "passed");
  await heading(page.locator("main"), "Is accepted").click();
  await heading(page.locator("main"), "1 message sent").click();
  await page.getByRole("button", { name: /PID\.5\.1\s+Patient Name: Family Name\s+O'Test & Sons/ }).click();
  await page.getByText(`- assert: {field: "PID.5.1", value: "O'Test & Sons", direction: request}`).waitFor();
  await page.getByLabel("Try a path").fill("MSA.1");
  await page.locator(".tried", { hasText: '"AA"' }).waitFor();
  await inspect(page, "messages");
}

async function attending({ page, open, inspect, press }) {
  await page.getByLabel("sandbox").check();
  await runScript(page, "by-hand.yaml");
  await page.getByText("Discharge the patient").waitFor();
  await page.locator("details.test", { hasText: "Comes first" }).waitFor();
  await outcome(page, "running");
  await inspect(page, "running");
  await named(page, "Run admit.yaml").click();
  await page.getByRole("alert").getByText("a run is under way").waitFor();

  await page.close();
  const again = await open();
  await again.locator(".need", { hasText: "Discharge the patient" }).waitFor();
  await press(named(again, "Pass"));
  await again.locator(".need", { hasText: "The bed is free" }).getByLabel("Your comment").fill("It is <b>taken</b>");
  await named(again, "Fail").click();
  await outcome(again, "failed");
  await again.reload();
  await again.locator("main").getByText("It is <b>taken</b>").last().waitFor();

  await named(again, "Run again").click();
  await again.getByText("Discharge the patient").waitFor();
  await press(named(again, "Stop"));
  await outcome(again, "interrupted");

  await again.getByLabel("sandbox").check();
  await runScript(again, "client.yaml");
  const waiting = again.locator(".need", { hasText: "Patient?family=Testone" });
  const base = await waiting.locator(".copyable code").innerText();
  assert.equal((await fetch(`${base}/Patient?family=Testone`)).status, 200);
  await outcome(again, "passed");
  await waiting.waitFor({ state: "detached" });
}

async function history({ page, inspect }) {
  await page.getByLabel("sandbox").check();
  for (const [family, word] of [["Other", "failed"], ["Testone", "passed"]]) {
    await page.getByLabel("The family name to look for").fill(family);
    await runScript(page, "patients.yaml");
    await outcome(page, word);
  }
  await page.getByRole("link", { name: "History" }).click();
  for (const at of [0, 1]) await page.getByLabel("Compare the run").nth(at).check();
  await inspect(page, "history");
  await named(page, "Compare").click();
  await page.locator(".matrix tr", { hasText: "Has the right name" }).getByText("results differ").waitFor();

  await page.getByRole("link", { name: "History" }).click();
  await page.getByRole("row", { name: "failed" }).getByRole("link").click();
  await outcome(page, "failed");
  for (const [kind, start] of [["HTML", "<!doctype"], ["Excel", "PK"], ["JUnit", "<?xml"], ["JSON", "{"], ["TestReport", "{"]]) {
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: kind, exact: true }).click()]);
    const content = readFileSync(await download.path(), "latin1");
    assert(content.startsWith(start) && (kind === "Excel" || content.includes("Has the right name")), kind);
  }
  const seed = () => page.locator(".facts div", { hasText: "Seed" }).locator("dd").innerText();
  const [first, before] = [await seed(), page.url()];
  await named(page, "Run again").click();
  await page.waitForURL((url) => url.href !== before);
  await page.locator("details.test[open]", { hasText: 'to be "Other"' }).waitFor();
  assert.equal(await seed(), first);
}

async function changes({ page, folder, inspect }) {
  await heading(page.locator("aside"), "ward").click();
  const script = (value) => `resourceType: TestScript
test: {name: New, action: [operation: {type: capabilities}, assert: {expression: "status = '${value}'"}]}`;
  writeFileSync(`${folder}/ward/new.yaml`, script("${nobody}"));
  await heading(page.locator("aside"), "new.yaml").click();
  await page.locator(".finding", { hasText: "nobody" }).waitFor();
  await inspect(page, "findings");
  writeFileSync(`${folder}/ward/new.yaml`, script("active"));
  await page.locator(".finding", { hasText: "nobody" }).waitFor({ state: "detached" });

  mkdirSync(`${folder}/presets`);
  writeFileSync(`${folder}/presets/second.yaml`, "sandbox: true");
  await page.getByLabel("second").check();
  await page.getByLabel("sandbox").check();
  await runScript(page, "new.yaml");
  await page.locator(".servers").getByRole("row", { name: /second.*passed/ }).waitFor();
  await inspect(page, "comparison");

  for (const preset of ["second", "sandbox"]) await page.getByRole("checkbox", { name: preset }).uncheck();
  await page.getByLabel("FHIR server's address").fill(process.env.SERVER);
  await runScript(page, "new.yaml");
  await page.locator(".facts", { hasText: process.env.SERVER }).waitFor();
}

async function many({ page, folder }) {
  const read = "action: [operation: {type: search, resource: Patient}, assert: {response: okay}]";
  writeFileSync(`${folder}/ward/many.yaml`, `resourceType: TestScript\ntest: {name: One, repeat: 10000, ${read}}`);
  await page.getByLabel("sandbox").check();
  await runScript(page, "many.yaml");
  await page.evaluate(() => {
    globalThis.longest = 0;
    const note = (tasks) => tasks.getEntries().forEach((task) => (globalThis.longest = Math.max(globalThis.longest, task.duration)));
    new PerformanceObserver(note).observe({ type: "longtask" });
  });
  await heading(page.locator("main"), "One (1 of 10000)").click();
  await outcome(page, "passed");
  assert.equal(await page.locator("details.test[open]").count(), 1);
  assert((await page.locator("details").count()) < 500);
  await page.getByLabel("Search").fill("(9999");
  await page.locator(".shown", { hasText: "1 of 10,000 tests" }).waitFor();
  console.log(`the page was busy for at most ${await page.evaluate(() => globalThis.longest)} ms`);
}

export const WALKS = { debugging, messages, attending, history, changes, many };
