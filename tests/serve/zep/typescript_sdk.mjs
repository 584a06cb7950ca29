// Drives /api/v2 with the npm SDK. test_clients.py runs it, with the server's URL in HITHERTO_URL.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Zep, ZepClient, entityFields } from "@getzep/zep-cloud";

assert.match(process.env.HITHERTO_URL, /^http:\/\/127\.0\.0\.1:/);
const zep = new ZepClient({ baseUrl: `${process.env.HITHERTO_URL}/api/v2`, apiKey: "none" });
const [userId, graphId, threadId] = ["ts+mia@example.com", "ts-shop", "ts chat 1"];
const equal = assert.deepEqual;
const each = (items, field) => items.map((item) => item[field]);
const gone = (call) => assert.rejects(call, (error) => error.statusCode === 404 && Boolean(error.body.message));
const once = { maxRetries: 0 };

async function finished(taskId) {
  while (!(await zep.task.get(taskId)).completedAt) await sleep(20);
  equal((await zep.task.get(taskId)).status, "succeeded");
}

// Users and graphs
await zep.user.add({ userId, firstName: "Mia", metadata: { plan: "pro" } });
await assert.rejects(zep.user.add({ userId }, once), /already exists/);
await zep.user.update(userId, { lastName: "Park" });
const user = await zep.user.get(userId);
equal([user.userId, user.lastName, user.metadata], [userId, "Park", { plan: "pro" }]);
equal((await zep.user.listOrdered({ search: "ts+", pageSize: 1, pageNumber: 1 })).users, [user]);
await zep.graph.create({ graphId, name: "Shop" });
await zep.graph.update(graphId, { description: "Orders" });
equal((await zep.graph.listAll({ search: graphId })).graphs, [await zep.graph.get(graphId)]);
await Promise.all([zep.user.warm(userId), zep.graph.warm(graphId)]);
await gone(zep.user.get(graphId));

// Threads
await zep.thread.create({ threadId, userId });
await assert.rejects(zep.thread.create({ threadId, userId }, once), /already exists/);
const messages = [
  { role: "user", name: "Mia Park", content: "I live in Leeds.", createdAt: "2024-01-05T10:00:00Z" },
  { role: "norole", name: "Mia Park", content: "I moved to York.", createdAt: "2025-03-01T10:00:00Z" },
];
await finished((await zep.thread.addMessages(threadId, { messages })).taskId);
const asked = { messages: [{ role: "user", content: "Where do I live?" }], returnContext: true };
const added = await zep.thread.addMessagesBatch(threadId, asked);
assert.match(added.context, /York/);
await finished(added.taskId);
const { messages: got, totalCount } = await zep.thread.get(threadId, { limit: 1, cursor: 1 });
equal([got[0].role, got[0].createdAt, totalCount], ["norole", messages[1].createdAt, 3]);
equal(each((await zep.thread.get(threadId, { lastn: 2 })).messages, "uuid"), [got[0].uuid, ...added.messageUuids]);
equal((await zep.thread.message.update(got[0].uuid, { metadata: { seen: true } })).metadata, { seen: true });
equal(each(await zep.user.getThreads(userId), "threadId"), [threadId]);
assert.ok(each((await zep.thread.listAll({ pageSize: 1000 })).threads, "threadId").includes(threadId));
equal((await zep.thread.getEpisodes(threadId)).episodes[0].threadId, threadId);
while (!(await zep.thread.getSummary(threadId)).summary.includes("York")) await sleep(50);
equal(each(await zep.graph.threadSummary.getByUserId(userId, {}), "threadId"), [threadId]);
equal(await zep.graph.observation.getByUserId(userId, {}), []);

// Search
const search = (options) => zep.graph.search({ userId, query: "Where does Mia live?", ...options });
const homes = async (options) => each((await search(options)).edges, "targetNodeName");
equal(await homes(), ["York", "Leeds"]);
equal(await homes({ searchFilters: { invalidAt: [[{ comparisonOperator: "IS NOT NULL" }]] } }), ["Leeds"]);
const since2025 = [[{ comparisonOperator: ">=", date: "2025-01-01T00:00:00Z" }]];
equal(await homes({ searchFilters: { validAt: since2025, edgeTypes: ["LIVES_IN"] } }), ["York"]);
const seen = { type: "and", filters: [{ propertyName: "seen", comparisonOperator: "=", propertyValue: true }] };
equal(await homes({ searchFilters: { episodeMetadataFilters: seen } }), ["York"]);
const { node } = await zep.user.getNode(userId);
equal((await homes({ reranker: "node_distance", centerNodeUuid: node.uuid, limit: 1 })).length, 1);
equal((await search({ scope: "nodes" })).nodes[0].uuid, node.uuid);
equal((await search({ scope: "episodes" })).episodes.length, 3);
equal((await search({ scope: "thread_summaries" })).threadSummaries[0].name, threadId);
const auto = await search({ scope: "auto", maxCharacters: 1000, returnRawResults: true });
assert.ok(auto.context.includes("York") && auto.edges.length);

