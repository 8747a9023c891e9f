// Shows the screen that the address names: #/VIEW, or #/VIEW/JOB for a job.
import { call, problemOf } from "./api.js";
import { onMended } from "./connection.js";
import { datasetsView } from "./datasets-view.js";
import { byId, el, fill } from "./dom.js";
import { formView } from "./form-view.js";
import { jobView } from "./job-view.js";
import { jobsView } from "./jobs-view.js";
import { askForKey, showUser } from "./key.js";
import { KINDS } from "./kinds.js";

/** @import { Info, Job, JobRequest } from "./types.js" */

const DOUBLE_CLICK_MILLISECONDS = 700;

// Views are kept, so that what was typed into one is still there after a look at another.
const forms = new Map(KINDS.map((kind) => [kind.name, formView(kind)]));
const tabs = [
  ...KINDS.map(({ name, title }) => ({ name, title, view: forms.get(name) })),
  { name: "datasets", title: "Datasets", view: datasetsView() },
  { name: "jobs", title: "Jobs", view: jobsView() },
].map((tab) => ({ ...tab, link: el("a", { href: `#/${tab.name}` }, tab.title) }));

let leaving = new AbortController();
let changed = -Infinity;

/**
 * @param {Job} job
 * @param {JobRequest} request
 */
function edit(job, request) {
  forms.get(job.kind)?.restore(job, request);
  location.hash = `#/${job.kind}`;
}

function route() {
  const [, name, jobId] = location.hash.split("/");
  const tab = tabs.find((candidate) => candidate.name === name) ?? tabs[0];
  const view = jobId ? jobView(jobId, edit) : tab.view;
  leaving.abort();
  leaving = new AbortController();
  for (const { link } of tabs) link.ariaCurrent = link === tab.link ? "page" : null;
  document.title = `${tab.title} · alignd`;
  fill(byId("main"), view?.element);
  view?.show(leaving.signal);
}

async function describeServer() {
  /** @type {[Info, {devices: {name: string}[]}]} */
  const [info, { devices }] = await Promise.all([call("v1/info"), call("v1/devices")]);
  const names = [...new Set(devices.map((device) => device.name))];
  showUser(info.key_name);
  fill(byId("server-summary"), `alignd ${info.version} on ${names.join(", ")}`);
}

fill(byId("navigation"), ...tabs.map(({ link }) => link));
byId("key-button").addEventListener("click", () => askForKey());
addEventListener("hashchange", () => {
  changed = performance.now();
  route();
  scrollTo(0, 0);
  byId("main").focus({ preventScroll: true });
});
// The second half of a double click would land on whatever the new screen has at that place.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || performance.now() - changed > DOUBLE_CLICK_MILLISECONDS) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
// A file dropped beside its field would otherwise replace the page and all that was typed.
for (const type of /** @type {const} */ (["dragover", "drop"]))
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
onMended(() => describeServer().catch(problemOf));
route();
describeServer().catch(problemOf); // The banner or the key's dialog has said what is wrong.
