"""English word lists, with which relation names and noun phrases are parsed without a tagger."""

import re


def _split_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PREPOSITIONS = _split_words(
    "about after against as at before by for from in into near of on over to under with within"
)
_VERBS = _split_words(
    """acquire activate advise affect appear attack attend belong bind border build buy cause coach
    collaborate compete compose contain create cure decrease defeat depend design develop die
    direct discover employ establish flow follow found give govern graduate hire include increase
    induce inhibit interact invent invest join kill lead live make manage manufacture marry meet
    operate own participate perform play prescribe prevent produce publish receive reduce regulate
    relieve replace report represent require reside run sell serve speak sponsor star study succeed
    sue suffer supply support take teach treat use visit win work write"""
)
_IRREGULAR_PAST_FORMS = _split_words(
    """became began born bought built gave given grew held known led left made met paid ran shot
    sold spoke spoken taken taught took went won written wrote"""
)
# Before a preposition, these are active ("studied at") and other past forms passive ("born in").
INTRANSITIVE_PAST_FORMS = _split_words(
    """appeared belonged collaborated competed died emigrated graduated grew interacted invested
    lived merged moved occurred originated participated partnered performed played ran resided
    resigned retired served settled spoke starred studied suffered taught traveled went worked
    wrote"""
)
_NOUNS_ENDING_IN_S = _split_words("diabetes headquarters measles premises series species")


def split_name(name: str) -> list[str]:
    """Return the words of a name in snake case or camel case. Only acronyms keep their case."""
    words = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", name)
    is_upper = name.isupper()
    return [w if w.isupper() and len(w) > 1 and not is_upper else w.lower() for w in words if w]


def is_base_verb(word: str) -> bool:
    """Return whether `word` is a common verb's infinitive."""
    return word in _VERBS


def is_present_verb(word: str) -> bool:
    """Return whether `word` is a common verb's third person singular."""
    return word in _PRESENT_FORMS


def is_past_form(word: str) -> bool:
    """Return whether `word` looks like a past tense or a past participle."""
    return word in _IRREGULAR_PAST_FORMS or (word.endswith("ed") and not word.endswith("eed"))


def has_s_suffix(word: str) -> bool:
    """Return whether `word` looks like a plural noun or a third person singular verb."""
    return bool(re.search(r"[^isu]s$", word)) and word not in _NOUNS_ENDING_IN_S


def inflect_present(verb: str) -> str:
    """Return the third person singular of the infinitive `verb`."""
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return f"{verb}es" if verb.endswith(("ch", "sh", "s")) else f"{verb}s"


def add_article(noun_phrase: str) -> str:
    """Prefix "a" or "an", unless `noun_phrase` has an article."""
    first_word, _, rest = noun_phrase.partition(" ")
    if first_word.lower() in ("a", "an", "any", "the"):
        return f"{first_word.lower()} {rest}"
    return f"{'an' if noun_phrase[0].lower() in 'aeiou' else 'a'} {noun_phrase}"


_PRESENT_FORMS = frozenset(map(inflect_present, _VERBS))
