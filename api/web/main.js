// Shows the view that the address names: #/VIEW or #/VIEW/JOB.
import { askForKey, call, problemOf } from "./api.js";
import { datasetsView } from "./datasets-view.js";
import { byId, el, fill } from "./dom.js";
import { jobsView } from "./jobs-view.js";
import { kindView } from "./kind-view.js";
import { KINDS } from "./kinds.js";

// Views are kept, so that what was typed into one is still there after a look at another.
const tabs = [
  ...KINDS.map((kind) => ({ name: kind.name, title: kind.title, view: kindView(kind) })),
  { name: "datasets", title: "Datasets", view: datasetsView() },
  { name: "jobs", title: "Jobs", view: jobsView() },
].map((tab) => ({ ...tab, link: el("a", { href: `#/${tab.name}` }, tab.title) }));

let leaving = new AbortController();

function route() {
  const [, name, jobId = ""] = location.hash.split("/");
  const tab = tabs.find((candidate) => candidate.name === name) ?? tabs[0];
  leaving.abort();
  leaving = new AbortController();
  for (const { link } of tabs) link.removeAttribute("aria-current");
  tab.link.setAttribute("aria-current", "page");
  if (tab.name !== "jobs") tab.link.href = `#/${tab.name}${jobId && `/${jobId}`}`;
  document.title = `${tab.title} · alignd`;
  if (!tab.view.element.isConnected) fill(byId("main"), tab.view.element);
  tab.view.show(jobId, leaving.signal);
}

async function describeServer() {
  /** @type {[{version: string}, {devices: {name: string}[]}]} */
  const [{ version }, { devices }] = await Promise.all([call("v1/info"), call("v1/devices")]);
  fill(byId("server-summary"), `alignd ${version} on ${[...new Set(devices.map((device) => device.name))].join(", ")}`);
}

function start() {
  route();
  describeServer().catch(problemOf); // The view has said so already if the server is out of reach.
}

fill(byId("navigation"), ...tabs.map(({ link }) => link));
byId("key-button").addEventListener("click", async () => (await askForKey()) && start());
addEventListener("hashchange", route);
// A file dropped beside its field would otherwise replace the page and all that was typed.
for (const type of /** @type {const} */ (["dragover", "drop"]))
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
start();
