"""Gives each token its word class: HanTa's tags, mended where chat differs from the books it learned from."""

from functools import cache, lru_cache
from typing import Any

from hitherto.ingest.builtin.grammar.morphology import lemma, lemmas
from hitherto.ingest.builtin.grammar.phrases import is_companion
from hitherto.ingest.builtin.grammar.tokens import Form, Tag, Token
from hitherto.ingest.builtin.lexicon import words

# From the tags of the British National Corpus, by their first two or three letters.
_TAGS: dict[str, Tag] = {
    "AJ": "adjective", "AT": "determiner", "AV0": "adverb", "AVP": "preposition", "AVQ": "link", "CJ": "link",
    "CRD": "number", "DPS": "possessive", "DT0": "determiner", "DTQ": "link", "EX": "pronoun", "IT": "filler",
    "NN": "noun", "NP": "noun", "ORD": "adjective", "PN": "pronoun", "PNQ": "link", "POS": "'s", "PR": "preposition",
    "TO": "to", "VM": "modal", "VB": "verb", "VD": "verb", "VH": "verb", "VV": "verb", "XX": "not",
}  # fmt: skip
_FORMS: dict[str, Form] = {"B": "base", "I": "base", "Z": "s", "D": "past", "N": "participle", "G": "ing"}
# The tagger is slow and unsure on words that it has never met, so it is shown a familiar one of the class.
_STAND_INS: dict[Tag, str] = {
    "name": "London", "contact": "London", "number": "12", "date": "yesterday", "mark": ",", "filler": "oh",
    "adverb": "often", "noun": "table",
}  # fmt: skip
_ENDINGS = (("ing", "working"), ("ed", "worked"), ("ly", "quickly"), ("ss", "table"), ("s", "tables"))
_MISTAKEN = {"noun", "adjective", "preposition", "link", "determiner"}
_UNCHANGING = {"set", "put", "cut", "shut", "split", "run", "read", "let", "hit"}
_CLASSES = {"adverb": "ADV", "verb": "VERB"}


def tag(tokens: list[Token], formal: bool = False) -> list[Token]:
    """The tokens with their tags and lemmas, and with the words of a name joined."""
    _mark_names(tokens)
    if formal and tokens and _is_bare_singular(tokens):
        tokens[0].text, tokens[0].tag = tokens[0].text.title(), "name"
    tokens = _join_names(tokens)
    if not tokens:
        return []
    for token, found in zip(tokens, _hanta().tag_sent(list(map(_shown, tokens)), taglevel=0), strict=True):
        if not token.tag:
            token.tag = _TAGS.get(found[:3]) or _TAGS.get(found[:2], "noun")
            token.form = _FORMS.get(found[2:3], "") if token.tag == "verb" else ""
    for place, token in enumerate(tokens):
        _mend(token, tokens[:place], tokens[place + 1 :])
        _lemmatize(token)
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        # In "my 10 May session" the date tells which one, and not when the clause holds.
        opens = (
            before.tag in {"determiner", "possessive", "'s"}
            or before.form == "participle"
            or before.tag == "adjective"
        )
        if token.date and opens and after.tag in {"noun", "adjective"} and not token.text[0].islower():
            token.tag, token.date = "number", None
    return tokens


def make_verb(token: Token) -> None:
    word = token.word
    token.tag, token.lemma, token.plural = "verb", lemma(word, "VERB"), False
    if word == token.lemma:
        token.form = "base"
    else:
        token.form = "ing" if word.endswith("ing") else "s" if word.endswith("s") else "past"


@cache
def _hanta() -> Any:
    from HanTa import HanoverTagger

    # By full path, since HanTa would first try to unpickle a file of that name in the working directory.
    from importlib.resources import files

    return HanoverTagger.HanoverTagger(str(files("HanTa") / "morphmodel_en.pgz"))


