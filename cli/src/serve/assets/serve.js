// Puts the page together. All that it shows is on the server, so a reload loses nothing.

import { button, element, withAttributes } from "../../../../engine/report/src/html/assets/dom.js";
import { comparisonView, legend, tabs } from "../../../../engine/report/src/html/assets/views.js";
import { call, complain, later, pause, reportAddress, trouble } from "./api.js";
import { deskView, showNeeds } from "./desk.js";
import { Form } from "./form.js";
import { historyView } from "./history.js";
import { Followed } from "./live.js";
import { toolsOf } from "./probe.js";
import { Shelf } from "./suites.js";

/** @import { Report } from "../../../../engine/report/src/html/assets/model.d.ts" */
/** @import { Choice, Offer, State } from "./model.d.ts" */

const STATE_PAUSE_MS = 300;

const form = new Form();
const shelf = new Shelf(start, () => {
  const inUse = [...shelf.known].filter(([target]) => shelf.chosen.size === 0 || shelf.chosen.has(target));
  form.ask(inUse.flatMap(([, suite]) => (typeof suite === "object" ? [suite] : [])));
});
const go = withAttributes(button("Run", () => void start({ targets: [...shelf.chosen] })), { class: "primary" });
const halt = button("Stop", () => void call("stop").catch(complain));
const runningLink = element("a", "Show the run under way");
const stage = element("div.stage");
const places = { "#": element("a", "Run"), "#history": element("a", "History") };
const controls = element("section.card.controls", form.view, element("div.toolbar", go, halt, runningLink));
/** @type {Followed[]} */
let followed = [];

/** @param {Choice} choice */
function start(choice) {
  const { server } = form;
  sessionStorage.setItem("choices", JSON.stringify({ server, chosen: [...shelf.chosen] }));
  return launch("start", { ...choice, server, variables: form.variables });
}

/**
 * @param {string} way
 * @param {unknown} order
 */
async function launch(way, order) {
  trouble.replaceChildren();
  await call(way, order).then(({ runs }) => {
    location.hash = `runs=${runs.join(",")}`;
    document.body.classList.add("with-run");
    go.scrollIntoView();
  }, complain);
}

function route() {
  followed.forEach((run) => (run.isDropped = true));
  const names = /^#runs=(.+)/.exec(location.hash)?.[1].split(",") ?? [];
  const here = location.hash === "#history" ? "#history" : "#";
  for (const [href, link] of Object.entries(places)) withAttributes(link, { href, "aria-current": href === here ? "page" : "false" });
  controls.hidden = here !== "#";
  document.body.classList.toggle("with-run", names.length > 0);
  followed = names.map((name) => new Followed(name));
  const idle = () => element("p.empty", "Choose a suite and a server, and press Run. The sandbox preset needs no server of your own.");
  stage.replaceChildren(here === "#history" ? historyView() : names.length > 0 ? runsView(followed) : idle());
}

/** @param {Followed[]} runs */
function runsView(runs) {
  const names = runs.map((run) => run.name).join(",");
  const [bar, body] = [element("div.toolbar"), element("div", runs.map((run) => run.view))];
  /** @param {[{ reports: [string, string][] }, ...unknown[]]} answers */
  const finish = ([{ reports }]) => {
    /** @param {string} label @param {boolean} onlyFailed */
    const again = (label, onlyFailed) => button(label, () => void launch("rerun", { run: names, onlyFailed }));
    if (runs.length === 1) bar.append(again("Run again", false));
    if (runs.length === 1 && runs[0].run?.summary.outcome !== "passed") bar.append(again("Run what failed", true));
    const links = reports.map(([kind, label]) => withAttributes(element("a", label), { href: reportAddress(names, kind) }));
    bar.append(element("span.downloads", element("span.aside", "Download"), links));
    if (runs.length > 1 && !runs[0].isDropped) body.replaceChildren(later(comparedView(names, runs)));
  };
  Promise.all([call("downloads"), ...runs.map((run) => run.follow())]).then(finish, complain);
  return element("div", bar, body);
}

/**
 * @param {string} names
 * @param {Followed[]} each
 */
async function comparedView(names, each) {
  /** @type {Report} */
  const { runs, comparison } = await call("comparison", { runs: names });
  runs.forEach((run, at) => (run.tools = toolsOf(each[at].name, run)));
  /** @type {[string, () => HTMLElement][]} */
  const pages = runs.map((run, at) => [run.summary.label, () => each[at].view]);
  return comparison ? tabs([["Comparison", () => comparisonView(runs, comparison)], ...pages]) : [];
}

/** @param {State} state */
function showState({ running, questions }) {
  const hash = `#runs=${running.join(",")}`;
  const hadFocus = document.activeElement === halt;
  halt.hidden = running.length === 0;
  if (hadFocus && halt.hidden) go.focus();
  runningLink.hidden = running.length === 0 || location.hash === hash;
  runningLink.setAttribute("href", hash);
  showNeeds(questions, followed.flatMap((run) => [...run.waits.values()]));
  document.title = `${questions.length > 0 ? "Your turn · " : running.length > 0 ? "Running · " : ""}Assay`;
}

/** @param {Offer} offer */
function chooseAtFirst({ server, suites }) {
  const own = suites.filter((suite) => suite.isOwn).map((suite) => suite.target);
  const usual = { server, chosen: own.length > 0 ? own : [suites[0].target] };
  const saved = JSON.parse(sessionStorage.getItem("choices") ?? "null") ?? usual;
  form.server = saved.server;
  shelf.chosen = new Set(saved.chosen);
}

async function keepUp() {
  for (let edition = ""; ; await pause(STATE_PAUSE_MS)) {
    /** @type {State} */
    const state = await call("state");
    if (!edition && !location.hash && state.running.length > 0) location.hash = `runs=${state.running.join(",")}`;
    showState(state);
    if (state.edition === edition) continue;
    /** @type {Offer} */
    const offer = await call("offer");
    if (!edition) chooseAtFirst(offer);
    form.offer(offer.presets);
    void shelf.refresh(offer.suites);
    edition = state.edition;
  }
}

[halt.hidden, runningLink.hidden] = [true, true];
document.body.classList.add("served");
document.body.append(
  element("header", element("h1", "Assay"), withAttributes(element("nav", Object.values(places)), { "aria-label": "Pages" })),
  withAttributes(element("aside", element("h2", "Suites"), shelf.view), { "aria-label": "Suites" }),
  element("main", trouble, controls, deskView, stage),
  legend(false),
);
addEventListener("hashchange", route);
route();
keepUp().catch(complain);
