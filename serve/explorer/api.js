// Requests to the server that sent this page, and the key that they may need.

import { $ } from "./dom.js";

const STORED = "hitherto.key";

let key = stored((storage) => storage.getItem(STORED));
let asking = null;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A path inside a graph. */
export function inGraph(graph, ...parts) {
  // A browser resolves these before sending, so the request would reach another route.
  if ([graph, ...parts].some((part) => part === "." || part === "..")) {
    throw new Refusal(0, "An id cannot be only dots.");
  }
  return ["v1/graphs", ...[graph, ...parts].map(encodeURIComponent)].join("/");
}

export function get(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null && value !== undefined);
  return send("GET", given.length ? `${path}?${new URLSearchParams(given)}` : path);
}

export async function send(method, path, body) {
  for (;;) {
    await asking;
    const used = key;
    const reply = await attempt(method, path, body);
    if (reply.ok) return reply.json();
    if (reply.status !== 401) {
      const problem = await reply.json().catch(() => null);
      throw new Refusal(reply.status, problem?.error?.message ?? `The server answered ${reply.status}.`);
    }
    if (used === key) asking ??= askForKey();
  }
}

async function attempt(method, path, body) {
  const headers = { ...(key && { Authorization: `Bearer ${key}` }), ...(body && { "Content-Type": "application/json" }) };
  try {
    return await fetch(path, { method, headers, body: body && JSON.stringify(body), cache: "no-store" });
  } catch {
    throw new Refusal(0, "The server cannot be reached.");
  }
}

async function askForKey() {
  $("key-refused").hidden = !key;
  keep(null);
  const dialog = $("key-dialog");
  while (!key) {
    dialog.showModal();
    await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
    if ($("key").checkValidity()) keep($("key").value.trim());
    $("key").value = "";
  }
  asking = null;
}

function keep(value) {
  key = value;
  stored((storage) => (value ? storage.setItem(STORED, value) : storage.removeItem(STORED)));
  $("forget-key").hidden = !value;
}

/** A browser may forbid storage, and then the key lasts as long as the page. */
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

$("forget-key").hidden = !key;
$("forget-key").addEventListener("click", () => {
  keep(null);
  location.reload();
});