@lru_cache(maxsize=50_000)
def _is_common(word: str) -> bool:
    """Whether this is an ordinary word, as against a name or a slip."""
    last = word.rpartition("-")[2]
    if lemmas(last) or word in words("grammar", "english") or word in {"'s", "&"}:
        return True
    return word in _hanta().cache and not _may_be_name(word)


@lru_cache(maxsize=50_000)
def _may_be_name(word: str) -> bool:
    return word in _hanta().cache and _hanta().tag_word(word, casesensitive=False)[0][0] == "NP0"


def _mark_names(tokens: list[Token]) -> None:
    plain = [token for token in tokens if not token.tag]
    shouted = len(plain) > 3 and all(token.text.isupper() or token.text == "'s" for token in plain)
    for place, token in enumerate(tokens):
        if token.tag or token.text == "I":
            continue
        word, opens = token.word, place == 0 or tokens[place - 1].text in {":", "!", "?", "(", "-", "—"}
        token.rare = not _is_common(word)
        if word in words("grammar", "fillers"):
            token.tag = "filler"
        elif token.text.isupper() and (is_companion(word) or word in words("nouns", "occupations")):
            token.tag = "noun"  # GP, CEO
        elif token.text != word and (token.rare or not (shouted or opens) or _opens_name(tokens, place)):
            token.tag = "name"
        else:
            token.text = word


def _opens_name(tokens: list[Token], place: int) -> bool:
    """Whether an ordinary word with a capital, at the start of a sentence, is a name: "Rose Hill lies…"."""
    word, after = tokens[place].word, tokens[place + 1 : place + 2]
    if word in words("grammar", "english") or word in words("grammar", "subordinators"):
        return False
    capital_follows = bool(after) and after[0].text.istitle() and after[0].text != "I" and not after[0].tag
    forms = lemmas(word)
    if [t.word for t in tokens[place + 1 : place + 3]] in (["is", "my"], ["is", "our"]):
        return "NOUN" in forms and not word.endswith("ing") and word not in words("nouns", "vague")
    is_verb = "VERB" in forms and (word not in forms.get("NOUN", ()) or word in words("verbs", "requests"))
    return _may_be_name(word) or (capital_follows and not is_verb and "NOUN" in forms and "ADV" not in forms)


def _is_bare_singular(tokens: list[Token]) -> bool:
    """Whether the first word is a name that is also a noun: "Skylark stores its sessions"."""
    first, following = tokens[0], tokens[1:2]
    if first.tag or not following or lemmas(first.word).get("NOUN", ("",))[0] != first.word:
        return False
    if first.word in words("grammar", "empty") | words("nouns", "vague") | words("nouns", "of documents"):
        return False
    acts = following[0].word.endswith("s") and "VERB" in lemmas(following[0].word) and len(tokens) > 2
    return set(lemmas(first.word)) <= {"NOUN", "VERB"} and (acts or following[0].tag == "number")


def _join_names(tokens: list[Token]) -> list[Token]:
    joined: list[Token] = []
    for token in tokens:
        joined.append(token)
        if size := _name_length(joined[-4:]):
            first = joined[-size]
            first.text, first.end = " ".join(part.text for part in joined[-size:]), token.end
            del joined[1 - size :]
    for token in joined:
        token.text = "and" if token.text == "&" else token.text
    return joined


def _name_length(last: list[Token]) -> int:
    """How many of these last tokens make one name, or 0."""
    shape = " ".join(t.tag if t.tag in {"name", "number"} and not t.title else t.word for t in last)
    if shape.endswith(("name name", "name number")):
        return 2
    if shape.endswith(("name & name", "name de name", "name van name", "name von name")):
        return 3
    if shape.endswith(("at name 's name", "to name 's name")):
        return 3
    for link, size in (("name of name", 3), ("name of the name", 4)):
        if shape.endswith(link) and lemmas(last[-size].word.rpartition(" ")[2]):
            return size
    return 0


