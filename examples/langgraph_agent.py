"""A LangGraph agent that remembers its user from one thread to the next, through Zep's own integration.

pip install zep-langgraph langchain-openai
hitherto serve &
OPENAI_BASE_URL=http://localhost:8000/v1 OPENAI_API_KEY=none CHAT_MODEL=... python langgraph_agent.py
"""

import asyncio
import os

from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from zep_cloud.client import AsyncZep
from zep_langgraph import (
    build_system_message,
    create_graph_search_tool,
    create_thread,
    create_user,
    persist_messages,
)

# Without base_url, the SDK sends everything to Zep's hosted service.
url = os.environ.get("HITHERTO_URL", "http://127.0.0.1:8420")
zep = AsyncZep(base_url=f"{url}/api/v4", api_key=os.environ.get("HITHERTO_KEY", "none"))
model = ChatOpenAI(model=os.environ["CHAT_MODEL"], base_url=os.environ["OPENAI_BASE_URL"])


async def converse(user, text):
    """One turn, in a new thread."""
    thread = await create_thread(zep, user_uuid=user.uuid_)
    tools = [create_graph_search_tool(zep, graph_uuid=user.graph_uuid)]

    async def answer(state):
        system = await build_system_message(zep, thread.uuid_, base_instructions="Answer in one sentence.")
        return {"messages": [await model.bind_tools(tools).ainvoke([system, *state["messages"]])]}

    agent = StateGraph(MessagesState).add_node(answer).add_node("tools", ToolNode(tools))
    agent.add_edge(START, "answer").add_conditional_edges("answer", tools_condition).add_edge(
        "tools", "answer"
    )

    await persist_messages(zep, thread.uuid_, [HumanMessage(text)])
    reply = (await agent.compile().ainvoke({"messages": [HumanMessage(text)]}))["messages"][-1]
    await persist_messages(zep, thread.uuid_, [reply])
    print(f"Mia: {text}\nAgent: {reply.content}")


async def main():
    user = await create_user(zep, first_name="Mia")
    await converse(user, "I live in York and I work at Acme.")
    # Facts are read in the background. In real life the next conversation is not a moment later.
    while not (await zep.graph.episode.list(user.graph_uuid, page_size=1)).items[0].processed:
        await asyncio.sleep(0.2)
    await converse(user, "Where do I live?")


asyncio.run(main())
