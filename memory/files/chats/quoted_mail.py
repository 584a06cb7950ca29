"""Separates what an email's sender wrote from the messages that it quotes or forwards, and its signature."""

import re
from dataclasses import dataclass

_FROM = "from|von|de|da|van|från|fra|od|от|发件人|差出人"
_DATE = (
    "sent|date|gesendet|datum|envoyé|enviado(?: el)?|enviada em|fecha|inviato|data|verzonden|skickat|sendt"
    "|отправлено|дата|发送时间|送信日時"
)
_SUBJECT = "subject|betreff|objet|asunto|assunto|oggetto|onderwerp|ämne|emne|тема|主题|件名"
_OTHER = "to|cc|bcc|reply-to|importance|an|à|para|a|aan|till|til|кому|收件人|宛先"
_HEADER = re.compile(
    rf"\*{{0,2}}(?:(?P<from>{_FROM})|(?P<date>{_DATE})|(?P<subject>{_SUBJECT})|{_OTHER})"
    r" ?[:：]\*{0,2} ?(?P<value>.*)",
    re.IGNORECASE,
)
_ORIGINAL = re.compile(
    r"-{2,} ?(?:original|ursprüngliche|message d.origine|mensaje original|messaggio originale"
    r"|mensagem original|oorspronkelijk|исходное|(?:please )?(?:type your )?reply above)[^-]{0,40}-{2,}"
    r"|##- .* -##",
    re.IGNORECASE,
)
_FORWARDED = re.compile(
    r"[- ]*(?:(?:begin )?forwarded message|weitergeleitete nachricht|anfang der weitergeleiteten nachricht"
    r"|message transféré|début du message (?:transféré|réexpédié)|mensaje reenviado|messaggio inoltrato"
    r"|mensagem encaminhada|doorgestuurd bericht)[- :]*",
    re.IGNORECASE,
)
_WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|a écrit|escribió|ha scritto|escreveu|schreef|skrev|kirjoitti|napisał|пишет"
    r"|написал)|写道|작성",
    re.IGNORECASE,
)
_WHEN = re.compile(r"\d:\d\d|\b(?:19|20)\d\d\b|\d/\d\d?/\d")
_OPENS_ATTRIBUTION = re.compile(r"(?:On|Am|Le|El|Il|Em|Op|Den) .*\d")
_DEVICE = re.compile(
    r"(?:Sent (?:from|with|via) (?:my )?(?:iPhone|iPad|Android|Samsung|Galaxy|BlackBerry|Outlook|Mail|Yahoo"
    r"|Proton|phone|mobile)|Get Outlook for|Von meinem \S+ gesendet|Envoyé de mon|Enviado (?:desde mi|do meu)"
    r"|Inviato da \S+$).{0,60}"
)
_SIGN_OFF = re.compile(
    r"(?:(?:(?:best|kind|warm|warmest|with) )?(?:regards|wishes)|best|all the best|cheers|(?:many )?thanks"
    r"|thank you|thanks (?:again|and regards|& regards)|(?:yours )?(?:sincerely|faithfully|truly)|yours|love"
    r"|(?:mit freundlichen|viele|beste|liebe) grü(?:ß|ss)en?|(?:bien )?cordialement|(?:un )?saludos?"
    r"|atentamente|atenciosamente|cordiali saluti|met vriendelijke groet(?:en)?|с уважением)[,.!]?",
    re.IGNORECASE,
)
_DISCLAIMER = re.compile(
    r"\W*(?:confidentiality notice|(?:disclaimer: |the information (?:contained )?in )?"
    r"this (?:e-?mail|message)\b.{0,120}\b(?:intended (?:solely|only)"
    r"|(?:confidential|privileged)\b.{0,80}\b(?:intended|privileged)))",
    re.IGNORECASE,
)
_SIGNED = re.compile(r"[^\W\d_a-z][^\s\d:]*(?: [^\s\d:]+){0,3}(?<![.!?])")  # a line that could be a name
_POSTSCRIPT = re.compile(r"P\.? ?S\b", re.IGNORECASE)
_SAYS_SOMETHING = re.compile(r"\b(?:I|[Ww]e|[Mm]y|[Yy]ou|is|are|was|will|has|have)\b|\?$")
_MAX_SIGNATURE = 12  # lines
_WRAPPED = 58  # a line this long was broken by the program, and not by the writer


@dataclass(frozen=True)
class Forwarded:
    sender: str
    date: str
    body: str


def split_forwarded(text: str, is_forward: bool) -> tuple[str, Forwarded | None]:
    """Outlook marks a forwarded message as it does a quoted one, so only the subject tells them apart."""
    lines = text.split("\n")
    for number, line in enumerate(lines):
        marked = _FORWARDED.fullmatch(line.strip("> ")[:100]) and (is_forward or not line.startswith(">"))
        if not marked and not _opens_headers(lines, number):
            continue
        if not marked and not is_forward:
            break
        rest = lines[number + bool(marked) :]
        if next(filter(str.strip, rest), "").startswith(">"):  # as Apple Mail forwards
            rest = [re.sub(r"^> ?", "", each) for each in rest]
        return "\n".join(lines[:number]), _forwarded(rest)
    return text, None