def _shown(token: Token) -> str:
    if token.tag:
        return _STAND_INS[token.tag]
    word = token.text if token.text == "I" else token.word.rpartition("-")[2]
    if token.rare:
        return next((known for ending, known in _ENDINGS if word.endswith(ending)), "table")
    return word


def _mend(token: Token, before: list[Token], after: list[Token]) -> None:
    word, following = token.word, after[0].tag if after else ""
    if word.endswith("ed") and token.tag == "noun" and set(lemmas(word)) == {"VERB"}:
        make_verb(token)
    if token.tag in _CLASSES and lemmas(word) and _CLASSES[token.tag] not in lemmas(word):
        _follow_dictionary(token)
    if token.tag == "verb" and before and _is_noun_here(token, before[-1]):
        inflected = token.form == "participle" and word != lemma(word, "VERB")
        token.tag, token.form = "adjective" if inflected else "noun", ""
    elif token.tag in _MISTAKEN and "VERB" in lemmas(word) and _is_verb_here(token, before, after):
        make_verb(token)
    elif word == "for":
        token.tag = "preposition"
    elif word == "home" and (not before or (before[-1].word == "is" and len(before) > 1)):
        token.tag = "noun"
    elif word == "to":
        token.tag = "to" if following in {"verb", "adverb"} else "preposition"
    elif word in {"one", "ones", "mine"} and following not in {"noun", "adjective"}:
        token.tag = "pronoun"
    elif word == "her":
        token.tag = "possessive" if following in {"noun", "adjective", "determiner"} else "pronoun"
    elif word == "that" and before and before[-1].lemma in words("verbs", "take a clause") and after[2:]:
        token.tag = "link"
    if token.tag == "verb" and not before and word in words("grammar", "unmarked pasts"):
        token.form = "past" if word != "let" or following == "possessive" else token.form


def _is_verb_here(token: Token, before: list[Token], after: list[Token]) -> bool:
    word = token.word
    previous = next((t for t in reversed(before) if t.tag not in {"adverb", "filler", "not"}), None)
    if previous and previous.word in {"i", "we", "he", "she"}:
        return True
    if previous and previous.word in {"am", "been"} and word.endswith("ing"):
        return True
    if [t.word for t in before[-2:]] == ["and", "now"] and after:
        return after[0].tag in {"preposition", "name", "determiner", "number", "to"}
    opens = previous is None or previous.tag in {"mark", "link", "date"}
    inflected = word.endswith(("ed", "ing")) and lemma(word, "VERB") != word
    if not (opens and after and inflected):
        return False
    changes = word.endswith("ed") and any(
        lemma(word, "VERB") in words("verbs", v) for v in ("replace", "end")
    )
    takes_object = after[0].tag in {"determiner", "possessive", "name", "preposition", "to"}
    return takes_object or after[0].word in {"again", "now"} or (changes and not before)


def _follow_dictionary(token: Token) -> None:
    """The tagger guesses at a word that it has not met by its ending, and takes "welder" for an adverb."""
    if set(lemmas(token.word)) == {"NOUN"} and token.word not in words("grammar", "empty"):
        token.tag, token.form = "noun", ""


def _is_noun_here(token: Token, previous: Token) -> bool:
    after_article = previous.word in {"a", "an", "the", "my", "our", "your", "their", "new"}
    after_particle = previous.word in {"up", "off"} and token.form == "base"
    after_be = previous.word in {"is", "am", "are"} and token.word == lemma(token.word, "VERB")
    after_be = after_be and token.word not in _UNCHANGING
    return (
        after_article
        or after_particle
        or after_be
        or (previous.tag == "preposition" and token.form == "base" and previous.word != "to")
    )


def _lemmatize(token: Token) -> None:
    word = token.word
    if token.tag == "verb":
        token.lemma = "be" if word == "'s" else lemma(word, "VERB")
    elif token.tag == "noun":
        token.lemma = lemma(word, "NOUN")
        token.plural = token.lemma != word
    else:
        token.lemma = word
