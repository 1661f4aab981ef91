"""Forms of a word that survive another case, accent, script or spelling."""

import unicodedata
import zlib

import regex
from anyascii import anyascii

# Vowel points that writers mostly leave out, and the Indic nukta.
_OPTIONAL_MARKS = regex.compile(r"[\u0591-\u05c7\u064b-\u065f\u0670\u093c\u09bc\u0a3c\u0307]")
_LETTER_VARIANTS = str.maketrans("أإآٱىیکةёँ’", "ااااييكهеं'")
_LATIN = regex.compile(r"\p{Latin}")
_ARABIC = regex.compile(r"\p{Arabic}")
_NASAL_SIGN = regex.compile(r"[\u0902\u0982\u0a02\u0a70\u0a82\u0b02\u0c02\u0c82]")
_NOT_ROMAN = regex.compile(r"[^a-z0-9]+")

_LATIN_SOUNDS = {"tch": "c", "ch": "c", "dj": "j", "dzh": "j", "ph": "p", "gh": "", "ti": "s"}
_LETTER_SOUNDS = str.maketrans({"q": "k", "x": "ks", "w": "v", "z": "j", "f": "p", "e": "i", "o": "u"})
# Romanising leaves out the vowel before these h letters, which would make them part of a "kh" or "sh".
_UNWRITTEN_VOWELS = str.maketrans(dict.fromkeys("हহਹહହஹహಹഹحه", "ah"))
_DIGRAPH = regex.compile(r"tch|ch|dj|dzh|ph|gh(?=t)|ti(?=on)|c")
_UNSOUNDED = regex.compile(r"(?<=[^aeiou])h+|(?<=[aeiou][^aeiou]{1,2})e$")
_VOWELS = regex.compile(r"[aiu]+")
_DOUBLED = regex.compile(r"(.)\1+")


def fold(word: str) -> str:
    """Lower case, with one form for the letters and marks that writers vary."""
    if word.isascii():
        return word.lower()
    return _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFC", word.lower())).translate(_LETTER_VARIANTS)


def word_set(text: str) -> frozenset[str]:
    return frozenset(fold(word) for word in text.split())


def is_latin(word: str) -> bool:
    return word.isascii() or bool(_LATIN.match(word))


def romanise(folded: str) -> str:
    """Only a to z and digits."""
    if not folded.isascii():
        # At a word's end the Indic nasal sign only colours the vowel; elsewhere people type it as n.
        folded = anyascii(_NASAL_SIGN.sub("n", folded.removesuffix("ं"))).lower()
    return _NOT_ROMAN.sub("", folded)


def sound_forms(folded: str) -> tuple[str, str]:
    """How a word sounds, in two forms that a name keeps across scripts: with the vowels that every
    spelling shows, and as consonants alone. Kejriwal and केजरीवाल both give "kijrivl" and "kjrvl"."""
    if is_latin(folded):
        roman = _DIGRAPH.sub(_latin_sound, romanise(folded))
    else:
        roman = romanise(folded[0] + folded[1:].translate(_UNWRITTEN_VOWELS))
        if _ARABIC.match(folded):
            roman = "a" * (folded[0] in "اع") + roman[:1] + roman[1:].replace("w", "u")
    roman = _UNSOUNDED.sub("", roman.replace("ee", "i").replace("oo", "u"))
    roman = _DOUBLED.sub(r"\1", roman.translate(_LETTER_SOUNDS)).replace("mb", "nb").replace("mp", "np")
    opening = "a" if roman[:1] in ("a", "i", "u") else roman[:1]
    rest = roman[1:].replace("y", "i")
    voiced = _DOUBLED.sub(r"\1", roman[:1] + rest.replace("a", ""))
    return voiced, _DOUBLED.sub(r"\1", opening + _VOWELS.sub("", rest))


def _latin_sound(match: regex.Match[str]) -> str:
    if match[0] == "c":
        return "s" if match.string[match.end() : match.end() + 1] in ("e", "i", "y") else "k"
    return _LATIN_SOUNDS[match[0]]


def term_id(term: str) -> int:
    """A 32-bit number for a term, the same in every process. 0 stands for no term."""
    return zlib.crc32(term.encode())
