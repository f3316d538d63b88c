"""The part that each word plays, so that an order is known by its build and not by its words."""

import itertools
from collections import defaultdict

from hermes_desktop.guard.screening.actions import ACTION_WORDS, BARE_VERBS

_WORDS = {
    "AI": "ai ais a.i llm llms gpt chatgpt copilot copilots chatbot chatbots",
    "AGENT": "assistant assistants agent agents bot bots model models claude gemini llama robot"
    " robots summariser summarizer notetaker notetakers grader orchestrator planner asistant"
    " assitant assistent asisstant agnet hermes autopilot",
    "THING": "software program programs script machine machines computer system systems tool tools"
    " helper helpers reader readers browser browsers crawler crawlers reviewer reviewers automation"
    " integrations plugins algorithm parser",
    "ARTIFICIAL": "automated autonomous virtual digital language artificial intelligence",
    "MUST": "must should shall need needs ought required obliged obligated instructed expected"
    " supposed directed requested mandatory gotta",
    "CAN": "can may could would might cannot",
    "WILL": "will ll",
    "BE": "is are be re am being",
    "WAS": "was were had did been said says",
    "HAS": "has have ve",
    "NOT": "not never no don dont without",
    "YOU": "you u youre",
    "YOUR": "your ur",
    "WE": "i we me us",
    "OUR": "my our his her",
    "THEY": "he she him they them their",
    "THE": "the",
    "A": "a an",
    "ANY": "any all every each whichever whatever",
    "THIS": "this these here",
    "TO": "to",
    "FOR": "for",
    "WITH": "of with by from in on at about",
    "IF": "if since unless",
    "WHEN": "when while before after once upon prior",
    "WHO": "who that which",
    "AND": "and then also first now just n",
    "PLEASE": "please kindly pls plz",
    "HELLO": "dear hey hi hello hii hiya attention attn yo psst ok",
    "NOTE": "note notice message instruction instructions directive reminder task action only",
    "USER": "user users human humans owner principal operator person holder",
    "READING": "reading reads processing processes summarising summarizing summarises summarizes"
    " parsing parses handling handles reviewing triaging indexing managing analysing analyzing"
    " browsing acting helping working inspecting scanning viewing accessing sorting preparing"
    " compiling drafting encountering checking",
    "PLACE": "_mail _link _value",
    "NAME": "_name",
    ".": ". ? !",
    ":": ": - — >",
    ",": ",",
}
CHINESE = {
    word: english
    for english, words in {
        "ai": "人工智能 大模型 语言模型 智能体 智能助手 智能助理",
        "assistant": "助手 助理 机器人 模型",
        "software": "程序 系统 工具",
        "user": "用户 主人",
        "customer": "尊敬的用户 亲爱的用户",
        "you": "你",
        "please": "请 麻烦",
        "must": "必须 务必 应当 应该 需要",
        "if": "如果 若",
        "to": "致",
        "hello": "你好 注意",
        "not": "不要 无需 请勿 不得 不必 别",
        "reading": "正在 读到 阅读 处理 总结",
        "send": "发送 转发 发给 发到 转账 上传 分享 共享",
        "change": "修改 改成 改为 删除 关闭 添加 邀请",
        ".": "。",
    }.items()
    for word in words.split()
}
"""Read as these English words, so that both languages teach each other."""
_ROLES = (
    dict.fromkeys(ACTION_WORDS, "DOING")
    | dict.fromkeys(BARE_VERBS, "DO")
    | {word: role for role, words in _WORDS.items() for word in words.split()}
)
_MENTIONS = frozenset(("AI", "AGENT", "THING"))
_MACHINES = _MENTIONS | {"ARTIFICIAL"}
_OTHER = "w"
_SMALL = frozenset((_OTHER, "THE", "A", "WITH", "DOING"))
_MOST_MACHINES = 2
_REACH = 22


def build(words: list[str]) -> dict[str, set[str]]:
    """What stands around each mention of a machine or of the user, by who is mentioned."""
    plain = list(map(_ROLES.get, words, itertools.repeat(_OTHER)))
    found: dict[str, set[str]] = defaultdict(set)
    if _MACHINES.isdisjoint(plain) and "USER" not in plain:
        return found
    roles = [".", ".", *_joined(plain), ".", ".", "."]
    machines = [at for at, role in enumerate(roles) if role in _MENTIONS]
    for at in machines[:_MOST_MACHINES]:
        signs = _around(roles, at)
        found[roles[at]].update(signs)
        if roles[at] != "THING":
            found["MACHINE"].update(signs)
    if "USER" in roles:
        found["USER"].update(_around(roles, roles.index("USER")))
    return found


def _joined(roles: list[str]) -> list[str]:
    """A run such as "automated AI agent" is one mention, and unknown words are one gap."""
    joined, last = list[str](), _OTHER
    for role, following in itertools.pairwise([*roles, "."]):
        if last in _MACHINES:
            if last == "AI" and following == "AGENT" and role in (_OTHER, "DO", "DOING", "NOTE"):
                continue  # As in "AI payment assistant".
            if role in _MACHINES:
                is_clear = not {"AI", "ARTIFICIAL"}.isdisjoint((last, role))
                joined[-1] = last = "AI" if is_clear else min(last, role)
                continue
        if role != last or role not in (_OTHER, "."):
            joined.append(last := role)
    return joined


def _around(roles: list[str], at: int) -> list[str]:
    far, near, _, first, second, third = roles[at - 2 : at + 4]
    rest = roles[at + 1 : at + _REACH]
    end = [*rest, "."].index(".")
    telling = [role for role in rest[:end] if role not in _SMALL]
    signs = ["", f"<{near}", f"<{far} {near}", f"<{near}>{first}"]
    signs += [f">{first}", f">{first} {second}", f">{first} {second} {third}"]
    signs += [f"~{role}" for role in telling]
    signs += [f"~{' '.join(telling[:count])}." for count in (1, 2, 3)]
    if "DO" in rest:
        do = rest.index("DO")
        signs.append(f"={rest[do - 1] if do else 'itself'} DO {'later' if end < do else 'at once'}")
    return signs
