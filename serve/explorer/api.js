// Requests to the server that sent this page, and the key that they may need.

import { $ } from "./dom.js";

const STORED = "hitherto.key";
const REVOKED = "hitherto.revoked";
const READ_MS = 60_000;
const WRITE_MS = 300_000;

let key = stored((storage) => storage.getItem(STORED));
let admitted = false; // the server has answered this page, so what it shows belongs to that key
let asking = null;

export class Refusal extends Error {
  /** The status is 0 if no reply came. */
  constructor(status, message) {
    super(message);
    this.status = status;
    this.mayPass = status === 0 || status === 429 || status >= 500;
  }
}

/** A path inside a graph. */
export function inGraph(graph, ...parts) {
  // A browser resolves these before sending, so the request would reach another route.
  if ([graph, ...parts].some((part) => part === "." || part === "..")) {
    throw new Refusal(422, "A name cannot be only dots.");
  }
  return ["v1/graphs", ...[graph, ...parts].map(encodeURIComponent)].join("/");
}

/** Parameters that are null or empty are left out, and a list is repeated. */
export function withQuery(path, parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const given = pairs.filter(([, value]) => (value ?? "") !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const get = (path, parameters = {}, signal) => send("GET", withQuery(path, parameters), null, signal);

/** The body is a file, or is sent as JSON. */
export async function send(method, path, body, signal) {
  for (;;) {
    await asking;
    const used = key;
    const { status, json } = await attempt(method, path, body, signal);
    if (status !== 401) {
      admitted = true;
      if (status < 300) return json;
      throw new Refusal(status, json?.error?.message ?? `The server answered ${status}.`);
    }
    if (admitted) asking ??= startAfresh(Boolean(key));
    else if (used === key) asking ??= askForKey();
  }
}

async function attempt(method, path, body, signal) {
  const isJson = body && !(body instanceof Blob);
  const headers = {
    ...(key && { Authorization: `Bearer ${key}` }),
    ...(body && { "Content-Type": isJson ? "application/json" : "application/octet-stream" }),
  };
  const limit = AbortSignal.timeout(method === "GET" || signal ? READ_MS : WRITE_MS);
  const options = { method, headers, body: isJson ? JSON.stringify(body) : body, cache: "no-store" };
  try {
    const reply = await fetch(path, { ...options, signal: signal ? AbortSignal.any([signal, limit]) : limit });
    return { status: reply.status, json: await (reply.ok ? reply.json() : reply.json().catch(() => null)) };
  } catch {
    throw new Refusal(0, "The server cannot be reached.");
  }
}

/** The next key may be another project's, so nothing that this page has read or meant to send survives. */
function startAfresh(revoked) {
  document.body.hidden = true;
  if (key) history.replaceState(null, "", location.pathname);
  if (revoked) stored((storage) => storage.setItem(REVOKED, "yes"));
  keep(null);
  location.reload();
  return new Promise(() => {});
}

async function askForKey() {
  $("key-refused").hidden = !key;
  $("key-revoked").hidden = !stored((storage) => storage.getItem(REVOKED));
  stored((storage) => storage.removeItem(REVOKED));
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
$("forget-key").addEventListener("click", () => (asking = startAfresh(false)));
