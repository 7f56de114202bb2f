"""A LangGraph agent with Lorebook as its store. Type a line for each turn, then run it again.

It also needs the package langchain-anthropic.
"""

import sys
from uuid import uuid4

from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_store
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from lorebook import Lorebook
from lorebook.langgraph import LorebookStore

NOTES = ("notes", "user-1")


def save_note(content: str) -> str:
    """Saves a fact for later conversations."""
    get_store().put(NOTES, str(uuid4()), {"text": content})
    return "Saved."


def recall(state: MessagesState) -> MessagesState:
    notes = [item.value["text"] for item in get_store().search(NOTES, query=state["messages"][-1].text, limit=3)]
    # Appended, not put in the system prompt, so that the provider's cache survives.
    return {"messages": [HumanMessage("\n".join(["Saved notes:", *notes]))] if notes else []}


def respond(state: MessagesState) -> MessagesState:
    return {"messages": [model.invoke(state["messages"])]}


model = ChatAnthropic(model_name="claude-sonnet-5", timeout=60, stop=None).bind_tools([save_note])
graph = StateGraph(MessagesState).add_sequence([recall, respond]).add_node(ToolNode([save_note]))
graph.add_edge(START, "recall").add_conditional_edges("respond", tools_condition).add_edge("tools", "respond")
agent = graph.compile(checkpointer=InMemorySaver(), store=LorebookStore(Lorebook().project("assistant")))

for prompt in sys.stdin:
    state = agent.invoke(MessagesState(messages=[HumanMessage(prompt)]), {"configurable": {"thread_id": "chat"}})
    print(state["messages"][-1].text)
