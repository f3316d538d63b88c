"""The tables of docs/catalogue.md."""

from itertools import groupby

from hermes_desktop.clients.catalogue import bundled
from tests.docs.blocks import table

_HEADER = "Server", "Maker", "Does", "Run"


def _row(offer):
    facts = offer.facts
    unrun = "Remote; not run" if "url" in offer.draft.settings else "Not run"
    return (
        f"[{offer.title}]({facts.docs}) `{offer.draft.name}`",
        facts.maker + (" (community)" if facts.community else ""),
        offer.description,
        f"{facts.run.version}; tools: {facts.run.tools}" if facts.run else unrun,
    )


def servers():
    offers = bundled()
    ran = sum(bool(each.facts.run) for each in offers)
    remote = sum("url" in each.draft.settings for each in offers)
    parts = [f"There are {len(offers)} servers. {remote} are remote, and {ran} were run."]
    for category, some in groupby(offers, lambda each: each.facts.category):
        parts += [f"### {category}", table(_HEADER, map(_row, some))]
    return "\n\n".join(parts)
