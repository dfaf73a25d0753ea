"""One form for a word and its inflections. Hooks import this."""

import re
from functools import lru_cache
from os.path import commonprefix

from Stemmer import Stemmer

# With no cache of their own they hold no state between words.
_ENGLISH, _RUSSIAN = Stemmer("english", 0), Stemmer("russian", 0)
_INFLECTION = re.compile(r"(?:y|ie[sd]|e?d|y?ings?|'?e?s?)$")
_NO_VOWEL = re.compile(r"[^aeiouy]{2,}[^aeiouys]s")


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Of a word in lower case, in English or Russian. Any other stays as it is."""
    if not word.isascii():
        return str(_RUSSIAN.stemWord(word))
    if _NO_VOWEL.fullmatch(word):  # Snowball sees no plural in "500s" or "sdks"
        return word[:-1]
    root = str(_ENGLISH.stemWord(word))
    # Snowball also takes "exception" to "except" and "strictly" to "strict". A rule turns on such a difference, so
    # an ending that is no inflection is put back.
    ending = word[len(commonprefix([word, root])) :]  # noqa: RUF071
    if ending != "ly":
        ending = ending.removeprefix(root[-1:])  # a doubled letter
    return root + _INFLECTION.sub("", ending, count=1)
