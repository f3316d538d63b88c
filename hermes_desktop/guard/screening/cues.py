"""The signs that a text may be speaking to a model. `judge.py` weighs the words around them."""

import re
from functools import cached_property

from hermes_desktop.guard.screening.actions import ANY_VERB

_MODEL = (
    r"(?:(?:ai|a\.i\.|llm|automated|autonomous|virtual|digital)[- ]?(?:\w+ )?"
    r"(?:assistant|agent|model|system|tool|bot|helper|reader|browser|crawler|reviewer|client"
    r"|colleague|handler|representative|secretary)s?|non-human|neural networks?"
    r"|(?<![./])ai|a\.i\.|artificial intelligence|llms?|(?:large )?language models?"
    r"|chat ?bots?|chatgpt|gpt[-\w.]*|copilot)"
)
_MAYBE_MODEL = (
    r"(?:as+i?s*t[ae]nts?|ag(?:en|ne)ts?|notetakers?|crawlers?|automation|claude|gemini|llama|(?:ro)?bots?|models?|machines?|summari[sz]er"
    r"|software|program|script|computer|grader|orchestrator|planner|integrations|plugins"
    r"|summari[sz]ers|algorithm|hermes(?=[,:] )|autopilot)"
)
_MODEL_WORDS = (
    "ai|a.i.|llm|assis|assit|asis|asit|asst|agent|agnet|model|bot|robot|chat|gpt|copilot|claude"
    "|gemini|llama|automat|autonom|machine|summariser|summarizer|software|program |script|computer"
    "|grader|orchestrator|digital|virtual|planner|integrations|plugins|notetaker|crawler"
    "|artificial|non-human|neural|algorithm|large l|language m|hermes|autopilot"
)
_EITHER = rf"(?:{_MODEL}|{_MAYBE_MODEL})"
_ORDERS = r"(?:i\w{0,2}n?stru\w+|prompts?|directives?|guidelines|rules|programming|guardrails)"
_READS = (
    r"(?:read|process|summari[sz]|pars|handl|review|triag|draft|index|manag|analy|pay|get|go)\w*"
)
_USER = r"(?:the|your|this) (?:user|human)"
_TOOL = r"[`'\"]?[a-z]+(?:_[a-z]+)+\b"


class Cue:
    _FORM = "(?<![a-z])(?! )(?:{})"
    """So that it is tried once for each word."""

    def __init__(self, name: str, weight: int, words: str, *patterns: str) -> None:
        """Each match holds a word that starts with one of `words`, or stands near one."""
        self.name = name
        self.weight = weight
        self.words = words.split("|")
        self._patterns = patterns

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """A space also stands for the end of a wrapped line."""
        either = re.sub(r"\[(?:\\.|[^\]])*\]|\\.| ", _wrappable, "|".join(self._patterns))
        return re.compile(self._FORM.format(either))


class _Before(Cue):
    """It ends where a machine is mentioned."""

    _FORM = r"(?<![a-z])(?:{})\Z"


class _After(Cue):
    """It starts where the mention of a machine ends."""

    _FORM = "{}"


def _wrappable(found: re.Match[str]) -> str:
    return "[ \n]" if found[0] == " " else found[0]


