"""Folders and zips."""

import io
import os
import zipfile
from pathlib import Path

import pytest
from toy_documents import zipped

from semeval_c.documents import listing
from semeval_c.documents.listing import list_files, list_upload
from semeval_c.documents.reading import UnsupportedFormatError
from semeval_c.errors import DataError, UsageError
from semeval_c.files.records import RECORD_NAME

TEXTS = [".final essay.txt", "A.TXT", "Essay v1.2", "Zoë/a.md", "b/c/a.html", "out/mine.txt"]
OTHERS = ["code.py", "essay.pages", "photo.jpg"]
LITTER = [".DS_Store", "~$a.docx", "._A.TXT", "b/Thumbs.db", ".~lock.a.odt#", ".git/a.txt", "__MACOSX/b/a.txt"]
LITTER.append(f"out/{RECORD_NAME}")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def outcomes(entries):
    def outcome(entry):
        try:
            return entry.read().text
        except UnsupportedFormatError:
            return "other kind"
        except DataError as error:
            return str(error).removeprefix(f"{entry.name} ")

    return {entry.name: outcome(entry) for entry in entries}


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)


def test_a_folder_a_zip_and_an_upload_list_every_file_but_litter_alike():
    files = {name: name.encode() for name in [*LITTER, *OTHERS, *TEXTS]}
    write({f"class/{name}": content for name, content in files.items()} | {"class.zip": zipped({"b/": b""} | files)})
    expected = sorted([*zip(TEXTS, TEXTS, strict=True), *((name, "other kind") for name in OTHERS)])
    dropped = [entry for name in sorted(files) for entry in list_upload(f"class/{name}", files[name])]
    for entries in (
        dropped,
        list_files([Path("class")]),
        list_files([Path("class.zip")]),
        list_upload("class.zip", zipped(files)),
    ):
        assert [(name.partition("/")[2], outcome) for name, outcome in outcomes(entries).items()] == expected
        assert not any(entry.named for entry in entries)


def test_each_file_is_listed_once_and_our_own_output_never():
    write({"in/a.txt": b"a", "in/index.html": b"ours", "in/~$a.docx": b"", "notes.log": b"named"})
    Path("in/up").symlink_to(".")
    Path("in/gone.txt").symlink_to("absent")
    os.mkfifo("in/pipe.txt")
    paths = [Path(name) for name in ("in", "in/../in/a.txt", "in/~$a.docx", "notes.log")]
    assert outcomes(list_files(paths, lambda path: path.read_bytes() == b"ours")) == {
        "in/a.txt": "a",
        "in/gone.txt": "cannot be read: No such file or directory",
        "in/pipe.txt": "other kind",
        "notes.log": "named",
    }


def test_nothing_to_read_is_an_error(tmp_path):
    with pytest.raises(DataError, match="no file in"):
        list_files([tmp_path])
    with pytest.raises(UsageError, match="no such file or folder"):
        list_files([tmp_path / "absent"])


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"Piped")))
    [entry] = list_files([Path("-")])
    assert entry.read().text == entry.read().text == "Piped"


def test_a_zip_is_listed_without_unpacking_any_file(monkeypatch):
    data = zipped({"a.txt": "a", "b.txt": "b"})
    monkeypatch.delattr(zipfile.ZipFile, "open")
    assert [entry.name for entry in list_upload("in.zip", data)] == ["in.zip/a.txt", "in.zip/b.txt"]


def test_a_students_own_zip_is_read_and_one_in_that_is_listed():
    own = zipped({"a.txt": "a", "deep.zip": zipped({"b.txt": "b"})})
    write({"in/class.zip": zipped({"1.zip": own, "2.zip": b"cut", "3.zip": zipped({}), "4.txt": "d"})})
    assert list(outcomes(list_files([Path("in")])).items()) == [
        ("in/class.zip/1.zip/a.txt", "a"),
        ("in/class.zip/1.zip/deep.zip", "other kind"),
        ("in/class.zip/2.zip", "is damaged, or is packed in a way that we do not read; ask for a new copy"),
        ("in/class.zip/3.zip", "holds no file"),
        ("in/class.zip/4.txt", "d"),
    ]


def test_a_bad_or_locked_member_costs_no_other():
    data = bytearray(zipped({"a.txt": "a", "b.txt": "b", "c.txt": "c"}))
    data[data.index(b"a.txt") + 5] ^= 0xFF
    data[data.rindex(b"PK\x01\x02") + 8] |= 1
    damaged, good, locked = outcomes(list_upload("in.zip", bytes(data))).values()
    assert (damaged[:10], good, locked[:9]) == ("is damaged", "b", "is locked")


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_names_as_other_programs_write_them():
    data = zipped([("a\\b.txt", "1"), ("ZoXX.txt", "2"), ("c.txt", "3"), ("c.txt", "4"), ("../d.txt", "5")])
    found = outcomes(list_upload("z.zip", data.replace(b"ZoXX", "Zoë".encode())))
    assert found == {
        "z.zip/a/b.txt": "1",
        "z.zip/Zoë.txt": "2",
        "z.zip/c.txt": "3",
        "z.zip/(2)/c.txt": "4",
        "z.zip/../d.txt": "5",
    }
    assert "z.zip/Zoës.txt" in outcomes(list_upload("z.zip", data.replace(b"ZoXX", "Zoës".encode("cp437"))))


@pytest.mark.parametrize(
    ("limit", "value", "causes"),
    [
        ("MAX_ZIP_FILES", 2, ["holds more than the limit of 2 files"]),
        ("MAX_ZIP_BYTES", 5, ["unpacks to more than the limit of 5 bytes"]),
        ("MAX_ZIP_BYTES", 6, ["a", "bbbbb", "other kind"]),
        ("MAX_FILE_BYTES", 4, ["a", "is larger than the limit of 4 bytes", "other kind"]),
    ],
)
def test_the_limits_of_a_zip(limit, value, causes, monkeypatch):
    monkeypatch.setattr(listing, limit, value)
    write({"in.zip": zipped({"a.txt": "a", "b.txt": "bbbbb", "film.mp4": "m" * 99})})
    assert list(outcomes(list_files([Path("in.zip")])).values()) == causes
