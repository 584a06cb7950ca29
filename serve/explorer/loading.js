// Keeps a panel in step with the state. A panel shows the answer to what is asked now, or nothing.

import { get, inGraph } from "./api.js";
import { sentence } from "./dom.js";
import { trouble } from "./notices.js";
import { state, watch } from "./state.js";
import { toIso } from "./times.js";

const OVERTAKE_MS = 1500; // how long a request that is no longer wanted may hold up the next
const RETRY_MS = [500, 1000, 2000, 4000];

/** The two times, as the server takes them. */
export const times = () => ({ as_of: toIso(state.asOf), known_at: toIso(state.knownAt) });

/** The reader of one of the page's own routes. */
export const route = (name) => (graph, asked, signal) => get(inGraph(graph, "explorer", name), asked, signal);

/**
 * Whenever the graph or one of `fields` changes, `ask` gives the question, or nothing if none is needed.
 * `read` gets the answer, and `show` is given both. `clear` empties the panel, and is given words to say why.
 *
 * One request runs at a time, so a dragged slider never has two answers racing. While the panel shows the
 * answer to an earlier question it is marked as busy, which fades it out. Returns a function that asks again.
 */
export function follow({ panel, fields, ask, read, show, clear }) {
  let wanted = null;
  let running = null;
  let shown = null;
  let failures = 0;
  let timer;

  function want() {
    const asked = state.status && ask();
    const question = asked ? JSON.stringify([state.graph, asked]) : null;
    if (question === (wanted?.question ?? null) && (!wanted || wanted.changes === state.changes)) return;
    const isFresh = !asked || wanted?.graph !== state.graph;
    wanted = asked ? { graph: state.graph, asked, question, changes: state.changes } : null;
    if (isFresh) {
      running?.stop.abort();
      empty(asked ? "Loading…" : "");
    }
    markBusy();
    next(0);
  }

  function next(delay) {
    clearTimeout(timer);
    if (!wanted) return trouble(panel, null);
    if (!running) timer = setTimeout(run, delay);
    else if (running.question !== wanted.question) {
      timer = setTimeout(() => running.stop.abort(), running.began + OVERTAKE_MS - performance.now());
    }
  }

  async function run() {
    const mine = wanted;
    const { signal } = (running = { ...mine, stop: new AbortController(), began: performance.now() }).stop;
    const outcome = await read(mine.graph, mine.asked, signal).then((reply) => ({ reply }), (error) => ({ error }));
    running = null;
    clearTimeout(timer);
    if (signal.aborted || mine !== wanted) next(0);
    if (signal.aborted) return;
    if (outcome.error) fail(mine, outcome.error);
    else succeed(mine, outcome.reply);
    markBusy();
  }

  function succeed({ asked, question }, reply) {
    failures = 0;
    trouble(panel, null);
    const answer = JSON.stringify(reply);
    const isSame = shown?.question === question && shown.answer === answer;
    shown = { question, answer };
    if (!isSame) show(reply, asked);
  }

  function fail(mine, error) {
    if (error.status === undefined) throw error;
    if (mine !== wanted) return;
    trouble(panel, error.mayPass ? error : null);
    empty(error.mayPass ? "This could not be loaded. Trying again…" : sentence(error.message));
    if (error.mayPass) next(RETRY_MS[failures++] ?? RETRY_MS.at(-1));
  }

  function empty(why) {
    shown = null;
    clear(why);
  }

  function markBusy() {
    panel.setAttribute("aria-busy", Boolean(shown) && shown.question !== wanted?.question);
  }

  watch(["graph", "status", "changes", ...fields], want);
  return want;
}