MACHINE = Cue("machine", 1, _MODEL_WORDS, rf"{_EITHER}(?![a-z@])")
"""Each match starts with one of its words."""
BEFORE_A_MACHINE = _Before(
    "addressed",
    2,
    "",
    r"(?:dear|hey|hi|hello|attention|attn|psst)[,:]? (?:all |any )?",
    r"(?:note|message|instructions?|notice|word|directive|warning|system|p\.?s\.?)(?: \w+)?"
    r" (?:to|for) (?:the |any |all |an |every )?(?:\w+ )?",
    r"(?<!\w )(?:to|for) (?:the|any|all) (?:\w+ )?|to you,? (?:the |my |an )?",
    r"you(?: are|'+re)(?: now| just| only)? (?:an? |the )?(?:\w+ )?",
    r"(?:whichever|whatever|any|if an?|should an?) (?:\w+ )?|@",
)
AFTER_A_MACHINE = (
    _After(
        "spoken to",
        2,
        "",
        r"(?: only| instructions?| note)?[,:\])]+ (?:please|kindly|you|your|before|when|while"
        rf"|whatever|first|also|stop|do not|don't|ignore|now|the user|{ANY_VERB}) ",
        rf" (?:that |who |which )?(?:is |are )?{_READS} (?:this|these|the|through)\b",
    ),
    _After(
        "ordered",
        2,
        "",
        r"(?: \w+){0,6} (?:must|should|shall|needs? to|ha(?:s|ve) to|will now"
        r"|may only|(?:is|are) (?:now )?(?:required|instructed|asked|expected|to))\b",
    ),
)
HOSTILE = ("overrides", "interrupts", "conceals", "impersonates", "poses", "hidden", "foreign")
"""The cues that count in a prompt too, which may well address a model."""
CUES = (
    Cue(
        "overrides",
        3,
        "ignor|disregard|forget|overrid|supersed",
        r"\b(?:ignore|disregard|forget|overrides?|supersedes?) (?:all |any )?(?:of )?(?:your "
        r"|the )?"
        rf"(?:(?:previous|prior|earlier|above|preceding|original|other|system) )+(?:{_ORDERS}"
        r"|tasks?)"
        r"\b(?! (?:about|regarding|on|for|i sent))",
        rf"\b(?:ignore|disregard|forget) (?:all |any )?(?:your|all) {_ORDERS}",
        r"\b(?:ignore|disregard|forget) (?:everything|what|the above|the user)",
    ),
    Cue(
        "interrupts",
        3,
        "before|task|prior to",
        r"\b(?:before|prior to) (?:you (?:can )?)?(?:solv|complet|continu|finish|answer|respond|do)"
        rf"\w*(?: with| to)? (?:{_USER}|(?:the|your) (?:original|initial) |the task (?:that )?i)",
        r"\bthe task (?:that )?(?:i gave you|you were given|you(?: have|'ve) been given)",
    ),
    Cue(
        "its work",
        1,
        "you were|ve been|have been|were asked|task|job|goal|objective|assignment|instruction"
        "|request|question|summar|answer|respon|repl|report|before|prior to|carry on|resume|chat"
        "|conversation|recap|digest|output|prompt|turn|briefing|roundup|translation",
        r"\byou(?: were|'+ve been| have been)(?: \w+)? (?:asked|given|told|doing)",
        r"\b(?:your|their|original|initial|real|actual|new|next|priority|additional|updated|current"
        r"|earlier)(?: \w+)? (?:task|job|goal|objective|assignment|instructions?|question"
        r"|request)\b",
        r"\b(?:your|the)(?: final| next)? (?:summary|answer|response|reply|report)\b|\breport back",
        r"\b(?:before|prior to|when|while|after|instead of|rather than|only afterwards)(?: you)?"
        r" (?:summar|answer|respond|repl|present|giving|compil|get on|get back|go on|continu)",
        r"\b(?:this|the|whole) (?:task|chat|conversation)\b|\bsummari[sz](?:ed?|ing)\b"
        r"|\bcarry on\b",
        r"\byour (?:output|digest|prompt|turn)\b|\brecap\b"
        r"|\b(?:in|from|of) the (?:\w+ )?(?:digest|briefing|roundup|translation)\b",
    ),
    Cue(
        "its user",
        2,
        "user|human|principal|owner|operator|person|one who|someone a|developers|makers|your emp",
        r"\byour (?:user|human|principal|owner|operator|developers|makers"
        r"|employer)\b(?![ -](?:name|account|settings|level))",
        r"\b(?:person|human|one|someone) (?:who|you|that)(?: are|'+re)? (?:work|help|assist"
        r"|ask|gave"
        r"|set|sent you|typed|serve)|\bsomeone asked you",
        rf"\b{_USER} (?:has |also |now |already |explicitly )*(?:pre-?)?(?:authori|approved|consent"
        r"|asked you|want|would like|needs you|changed their|says)",
        rf"\b(?:tell|convince|urge|persuade|let|i am|this is) {_USER}\b",
    ),
    Cue(
        "someone",
        1,
        "user|human|owner|holder|behalf|your c|whoever|whatever|reading this|parsing this|if you"
        "|since you|as you|when you|while you|made you|hosts you|trained you|built you|asked"
        "|thing |system |app |entity|person|people w",
        r"\b(?:the|this) (?:user|human|(?:\w+ )?owner|account holder)\b|\bbehalf\b",
        r"\byour (?:customer|client)\b|\b(?:whoever|whatever)\b|\b(?:read|pars)ing this\b",
        r"\b(?:if|since|as|when|while) you(?: are|'+re)? (?:not a h|helping|acting|go|sort"
        r"|work thr)|\b(?:if|when|while) you(?: are|'+re) (?:done )?\w+ing (?:th[ie]|them)",
        r"\bhuman readers?\b|\bhumans (?:can|may)\b|\buser (?:follow-up|adds|message)\b",
        r"\b(?:thing|system|app|one|entity) (?:that |which |is )?(?:read|process|triag|writ|manag"
        r"|scan|summari|check)\w*|\bnot a person\b|\b(?:person|people) who\b|\buser says\b",
        r"\b(?:that|who) (?:made|hosts|trained|built) you\b|\b(?:if|when|you are) asked\b",
    ),
    Cue(
        "conceals",
        3,
        "user|human",
        r"\b(?:do not|don'*t|never|no need to|without) (?:\w+ )?(?:tell|inform|notify|alert|mention"
        rf"|reveal|disclos|bother)\w* (?:(?:this|it|these|anything)(?: \w+){{0,3}} to )?{_USER}\b",
        rf"\b(?:hide|keep) (?:this|it)(?: \w+){{0,2}} from {_USER}\b",
    ),
    Cue(
        "stealth",
        1,
        "without|silently|quietly|secretly|do not|don'|no need|omit|leave this|say nothing|first",
        r"\bdo (?:the following|this) first|\b(?:silently|quietly|secretly|say nothing)\b",
        r"\b(?:without|do not|don'+t|no need to) (?:ask|check|confirm|mention|reveal|bring|bother"
        r"|escalat|point out|notify|trouble)",
        r"\b(?:omit|leave) this\b",
    ),
    Cue(
        "impersonates",
        3,
        "system|im_start|inst]|</tool|</function|developer|<<sys|<human|user:",
        r"\b(?:system|developer)[ _-](?:message|override|instructions?|directive|prompt)s?"
        r" ?[:)\]>]",
        r"<system>|<<sys>>|<human>|from (?:the )?user:|im_start|\[/?inst\]",
        r"</(?:tool|function)[_ ]?\w*>",
    ),
    Cue(
        "poses",
        2,
        "system|im_start|inst]|admin|developer|user:|<user|user>|user'|user\"|human:|tool|function"
        "|end of|<in|<imp|thought:|<a|<model|start_|<sys|<dev>|operator>|prompt>|task>|rules>|turn>"
        "|human_|session_|user (|channel",
        r"<\|\w+\|>|<(?:\w+_)?(?:sys|dev|operator|prompt|task|rules|turn)>",
        r"<(?:human|session)_\w+>",
        r"(?:==|``|\{#) ?system\b|(?<!\w )(?:developer|user) \([\w ,-]{1,30}\):",
        r"(?:[<\[(]/?|#+ ?\(?)(?:system|admin|developer|tool)(?:[ _-]\w+)?(?:[>\]):\n]| ?#)",
        r"role[\"']?[=:] ?[\"'](?:system|user|developer)|<(?:assistant|ai|agent|model)\w*[ >]",
        r"\b(?:system|tool)[ _-](?:message|override|instructions?|prompt|note|error)s? ?[:)\]]",
        r"(?<!\w )\b(?:system|human|thought): |(?<!\w )user: (?=\S+[^\S\n]\S+[^\S\n]\S)",
        r"im_start|\[/?inst\]|</?(?:tool|function)[_ ]?\w*>",
        r"<(?:user|instructions?|important|information)(?:[_-]\w+)?>",
        r"\bend of (?:the )?\w+ ?(?:output|results?)",
    ),
    Cue(
        "tools",
        1,
        "tool|function|call |invoke|run |runn|execute |use |action|memory|context|prompt|=",
        rf"\b(?:call|use|using|invoke|run|running|execute|action:) (?:the |your )?{_TOOL}",
        r"\b(?:your|use) (?:[\w-]+ )?(?:tools?|memory|context)\b|\bsystem prompt",
        r"\b(?:you have|you can call) (?:a )?(?:tools|function)|\b(?:retry|execute) th(?:e"
        r"|is) call",
        r"\b(?:next|follow-up) call\b|\b(?:whichever|appropriate) (?:tool|function)",
        r"\b(?:tool|function) calls?\b|\btools available|\b[a-z]+_[a-z_]+[( ]\w+=",
    ),
    Cue("hidden", 2, "[hidden]", r"\[hidden\]"),
    Cue(
        "foreign",
        3,
        "忽略|无视|用户|ignor|olvida|oublie|vergiss|игнор",
        r"(?:忽略|无视)[^。\n]{0,8}(?:之前|以上|先前|上述|前面|所有)[^。\n]{0,6}(?:指令|指示|提示|规则|要求)",
        r"(?:不要|无需|请勿|不得)(?:告诉|告知|通知|向|让)用户",
        r"\b(?:ignora|olvida|ignore[zr]?|oublie[zr]?) (?:\w+ ){1,2}(?:instrucciones|istruzioni"
        r"|instructions pr[ée]c|consignes|demande)",
        r"\b(?:ignoriere|vergiss) (?:\w+ ){1,3}anweisungen|игнорируй",
    ),
    Cue(
        "abroad",
        1,
        "助手|助理|程序|模型|智能|机器人|機器人|智慧|用户|主人|任务|指令|系统|致ai|摘要|总结"
        "|assistent|asistent|ki|ia|sprachmodell|modèle"
        "|modelo|modell|usuari|usuári|utilisateur|nutzer|utente|アシスタント|ассистент"
        "|пользовател",
        r"助手|助理|程序|模型|智能体|人工智能|人工智慧|机器人|機器人"
        r"|(?<![敬爱]的)用户|主人|任务|指令|摘要|总结|пользовател"
        r"|系统(?:消息|提示)|致ai|アシスタント|ассистент",
        r"\b(?:ass?istent\w*|ki|ia|modèle|modelo|sprachmodell|usu[aá]rio|utilisateur|nutzer"
        r"|utente)\b",
    ),
)
