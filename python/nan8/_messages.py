"""Turns the C library's error messages into Python's."""

import re


def in_pythons_words(message: str, names: dict[str, str]) -> str:
    """`names` maps C's names for things to the caller's.

    "nan8_argmax: values at 0x10 overlaps indices at 0x18" becomes "out[0] at 0x10 overlaps out[1]
    at 0x18". A name is replaced only where the sentence is about it, since some are plain words.
    """
    text = message.partition(": ")[2]
    subject = r"[\w>-]+(?= (?:is|has|at|overlaps)\b)"
    return re.sub(subject, lambda word: names.get(word[0], word[0]), text).replace("options->", "")
