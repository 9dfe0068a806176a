"""Which encoding a user's file is in."""

import codecs

_USUAL = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030")


def encoding_of(content: bytes) -> str | None:
    """The likeliest of the usual encodings, or None if it is not text. ASCII counts as the UTF-8 that may follow it."""
    import chardet

    name = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_USUAL)["encoding"]
    return name and codecs.lookup(name).name.replace("ascii", "utf-8")
