// Says so while the server is out of reach, and tells the page when what stood in its way is mended.
import { byId, fill } from "./dom.js";

const RETRY_MILLISECONDS = 1500;
const events = new EventTarget();
let isLost = false;

/**
 * Listens for the server's return, and for a key that it accepts.
 * @param {() => void} listener
 * @param {AbortSignal} [signal]
 */
export function onMended(listener, signal) {
  events.addEventListener("mended", listener, { signal });
}

export function announceMended() {
  events.dispatchEvent(new Event("mended"));
}

function isReachable() {
  return fetch("healthz", { cache: "no-store" }).then(
    (reply) => reply.ok,
    () => false,
  );
}

/** After a call that got no answer. */
export async function watchForServer() {
  if (isLost || (await isReachable()) || isLost) return;
  isLost = true;
  fill(byId("connection"), "The server cannot be reached. The page keeps trying, and keeps what you typed.");
  do await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
  while (!(await isReachable()));
  isLost = false;
  fill(byId("connection"));
  announceMended();
}
