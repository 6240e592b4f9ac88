"""Bytes to text, for the mail parts and pages that declare a charset, rightly or not."""

from bs4 import UnicodeDammit


def decode_part(data: bytes, charset: str | None) -> str:
    if not data:
        return ""
    encodings = [*filter(None, [charset]), "utf-8", "cp1252", "latin-1"]
    return UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""


def decode_page(data: bytes) -> str:
    page = UnicodeDammit(data, user_encodings=["utf-8"], is_html=True).unicode_markup or ""
    return page.replace("\r\n", "\n").replace("\r", "\n")
