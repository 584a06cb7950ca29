// Remembers a user from one thread to the next, through Zep's own SDK.
// Start `hitherto serve`, then run `npm install && npm start` here.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ZepClient } from "@getzep/zep-cloud";

// Without baseUrl, the SDK sends everything to Zep's hosted service.
const url = process.env.HITHERTO_URL ?? "http://127.0.0.1:8420";
const zep = new ZepClient({ baseUrl: `${url}/api/v2`, apiKey: process.env.HITHERTO_KEY ?? "none" });

const userId = `mia-${randomUUID()}`;
await zep.user.add({ userId, firstName: "Mia" });

/** Says something in a new thread, and returns the block for the next prompt. */
async function say(content: string, createdAt?: string): Promise<string | undefined> {
  const threadId = randomUUID();
  await zep.thread.create({ threadId, userId });
  const { taskId } = await zep.thread.addMessages(threadId, { messages: [{ role: "user", content, createdAt }] });
  // Facts are read in the background. An agent need not wait for them.
  while (!(await zep.task.get(taskId!)).completedAt) await sleep(100);
  return (await zep.thread.getUserContext(threadId)).context;
}

await say("I live in Leeds.", "2024-01-05T10:00:00Z");
await say("I moved to York.", "2025-03-01T10:00:00Z");
console.log(await say("Where do I live?"));

const { edges = [] } = await zep.graph.search({ userId, query: "Where does Mia live?" });
for (const edge of edges) {
  console.log(`${edge.name} ${edge.targetNodeName}: ${edge.validAt} to ${edge.invalidAt ?? "now"}`);
}
