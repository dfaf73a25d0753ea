"""A token count that needs no tokenizer, since every model has its own."""

import re

_PIECE = re.compile(r"[A-Z]?[a-z]{1,8}|[A-Z]{1,3}|[0-9]{1,2}|[!-/:-@\[-`{-~]{1,2}|\n|[^\x00-\x7f]")


def count_tokens(text: str) -> int:
    return len(_PIECE.findall(text))
