from io import BytesIO

import pytest

from knownfix.markup.charset import decode, decode_stream

BUILD = "[1/9] Building CXX object src/main.o\n" * 50


def streamed(content):
    return "".join(decode_stream(BytesIO(content)))


@pytest.mark.parametrize("read", [decode, streamed])
@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("error: cannot open café.txt", "cp1252"),
        ("KeyError: 'año'", "cp1252"),
        ("Error in library(x) : there is no package called ‘x’", "cp1252"),
        ("错误：找不到指定的模块", "gbk"),
        ("指定されたモジュールが見つかりません。", "cp932"),
        ("Ошибка: не удается найти указанный файл", "cp1251"),
        ("ไม่พบไฟล์ที่ระบุในระบบ กรุณาลองใหม่อีกครั้ง", "cp874"),
        ("\x1b[31merror\x1b(B\x1b[m: é", "utf-8"),
        ("error: é", "utf-8-sig"),
        ("error: é\u010a", "utf-16"),
    ],
)
def test_one_line_is_enough_to_tell_the_charset(read, line, encoding):
    assert read(f"{BUILD}{line}\n".encode(encoding)) == f"{BUILD}{line}\n"


def test_a_stray_byte_leaves_the_other_lines_alone():
    assert streamed("‘x’ 错误\n".encode() + b"caf\xe9\n" + "é".encode()) == "‘x’ 错误\ncafé\né"


@pytest.mark.parametrize("piece", ["错误\n", "错误 "])
def test_no_character_is_split_between_chunks(piece):
    assert streamed(piece.encode() * 160_000) == piece * 160_000


def test_a_stated_charset_counts_only_if_it_is_one():
    assert decode("Dvořák".encode("iso-8859-2"), "ISO-8859-2") == "Dvořák"
    assert decode("Dvořák".encode(), "unknown-8bit") == "Dvořák"