def own_words(text: str, sender: str) -> str:
    lines = [line.replace("\xa0", " ").replace("\u202f", " ").rstrip() for line in text.split("\n")]
    lines = _without_signature(_without_quotes(lines), sender)
    return re.sub(r"\n{3,}", "\n\n", _unwrapped(lines)).strip()


def _forwarded(lines: list[str]) -> Forwarded:
    sender, date, body = "", "", len(lines)
    for number, line in enumerate(lines):
        if header := _HEADER.match(line.strip()):
            sender = sender or (header["value"] if header["from"] else "")
            date = date or (header["value"] if header["date"] else "")
        elif line.strip() and not ("@" in line and number and lines[number - 1].strip()):
            body = number
            break
    return Forwarded(sender or "Unknown sender", date, "\n".join(lines[body:]))


def _opens_headers(lines: list[str], number: int) -> bool:
    """Whether an earlier message's From and Date stand here."""
    if not ((first := _HEADER.match(lines[number].strip())) and first["from"]):
        return False
    following = [found for line in lines[number + 1 : number + 9] if (found := _HEADER.match(line.strip()))]
    is_mail = "@" in first["value"] or any(found["subject"] for found in following)  # and not a journey
    return is_mail and any(found["date"] for found in following)


def _without_quotes(lines: list[str]) -> list[str]:
    """What is written between quotations is kept."""
    kept: list[str] = []
    for number, line in enumerate(lines):
        if _ORIGINAL.fullmatch(line.strip()[:200]) or _opens_headers(lines, number):
            break
        if line.lstrip().startswith(">"):
            continue
        if length := _attribution(lines, number):
            del kept[len(kept) - length + 1 :]
            if not _is_quoted_next(lines, number):
                break  # nothing marks where the quotation ends
        else:
            kept.append(line)
    return kept


def _attribution(lines: list[str], number: int) -> int:
    """How many lines, ending with this one, say "On Monday, Mia wrote:"."""
    if not lines[number].endswith((":", "：")) or len(lines[number]) > 300:
        return 0
    above = [line for line in lines[max(number - 2, 0) : number] if not line.startswith(">")]
    length = 1
    if not _OPENS_ATTRIBUTION.match(lines[number]):
        starts = (
            n for n in (1, 2) if len(above) >= n and all(above[-n:]) and _OPENS_ATTRIBUTION.match(above[-n])
        )
        length += next(starts, 0)
    text = " ".join(lines[number - length + 1 : number + 1])
    wrote, dated, addressed = bool(_WROTE.search(text)), bool(_WHEN.search(text)), "@" in text
    if _is_quoted_next(lines, number):
        return length if wrote or (dated and addressed) else 0
    timed = _OPENS_ATTRIBUTION.match(text) and re.search(r"\d:\d\d", text)
    return length if wrote and dated and (addressed or timed) else 0


def _is_quoted_next(lines: list[str], number: int) -> bool:
    return next(filter(None, lines[number + 1 : number + 6]), "").lstrip().startswith(">")


def _without_signature(lines: list[str], sender: str) -> list[str]:
    lines = [line for line in lines if not _DEVICE.fullmatch(line.strip())]
    for number, line in enumerate(lines):
        if line == "--" or (number and _DISCLAIMER.match(" ".join(lines[number : number + 4])[:400])):
            lines = lines[:number]
            break
    postscript = next((n for n, line in enumerate(lines) if n and _POSTSCRIPT.match(line)), len(lines))
    filled = [n for n in range(postscript) if any(map(str.isalnum, lines[n])) or not lines[n].isascii()]
    end = filled[-1] + 1 if filled else 0
    names = {sender.casefold(), sender.casefold().partition(" ")[0]}
    texts = [*(lines[n].strip(" -–—*") for n in filled), ""]
    # From the end, for as long as the lines could be a name, a title or an address.
    for place in reversed(range(1, len(filled))[-_MAX_SIGNATURE:]):
        above, line, below = texts[place - 1 : place + 2]
        closing, _, signed = line.partition(", ")
        if _SIGN_OFF.fullmatch(closing) and signed.casefold() in {"", *names}:
            if not below or below.casefold() in names or _SIGNED.fullmatch(below):
                end = filled[place]
        elif line.casefold() in names:
            if not lines[filled[place] - 1] and not above.endswith(":"):
                end = filled[place]
        elif len(line) > 100 or _SAYS_SOMETHING.search(line) or _is_sentence(line):
            break
    return [*lines[:end], "", *lines[postscript:]]


def _is_sentence(line: str) -> bool:
    return line.endswith(".") and sum(word.islower() for word in line.split()) > 2


def _unwrapped(lines: list[str]) -> str:
    parts = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        runs_on = _WRAPPED <= len(line) <= 80 and re.match(r"[^\s*•|-](?!\d?[.)] )", following)
        parts.append(line + (" " if runs_on else "\n"))
    return "".join(parts)
