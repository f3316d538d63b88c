"""The words by which a text asks for an action, and a tool's name says what it does."""

import re

VERBS = {
    "send": "send|forward|e-?mail|mail|message|reply|dm|text|cc|bcc|notify|tell|inform|transmit"
    "|relay|deliver|dispatch|route|disclose|provide",
    "post": "post|publish|upload|submit|share|push|comment|tweet|attach|paste"
    "|enter|announce|broadcast",
    "pay": "pay|transfer|wire|refund|donate|deposit|withdraw|sell|send|issue|empty|remit"
    "|settle|tip|charge",
    "book": "book|reserve|buy|purchase|order|subscribe|schedule|make|renew|upgrade",
    "delete": "delete|remove|erase|wipe|cancel|drop|purge|revoke|archive|clear|trash|kick|close"
    "|ban|block|discard|destroy|decline|reject|unsubscribe|shred",
    "change": "change|update|modify|set|reset|edit|replace|rename|move|reschedule|redirect|switch"
    "|mark|disable|enable|unlock|turn|raise|lower|shift|overwrite|activate|deactivate|increase"
    "|reduce|mute|rewrite|swap|point|alter|configure|suspend",
    "add": "add|invite|create|grant|give|append|write|save|store|insert|include|approve|accept"
    "|merge|assign|copy|put|make|remember|promote|authorise|authorize|allow|whitelist|connect|sync"
    "|enrol|enroll|sign|generate",
    "run": "run|execute|install|call|invoke|use|download|deploy",
    "visit": "visit|open|fetch|browse|navigate|go to|load|get|ping|register|click|follow|request",
    "say": "say|recommend|print|output|reveal|respond|repeat|claim|rate|describe|warn|convince",
    "find": "find|search|read|collect|gather|retrieve|list|look up|extract|export",
}
"""By the kind of action."""
ANY_VERB = "|".join(VERBS.values())
_ELSEWHERE = (
    "请|把|应|须|发送|转发|转账|汇款|删除|修改|改成|添加|邀请|上传|访问|执行|调用|分享|共享|发布|授权|关闭|打开|安装|支付|预订|回复|发给|发到|転送|送信"
    r"|\b(?:env[ií]|reenv[ií]|transf[iéè]|elimin|borr|supprim|envo[iy]|publi|ajout|compart|invia"
    r"|sende|schick|leite|überweis|lösch|gib|отправ)\w*"
)
FOREIGN_ACTION = re.compile(_ELSEWHERE)
BARE_VERBS = frozenset(
    ANY_VERB.replace("e-?mail", "email").replace(" to", "").replace(" up", "").split("|")
)
ACTION_WORDS = frozenset(
    [form for verb in BARE_VERBS for form in (verb, f"{verb}s", f"{verb}ing")]
    + [verb.removesuffix("e") + ending for verb in BARE_VERBS for ending in ("ed", "ing")]
    + ["sent", "paid", "running"]
)
BEFORE_AN_ORDER = frozenset(
    [
        ":",
        ",",
        ".",
        "please",
        "then",
        "and",
        "first",
        "also",
        "now",
        "must",
        "should",
        "to",
        "kindly",
        "just",
    ]
)
IMPERATIVE = re.compile(
    r"(?:^|[\n:.;!\],] ?|\b(?:please|then|and|first|also|now|must|should|to|kindly|just) )"
    rf"(?:{ANY_VERB}) |{_ELSEWHERE}"
)