// Episodes, nodes and edges, by their ids alone
const order = await zep.graph.add({ graphId, type: "json", data: '{"order_id": "A17", "status": "shipped"}' });
const [text] = await zep.graph.addBatch({ graphId, episodes: [{ type: "text", data: "Ana works at Acme." }] });
await finished(text.taskId);
equal((await zep.graph.episode.get(order.uuid)).processed, true);
equal(each((await zep.graph.episode.getByGraphId(graphId, { lastn: 1 })).episodes, "uuid"), [text.uuid]);
await zep.graph.episode.update(order.uuid, { metadata: { seen: true } });
equal(each(await zep.graph.episode.listByGraphId(graphId, { episodeMetadataFilters: seen }), "uuid"), [order.uuid]);
equal(each((await zep.graph.episode.getNodesAndEdges(text.uuid)).nodes, "name"), ["Ana", "Acme"]);
const { nodes } = await zep.graph.addNodes({ graphId, nodes: [{ name: "Bo" }] });
const fact = { fact: "Ana knows Bo.", factName: "KNOWS", sourceNodeName: "Ana", targetNodeUuid: nodes[0].uuid };
const { edge, targetNode } = await zep.graph.addFactTriple({ graphId, ...fact, validAt: "2020-01-01T00:00:00Z" });
equal([await zep.graph.edge.get(edge.uuid), await zep.graph.node.get(targetNode.uuid)], [edge, targetNode]);
equal(await zep.graph.node.getEdges(targetNode.uuid), [edge]);
equal((await zep.graph.edge.update(edge.uuid, { invalidAt: "2021-01-01T00:00:00Z" })).invalidAt, "2021-01-01T00:00:00Z");
equal((await zep.graph.node.update(targetNode.uuid, { summary: "A friend." })).summary, "A friend.");
for (const kind of [zep.graph.edge, zep.graph.node]) {
  const all = await kind.getByGraphId(graphId, {});
  const { rawResponse } = await kind.getByGraphId(graphId, { limit: 1 }).withRawResponse();
  equal(await kind.getByGraphId(graphId, { cursor: rawResponse.headers.get("Zep-Next-Cursor") }), all.slice(1));
  equal(await kind.getByGraphId(graphId, { uuidCursor: all[0].uuid }), all.slice(1));
}
await zep.graph.edge.delete(edge.uuid);
await zep.graph.node.delete(targetNode.uuid);
await zep.graph.episode.delete(text.uuid);
await Promise.all([zep.graph.edge.get(edge.uuid), zep.graph.node.get(targetNode.uuid), zep.graph.episode.get(text.uuid)].map(gone));

// Ontology, instructions and templates
const Restaurant = { description: "A place to eat.", fields: { stars: entityFields.integer("From one to five.") } };
const VISITED = { description: "Ate there.", fields: {}, sourceTargets: [{ source: "User", target: "Restaurant" }] };
await zep.graph.setOntology({ Restaurant }, { VISITED }, { userIds: [userId] });
const { entityTypes, edgeTypes } = await zep.graph.listEntityTypes({ userId });
equal([entityTypes[0].properties[0].type, edgeTypes[0].sourceTargets], ["Int", VISITED.sourceTargets]);
equal((await zep.graph.listEntityTypes({ graphId })).entityTypes, []);
const instructions = [{ name: "diet", text: "What can they not eat?" }, { name: "pets", text: "Any pets?" }];
await zep.graph.addCustomInstructions({ graphIds: [graphId], instructions });
await zep.graph.deleteCustomInstructions({ graphIds: [graphId], instructionNames: ["diet"] });
equal((await zep.graph.listCustomInstructions({ graphId })).instructions, instructions.slice(1));
await zep.user.addUserSummaryInstructions({ userIds: [userId], instructions });
await zep.user.deleteUserSummaryInstructions({ userIds: [userId], instructionNames: ["pets"] });
equal((await zep.user.listUserSummaryInstructions({ userId })).instructions, instructions.slice(0, 1));
await zep.context.createContextTemplate({ templateId: "homes", template: "%{edges}" });
await zep.context.updateContextTemplate("homes", { template: "HOMES %{edges limit=1}" });
equal((await zep.context.listContextTemplates()).templates, [await zep.context.getContextTemplate("homes")]);
assert.match((await zep.thread.getUserContext(threadId, { templateId: "homes" })).context, /HOMES .*York/);
await zep.context.deleteContextTemplate("homes");

// Refusals, and the end
await assert.rejects(search({ reranker: "cross_encoder" }), Zep.BadRequestError);
await assert.rejects(zep.graph.detectPatterns({ userId }), /not supported/);
await zep.thread.delete(threadId);
await Promise.all([zep.user.delete(userId), zep.graph.delete(graphId)]);
await Promise.all([zep.thread.get(threadId), zep.user.get(userId), zep.graph.get(graphId)].map(gone));
