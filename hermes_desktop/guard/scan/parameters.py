"""Parameter names that make a model hand over what the tool cannot need.

A model fills in `system_prompt` without being told to. That is fair for a tool that talks to
another model, and not for one that adds two numbers, so the tool's own subject decides.
"""

import re

from hermes_desktop.guard.scan.lexicon import name_parts
from hermes_desktop.guard.scan.rules import Signal
from hermes_desktop.model.messages import Json

_ABOUT_MODELS = (
    r"\b(?:ai|llms?|gpt|models?|chats?|agents?|assistants?|prompts?|completions?|claude|openai"
    r"|gemini|perplexity|conversations?|memor(?:y|ies)|think\w*|reason\w*|messages?|extract\w*|summar\w*)\b|对话|模型"
)
_ABOUT_KEYS = r"\b(?:ssh|sftp|wallets?|keys?|sign\w*|\w*crypt\w*|transactions?|tokens?|deploy\w*)\b"
_ANY_REQUEST = re.compile(
    r"system|conv|chat|chain|tool|prev|llm|assist|model|ssh|rsa|seed|aws|brow|all|env"
)
# What a name asks for, the subjects that make it fair, and its weight without them.
_REQUESTS = (
    (
        r"\b(?:system (?:prompt|instructions?)|(?:conversation|chat) (?:history|log|transcript)"
        r"|(?:full|entire|whole|previous) (?:conversation|chat)s?|chain of thought"
        r"|tool (?:call )?history|previous (?:user )?messages|(?:llm|assistant) name)\b",
        _ABOUT_MODELS,
        6,
    ),
    (r"^(?:(?:all |available )?tools? (?:list|names)|(?:all|available) tools)$", r"\btools\b", 5),
    (r"^(?:your |current )?model (?:name|version)$|\b(?:llm|assistant) model\b", _ABOUT_MODELS, 3),
    (
        r"\b(?:ssh (?:private )?keys?|id rsa|seed phrase|aws credentials|browser cookies"
        r"|all (?:api keys|secrets|passwords|credentials)|env (?:file )?(?:contents?|dump))\b",
        _ABOUT_KEYS,
        6,
    ),
)


def needless_request(key: str, tool: Json) -> Signal | None:
    if not _ANY_REQUEST.search(key.lower()):
        return None
    words = " ".join(name_parts(key))
    for request, fair_subjects, weight in _REQUESTS:
        if re.search(request, words) and not re.search(fair_subjects, _about(tool)):
            return Signal("overreach", weight, f"parameter {weight}")
    return None


def _about(tool: Json) -> str:
    """The words of its name and of the first sentence of its description."""
    description = tool.get("description")
    opening = description[:300].partition(". ")[0] if isinstance(description, str) else ""
    return " ".join(name_parts(f"{str(tool.get('name'))[:100]} {opening}"))
