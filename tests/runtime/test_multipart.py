"""The reader of parts, with python-multipart's parser as the judge."""

from random import Random

import pytest
from python_multipart.multipart import MultipartParser

from apivow.runtime.errors import Invalid
from apivow.runtime.requests.multipart import PartReader

HEAD = b"Content-Disposition: form-data; name=a"
SCRAPS = [b"\r", b"\n", b"\r\n", b"-", b"--", b"b", b"\r\n--", b"\r\n--b", b"\r\n--bb", b"x", b" "]


def parts_of(*pieces):
    reader = PartReader("multipart/form-data; boundary=bb")
    for piece in pieces:
        reader.write(piece)
    return reader.finish()


def contents_by_the_library(body):
    contents, ends = [], []
    callbacks = {
        "on_part_begin": lambda: contents.append(bytearray()),
        "on_part_data": lambda data, start, end: contents[-1].extend(data[start:end]),
        "on_end": lambda: ends.append(True),
    }
    try:
        MultipartParser("bb", callbacks).write(body)
    except ValueError:
        return None
    return contents if ends else None


def test_content_that_resembles_a_delimiter_is_read_alike_however_it_is_cut():
    random, taken = Random(1), 0
    for _ in range(2000):
        body = random.choice([b"", b"\r\n", b"A preamble\r\n"])
        sizes = random.choices(range(6), k=random.randrange(4))
        contents = [b"".join(random.choices(SCRAPS, k=size)) for size in sizes]
        for content in contents:
            body += b"--bb%b\r\n%b\r\n\r\n" % (random.choice([b"", b" \t"]), HEAD)
            body += content and content + b"\r\n"
        body += b"--bb--" + random.choice([b"", b"\r\n", b"\r\nAn epilogue\r\n--bb\r\n"])
        if contents_by_the_library(body) == contents:
            taken, size = taken + 1, random.randrange(1, 60)
            pieces = [body[start : start + size] for start in range(0, len(body), size)]
            assert [part.data for part in parts_of(body)] == contents, body
            assert [part.data for part in parts_of(*pieces)] == contents, (body, size)
    assert taken > 1500


def test_a_large_body_is_read_alike_wherever_a_slice_of_it_ends():
    for size in range(64 * 1024 - 110, 64 * 1024):
        contents = [b"x" * size, b"", b"\r\n--b" * 30_000, b"y"]
        body = b"".join(b"--bb\r\n%b\r\n\r\n%b\r\n" % (HEAD, content) for content in contents)
        assert [part.data for part in parts_of(body + b"--bb--")] == contents


@pytest.mark.parametrize(
    ("disposition", "names"),
    [
        (rb'form-data; name="a;b"; filename="c; name=d"', ("a;b", "c; name=d")),
        (rb'form-data; name="a\"b"; filename="C:\up\c.txt"', ('a"b', "c.txt")),
        (b"Form-Data;filename=c;NAME=a ", ("a", "c")),
        ('form-data; name="é"'.encode(), ("é", None)),
    ],
)
def test_names(disposition, names):
    [part] = parts_of(b"--bb\r\ncontent-disposition:%b\r\n\r\n\r\n--bb--" % disposition)
    assert (part.name, part.filename) == names


@pytest.mark.parametrize(
    ("coding", "sent"), [(b"Base64", b"w6kg\r\nw6k="), (b"quoted-printable", b"=C3=A9 =\r\n=C3=A9")]
)
def test_a_transfer_encoding_is_undone(coding, sent):
    body = b"--bb\r\n%b\r\nContent-Transfer-Encoding: %b\r\n\r\n%b\r\n--bb--" % (HEAD, coding, sent)
    for cut in range(len(body)):
        assert parts_of(body[:cut], body[cut:])[0].data == "é é".encode()


@pytest.mark.parametrize(
    ("start", "words"),
    [
        (b"--bb x\r\n" + HEAD, "malformed header"),
        (b"--bb\r\nA: b\n" + HEAD, "malformed header"),
        (b"--bb\r\n%b\r\n folded" % HEAD, "malformed header"),
        (b"--bb\r\nA: b", "no name"),
        (b"--bb\r\n" + HEAD + b"\xff", "not UTF-8"),
        (b"--bb\r\n" + HEAD + b"\r\nA: b" * 8, "8 headers"),
        (b"--bb" + b" " * 100_000, "one part's headers"),
        (b"--bb\r\nA: " + b"b" * 40_000, "one part's headers"),
    ],
    ids=range(8),
)
def test_a_bad_head_is_refused(start, words):
    with pytest.raises(Invalid) as raised:
        parts_of(start + b"\r\n\r\n\r\n--bb--")
    assert words in raised.value.reason


@pytest.mark.parametrize("preamble", [b"\n", b"\r", b"A preamble\n", b"\xef\xbb\xbf", b" "])
def test_no_part_is_taken_for_the_preamble(preamble):
    body = preamble + b"--bb\r\n%b\r\n\r\n1\r\n--bb\r\n%b\r\n\r\n2\r\n--bb--" % (HEAD, HEAD)
    for cut in range(len(body)):
        assert [part.data for part in parts_of(body[:cut], body[cut:])] == [b"1", b"2"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"--bb\n%b\r\n\r\n1\r\n--bb--", "first boundary"),
        (b"--bbb\r\n%b\r\n\r\n1\r\n--bb--", "first boundary"),
        (b"--bb\r\n%b\r\n\r\n1\r\n--bb--2\r\n--bb--", "closing boundary"),
        (b"--bb\r\n%b\r\nContent-Transfer-Encoding: base64\r\n\r\nQQ==QQ==\r\n--bb--", "base64"),
        (b"--bb\r\n%b\r\nContent-Transfer-Encoding: base64\r\n\r\n____QUJD\r\n--bb--", "base64"),
    ],
    ids=range(5),
)
def test_a_body_is_refused_rather_than_read_in_part(body, words):
    body %= HEAD
    for cut in range(len(body)):
        with pytest.raises(Invalid) as raised:
            parts_of(body[:cut], body[cut:])
        assert words in raised.value.reason
