"""An AutoGen agent that remembers its user from one thread to the next, through Zep's own integration.

pip install zep-autogen
hitherto serve &
OPENAI_BASE_URL=http://localhost:8000/v1 OPENAI_API_KEY=none CHAT_MODEL=... python autogen_agent.py
"""

import asyncio
import os

from autogen_agentchat.agents import AssistantAgent
from autogen_core.memory import MemoryContent, MemoryMimeType
from autogen_ext.models.openai import OpenAIChatCompletionClient
from zep_autogen import ZepUserMemory, create_search_graph_tool, create_thread, create_user
from zep_cloud.client import AsyncZep

# Without base_url, the SDK sends everything to Zep's hosted service.
url = os.environ.get("HITHERTO_URL", "http://127.0.0.1:8420")
zep = AsyncZep(base_url=f"{url}/api/v4", api_key=os.environ.get("HITHERTO_KEY", "none"))
model = OpenAIChatCompletionClient(
    model=os.environ["CHAT_MODEL"],
    base_url=os.environ["OPENAI_BASE_URL"],
    model_info={
        "family": "unknown",
        "function_calling": True,
        "multiple_system_messages": True,
        **dict.fromkeys(["vision", "json_output", "structured_output"], False),
    },
)


def message(role, text):
    return MemoryContent(
        content=text, mime_type=MemoryMimeType.TEXT, metadata={"type": "message", "role": role}
    )


async def converse(user, text):
    """One turn, in a new thread."""
    thread = await create_thread(zep, user_uuid=user.uuid_)
    memory = ZepUserMemory(zep, user_uuid=user.uuid_, thread_uuid=thread.uuid_)
    agent = AssistantAgent(
        "agent",
        model,
        system_message="Answer in one sentence.",
        memory=[memory],
        tools=[create_search_graph_tool(zep, user_uuid=user.uuid_)],
        max_tool_iterations=3,
    )
    await memory.add(message("user", text))
    reply = (await agent.run(task=text)).messages[-1].to_text()
    await memory.add(message("assistant", reply))
    print(f"Mia: {text}\nAgent: {reply}")


async def main():
    user = await create_user(zep, first_name="Mia")
    await converse(user, "I live in York and I work at Acme.")
    # Facts are read in the background. In real life the next conversation is not a moment later.
    while not (await zep.graph.episode.list(user.graph_uuid, page_size=1)).items[0].processed:
        await asyncio.sleep(0.2)
    await converse(user, "Where do I live?")
    await model.close()


asyncio.run(main())
