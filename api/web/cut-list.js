// Says that a limit cut a query's list of hits, and offers the rest.
import { call } from "./api.js";
import { button } from "./dom.js";
import { counted } from "./format.js";
import { CHANCE_EVALUE } from "./hits.js";
import { toastFailure } from "./job-actions.js";
import { requestOf } from "./request.js";
import { offer } from "./widgets.js";

/** @import { QuerySummary } from "./search-view.js" */
/** @import { Info, Outcome } from "./types.js" */

/**
 * The same search without its limits on counts. Those also stood in for a threshold, if it had none.
 * @param {Outcome<QuerySummary>} outcome
 */
async function requestForAll({ job, digests }) {
  /** @type {Info} */
  const { limits } = await call("v1/info");
  const request = requestOf(job);
  const { settings } = request;
  const cut = digests.filter(({ isCut }) => isCut);
  delete settings.top;
  delete settings.hits_per_target;
  settings.max_targets = String(limits.max_top);
  if (settings.max_evalue || settings.min_score) return request;
  if (cut.every(({ last }) => (last?.evalue ?? Infinity) <= CHANCE_EVALUE)) settings.max_evalue = String(CHANCE_EVALUE);
  else settings.min_score = String(cut.reduce((least, { last }) => Math.min(least, last?.score ?? least), Infinity));
  return request;
}

/**
 * @param {Outcome<QuerySummary>} outcome
 * @param {QuerySummary} query
 */
export function cutNotice(outcome, { isCut, isSurelyCut, hits, targets }) {
  if (!isCut) return null;
  const listed = `${counted(hits, "hit")} in ${counted(targets, "target")}`;
  const text = isSurelyCut
    ? `This list is cut at ${listed}. More are significant.`
    : `This list is full at ${listed}. There may be more.`;
  const fetchRest = async () => {
    action.disabled = true;
    await requestForAll(outcome).then(outcome.rerun, toastFailure);
    action.disabled = false;
  };
  const action = button("Get the rest", fetchRest, { class: "small" });
  return offer("warning", text, outcome.job.request && action);
}
