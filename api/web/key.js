// The API key: where it is kept, whose it is, and the dialog that changes it.
import { announceMended } from "./connection.js";
import { button, byId, el, fill } from "./dom.js";
import { ask } from "./dialog.js";
import { notice } from "./widgets.js";

const KEY_ITEM = "alignd-api-key";

/** The name of the key under which this page has worked, once the server has told it. @type {string | null} */
let user = null;
/** @type {Promise<boolean> | null} */
let question = null;
/** @type {(() => void)[]} */
const listeners = [];

export function apiKey() {
  return sessionStorage.getItem(KEY_ITEM) ?? localStorage.getItem(KEY_ITEM) ?? "";
}

/** What a user leaves in the browser lasts no longer than their key does. */
export function userStorage() {
  return sessionStorage.getItem(KEY_ITEM) === null ? localStorage : sessionStorage;
}

/** @returns {Record<string, string>} */
export function keyHeader(secret = apiKey()) {
  return secret ? { Authorization: `Bearer ${secret}` } : {};
}

/** The name of the key in use; null on a server without keys. */
export function userName() {
  return user;
}

/** @param {() => void} listener */
export function onUserKnown(listener) {
  listeners.push(listener);
}

/** @param {string | null} name Null on a server without keys. */
export function showUser(name) {
  user = name;
  byId("key-button").hidden = name === null;
  fill(byId("key-button"), "Key: ", el("strong", {}, name));
  for (const listener of listeners) listener();
}

/** Loading the page anew is the one way to be sure that nothing of the last user stays on any screen. */
function startAfresh() {
  history.replaceState(null, "", location.hash.split("/").slice(0, 2).join("/") || "#/search");
  location.reload();
}

/** @param {Storage} storage */
function clearOurs(storage) {
  for (const item of Object.keys(storage)) if (item.startsWith("alignd-")) storage.removeItem(item);
}

function forgetUser() {
  clearOurs(sessionStorage);
  clearOurs(localStorage);
}

/**
 * Resolves to the key's name, or rejects with what to tell the user.
 * @param {string} secret
 * @returns {Promise<string | null>}
 */
async function nameOfKey(secret) {
  if (!/^[ -~]+$/.test(secret)) throw new Error(secret ? "A key has only ASCII characters." : "Enter a key.");
  const reply = await fetch("v1/info", { headers: keyHeader(secret) }).catch(() => null);
  if (reply?.ok) return (await reply.json()).key_name;
  throw new Error(
    reply?.status === 401
      ? "The server does not know this key. Enter its secret alone, without the name."
      : "The server cannot be reached.",
  );
}

/** @param {string} reason */
async function showDialog(reason) {
  const secret = el("input", { type: "password", autocomplete: "off", autofocus: true });
  const remember = el("input", { type: "checkbox", checked: localStorage.getItem(KEY_ITEM) !== null });
  const signOut = button("Stop using this key", () => (forgetUser(), startAfresh()), { class: "small" });
  let name = user;
  const isAccepted = await ask(
    { title: "API key", agree: "Use this key", act: async () => void (name = await nameOfKey(secret.value.trim())) },
    reason && notice("warning", reason),
    user !== null && el("p", { class: "spread" }, el("span", {}, "In use: ", el("strong", {}, user)), signOut),
    el("label", { class: "field" }, el("span", { class: "label" }, "Key"), secret),
    el("label", { class: "check" }, remember, "Remember it in this browser"),
    el(
      "p",
      { class: "hint" },
      user === null
        ? "Whoever runs the server hands out keys."
        : "Changing to someone else’s key empties the forms and closes the result.",
    ),
  );
  if (!isAccepted) return false;
  const isAnotherUser = user !== null && name !== user;
  if (name !== user || !remember.checked) clearOurs(localStorage);
  if (name !== user) clearOurs(sessionStorage);
  sessionStorage.removeItem(KEY_ITEM);
  (remember.checked ? localStorage : sessionStorage).setItem(KEY_ITEM, secret.value.trim());
  if (isAnotherUser) {
    startAfresh();
    return false;
  }
  showUser(name);
  announceMended();
  return true;
}

/** Resolves to whether the same user can go on with a new key. Calls that are refused together share one dialog. */
export function askForKey(reason = "") {
  return (question ??= showDialog(reason).finally(() => (question = null)));
}

// Another tab has changed the remembered key, which this one was using.
addEventListener("storage", ({ key }) => {
  if (key === KEY_ITEM && user !== null && sessionStorage.getItem(KEY_ITEM) === null) startAfresh();
});
