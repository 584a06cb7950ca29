"""What the examples leave out of Zep's LangGraph and AutoGen packages. test_clients.py runs it.

Both packages log an error and carry on, so each step checks what came back.
"""

import asyncio
import os

from autogen_core.memory import MemoryContent, MemoryMimeType
from autogen_core.model_context import UnboundedChatCompletionContext
from autogen_core.models import UserMessage
from langchain_core.messages import HumanMessage
from zep_autogen import ZepGraphMemory, ZepUserMemory
from zep_cloud.client import AsyncZep
from zep_langgraph import ZepStore, create_graph_search_tool, persist_messages

zep = AsyncZep(base_url=f"{os.environ['HITHERTO_URL']}/api/v4", api_key="none")


async def read(graph):
    while not (await zep.graph.episode.list(graph, page_size=1)).items[0].processed:
        await asyncio.sleep(0.05)


async def prompt_from(memory):
    context = UnboundedChatCompletionContext([UserMessage(content="Go on.", source="user")])
    await memory.update_context(context)
    return (await context.get_messages())[-1].content


async def langgraph(user, thread):
    await persist_messages(zep, thread, [HumanMessage("I live in York.")])
    await read(user)
    assert "York" in await persist_messages(
        zep, thread, [HumanMessage("Where do I live?")], return_context=True
    )
    tool = create_graph_search_tool(zep, graph_uuid=user)
    for scope in ("edges", "nodes", "episodes", "thread_summaries", "observations"):
        for reranker in ("rrf", "mmr"):
            found = await tool.ainvoke({"query": "York", "scope": scope, "reranker": reranker})
            assert "York" in found or (
                scope in ("thread_summaries", "observations") and "No results" in found
            ), found
    assert "York" in await tool.ainvoke({"query": "York", "scope": "auto"})
    store = ZepStore(zep, graph_uuid=user)
    await store.aput(("notes",), "pet", {"name": "Fig", "species": "ferret"})
    await read(user)
    assert "ferret" in str(await store.asearch(("notes",), query="ferret"))


async def autogen(user, thread):
    memory = ZepUserMemory(zep, user_uuid=user, thread_uuid=thread)
    await persist_messages(zep, thread, [HumanMessage(f"Number {number}.") for number in range(12)])
    assert (await prompt_from(memory)).endswith("user: Number 10.\nuser: Number 11.")
    assert "York" in (await memory.query("Where does Mia live?")).results[0].content
    await memory.clear()
    assert not (await zep.thread.list(user_uuid=user)).items

    graph = (await zep.graph.create(name="Shared")).uuid_
    shared = ZepGraphMemory(zep, graph, max_characters=1000)
    await shared.add(MemoryContent(content="Ana works at Acme.", mime_type=MemoryMimeType.TEXT))
    await read(graph)
    assert "Acme" in await prompt_from(shared)
    assert "Acme" in (await shared.query("Acme", scope="nodes")).results[0].content
    await shared.clear()
    assert not (await zep.graph.list(search="Shared")).items


async def main():
    user = await zep.user.create(first_name="Mia")
    thread = await zep.thread.create(user_uuid=user.uuid_)
    await langgraph(user.uuid_, thread.uuid_)
    await autogen(user.uuid_, thread.uuid_)


asyncio.run(main())
