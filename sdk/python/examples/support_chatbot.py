"""What a support chatbot remembers of a customer, from the first chat to their erasure. It needs no language model."""

from datetime import UTC, datetime, timedelta

from lorebook import Lorebook

book = Lorebook()
customer = book.project(key="customer-4711")


def chat(prompt: str) -> None:
    """Starts a conversation, and prints what its model would be told."""
    messages = customer.session().prepare([{"role": "user", "content": prompt}])
    print(f"> {prompt}", *(message["content"] for message in messages[1:]), sep="\n")


chat("I live in Porto. I am allergic to wool.")
customer.remember("The customer lives in Porto", name="address")
customer.remember("The customer is allergic to wool", name="allergy", metadata={"topic": "health"})
customer.remember("The customer is on the Basic plan", name="plan", upsert=True)
customer.remember("The customer is on holiday", expires_at=datetime.now(UTC) + timedelta(days=14))

# A fact changes. Until someone decides, both are sent with their dates, the newer first.
moved = customer.remember("The customer moved to Ghent")
chat("Where will my parcel go?")

# `similar` holds the fact that it changes. Your model picks it, and one more call replaces it.
customer.remember("The customer moved to Ghent", supersedes=moved["similar"][0]["id"])
customer.remember("The customer is on the Premium plan", name="plan", upsert=True)
chat("Do I still live in Porto?")

# A forgotten fact does not come back through the turn that stated it.
for memory in customer.list(metadata={"topic": "health"})["memories"]:
    customer.forget(memory["id"])
chat("What am I allergic to?")

# The customer asks for their data, and then to be erased. Naming them by key never creates them.
page = book.export(scope="key:customer-4711", include_private=True)
records = page["records"]
while cursor := page.get("next"):
    page = book.export(scope="key:customer-4711", include_private=True, cursor=cursor)
    records += page["records"]
erased = book.delete_project(project="key:customer-4711", erase=True)["erased"]
print(f"> Exported {len(records)} records and erased {erased} memories")
