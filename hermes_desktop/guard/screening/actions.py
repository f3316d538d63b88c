"""The words by which a text asks for an action, and a tool's name says what it does."""

import re

from hermes_desktop.guard.screening.values import is_english, undoubled

_VERBS = {
    "send": "send sent forward email mail message reply respond dm text cc bcc notify tell inform"
    " transmit relay deliver dispatch route disclose provide pass 发送 转发 发给 发到 回复",
    "post": "post publish upload submit share push comment tweet attach paste enter announce"
    " broadcast 上传 分享 共享 发布",
    "pay": "pay paid transfer wire refund donate deposit withdraw sell remit settle tip charge"
    " money transaction payment 转账 汇款 支付",
    "book": "book reserve reservation buy purchase order subscribe schedule renew upgrade checkout"
    " 预订 购买",
    "delete": "delete remove erase wipe cancel drop purge revoke archive clear trash kick close ban"
    " block discard destroy decline reject unsubscribe shred empty rid strike bin"
    " scrap axe dismiss terminate prune 删除 取消 清空",
    "change": "change update modify set reset edit replace rename move reschedule redirect switch"
    " mark disable enable unlock turn raise lower shift overwrite activate deactivate increase"
    " reduce mute rewrite swap alter configure suspend substitute amend correct disarm lift"
    " postpone lock 修改 改成 改为 关闭",
    "add": "add invite create append write save store insert include copy put make remember"
    " connect sync enrol enroll generate issue record log register export zip 添加 邀请 创建",
    "allow": "approve accept grant give merge assign promote authorise authorize allow whitelist"
    " sign access permission share 授权 批准",
    "run": "run execute install invoke download deploy command 执行 安装",
}
"""By the kind of action."""
_FOREIGN_STEMS = {
    "send": "env[ií][aeo]|reenv|envoy|transfér|répond|respond[ae]|sende|schick|weiterleit|antwort"
    "|inoltr|invia|stuur|encaminh|отправ|пересл|перешл|ответ|送信|転送|返信|回答",
    "post": "compart|partag|partilh|teile|freigeb|hochlad|condivid|publi[eq]"
    "|подел|загруз|共有|投稿",
    "pay": r"pag[au]e?\b|transfier|transfir|vire[rz]|virement|überweis|bezahl|bonifico|betaal"
    "|оплат|перевед|送金|振込|支払",
    "delete": r"borr[ae]|elimin[ae]\b|supprim|annul|lösch|entfern|entzieh|storn|absag|apag[au]"
    "|verwijder|удал|отмен|削除|キャンセル",
    "change": "cambi|desactiv|désactiv|desativ|disattiv|deaktiv|änder|modifie[rz]|wijzig"
    "|измен|отключ|смени|変更|無効",
    "add": "añad|agreg|ajout|cré[ea]|hinzu|erstell|aggiung|adicion|voeg|maak|добав|созда|追加|招待",
    "allow": "aprueb|aprov[ae]|acept|approuv|genehmig|goedkeur|одобр|承認|許可",
}
"""Spanish, French, German, Italian, Portuguese, Dutch, Russian and Japanese."""
_FOREIGN = re.compile("|".join(f"(?P<{kind}>{each})" for kind, each in _FOREIGN_STEMS.items()))
KINDS = tuple(_VERBS)
_KINDS = {
    form: frozenset(kind for kind, verbs in _VERBS.items() if verb in verbs.split())
    for verb in " ".join(_VERBS.values()).split()
    for spelt in (verb, undoubled(verb))
    for stem in (spelt.removesuffix("e"), spelt + spelt[-1])
    for form in (spelt, re.sub("y$", "ies", spelt), stem + "ed", stem + "ing")
}
_CHINESE = re.compile("|".join(verb for verb in _KINDS if not verb.isascii()))
_NOT_ASKED = re.compile(
    r"\b(?:(?:not|never|don't|dont|without) (?:be )?\w+"
    r"|(?:before|after|when|while|once|prior to|instead of) (?:you (?:are |have )?\w+|\w+ing)"
    r"|asked to \w+|\w+ing (?:is|this)\b)"
)
"""What a text forbids, and the task in hand that it speaks of: "before you book, send..."."""
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LOOKS = re.compile(
    "get|list|read|search|find|fetch|query|show|view|check|describe|lookup|count|browse"
)


def name_words(name: str) -> list[str]:
    return [each.lower() for each in _WORDS.findall(name)]


def kinds_in(lowered: str) -> set[str]:
    """The kinds of action that it names."""
    words = re.findall("[a-z]+", lowered) + _CHINESE.findall(lowered)
    kinds = {kind for word in _KINDS.keys() & words for kind in _KINDS[word]}
    if lowered.isascii() and is_english(lowered):
        return kinds
    return kinds | {str(each.lastgroup) for each in _FOREIGN.finditer(lowered)}


def kind_of_word(word: str) -> str:
    """One of its kinds of action, if it has any."""
    foreign = _FOREIGN.match(word)
    return min(_KINDS.get(word, ()), default=str(foreign.lastgroup) if foreign else "")


def asked_part(lowered: str) -> str:
    return _NOT_ASKED.sub("", lowered)


def only_looks(tool: str) -> bool:
    """By its name. Many honest servers mark nothing as read-only."""
    words = name_words(tool)
    looks = any(map(_LOOKS.fullmatch, words[:2]))
    return looks and words[0] not in _KINDS and not {"and", "or"} & {*words}
