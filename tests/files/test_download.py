"""Against a server on this machine. Drive's folder listing is replaced; the transfers are real."""

import json
from itertools import repeat
from types import SimpleNamespace

import gdown
import pytest
from toy_server import serving
from toys import DEV, read_jsonl, roft_rows, write_csv, write_jsonl

from semeval_c.errors import UsageError
from semeval_c.files import official
from semeval_c.files.download import m4gt, mirror, sources

FILES = (official.TRAIN, official.DEV, official.TEST, official.GOLD)


@pytest.fixture
def server(monkeypatch):
    def listing(id, **options):
        names = [file.name for file in FILES if file.drive_folder == id] + ["subtaskA.jsonl"]
        return [SimpleNamespace(id=name, path=name) for name in names]

    pages = {f"/{file.name}": DEV.read_bytes() for file in FILES}
    with serving(pages.get, monkeypatch) as site:
        site.pages = pages
        monkeypatch.setattr(gdown, "download_folder", listing)
        monkeypatch.setattr(sources, "DRIVE_FILE", site.url + "/{}")
        monkeypatch.setattr(sources, "GITHUB_LISTING", site.url + "/listing")
        monkeypatch.setattr(sources, "ROFT", site.url + "/roft.csv")
        monkeypatch.setattr(mirror, "FILE_URL", site.url + "/copy/{}")
        yield site


def test_only_subtask_c_is_fetched_and_only_once(server, cli, tmp_path):
    assert "differs from the official" in cli("download", "--out", tmp_path).err
    cli("download", "--out", tmp_path)
    assert server.asked == [f"/{file.name}" for file in FILES]
    assert (tmp_path / official.GOLD.name).read_bytes() == DEV.read_bytes()


@pytest.mark.parametrize("fault", ["wrong", "short", "missing"])
def test_a_failed_file_leaves_nothing_and_spares_the_others(server, cli, tmp_path, fault):
    server.faults[official.TRAIN.name] = repeat(fault)
    assert official.TRAIN.name in cli("download", "--out", tmp_path, code=1).err
    assert {path.name for path in tmp_path.iterdir()} == {file.name for file in FILES[1:]}


@pytest.fixture
def github_copy(server, monkeypatch):
    """Drive refuses everything, and the participant's copy holds dev's rows under each name."""
    server.faults = {file.name: repeat("missing") for file in FILES}
    for name in mirror.BLOB_HASHES:
        server.pages[f"/copy/{name}"] = DEV.read_bytes()
    monkeypatch.setattr(
        mirror, "BLOB_HASHES", dict.fromkeys(mirror.BLOB_HASHES, mirror.git_blob_hash(DEV.read_bytes()))
    )
    return server


def test_the_blob_hash_is_gits():
    assert mirror.git_blob_hash(b"hello\n") == "ce013625030ba8dba906f756967f9e9ca394464a"


@pytest.mark.parametrize("listing_fails", [False, True])
def test_the_copy_on_github_is_used_when_drive_fails(github_copy, cli, tmp_path, monkeypatch, listing_fails):
    def refuse(**options):
        raise gdown.exceptions.DownloadError("Too many users")

    if listing_fails:
        monkeypatch.setattr(gdown, "download_folder", refuse)
    assert mirror.REPOSITORY in cli("download", "--out", tmp_path).err
    for file in (official.TRAIN, official.DEV, official.GOLD):
        assert (tmp_path / file.name).read_bytes() == DEV.read_bytes()
    assert read_jsonl(tmp_path / official.TEST.name) == [{"id": r["id"], "text": r["text"]} for r in read_jsonl(DEV)]
    assert github_copy.asked.count("/copy/Dataset_Test.jsonl") == 1


def test_a_copy_with_another_hash_is_not_kept(github_copy, cli, tmp_path):
    github_copy.pages["/copy/Dataset_Dev.jsonl"] += b"\n"
    assert "git blob hash" in cli("download", "--out", tmp_path, code=1).err
    assert {path.name for path in tmp_path.iterdir()} == {file.name for file in FILES} - {official.DEV.name}


def test_the_copys_labels_are_not_put_beside_other_test_ids(github_copy, cli, tmp_path):
    rows = read_jsonl(DEV)
    shifted = [{"id": row["id"], "text": other["text"]} for row, other in zip(rows, rows[::-1], strict=True)]
    write_jsonl(tmp_path / official.TEST.name, shifted)
    assert "other ids or texts" in cli("download", "--out", tmp_path, code=1).err
    assert not (tmp_path / official.GOLD.name).exists()


def test_force_fetches_a_file_again(server, cli, tmp_path):
    write_jsonl(tmp_path / official.TRAIN.name, [{"id": 1, "text": "My own.", "label": 1}])
    cli("download", "--out", tmp_path, "--force")
    assert (tmp_path / official.TRAIN.name).read_bytes() == DEV.read_bytes()


@pytest.mark.real_data
def test_the_copys_dev_hash_is_the_official_files(real_data):
    dev = (real_data / "semeval" / official.DEV.name).read_bytes()
    assert mirror.git_blob_hash(dev) == mirror.BLOB_HASHES["Dataset_Dev.jsonl"]


def test_seqxgpt_is_converted_from_characters_to_words(server, cli, tmp_path):
    rows = [{"text": "One two. Three four.", "label": label, "prompt_len": 8} for label in ("gpt2", "human")]
    server.pages["/a"] = "\n".join(map(json.dumps, rows)).encode()
    server.pages["/listing"] = json.dumps([{"name": "a.jsonl", "download_url": server.url + "/a"}]).encode()
    cli("download", "seqxgpt", "--out", tmp_path)
    converted = read_jsonl(tmp_path / "seqxgpt.jsonl")
    assert [(row["label"], row["generator"]) for row in converted] == [(2, "gpt2"), (4, "human")]


def test_roft(server, cli, tmp_path):
    cli("download", "roft", "--out", tmp_path / "data", code=1)
    assert not (tmp_path / "data").exists()
    server.pages["/roft.csv"] = write_csv(tmp_path / "source.csv", roft_rows(3)).read_bytes()
    cli("download", "roft", "--out", tmp_path / "data")
    assert (tmp_path / "data" / "roft.csv").read_bytes() == server.pages["/roft.csv"]


def test_a_busy_server_is_waited_for(server, cli, tmp_path):
    server.pages["/roft.csv"] = write_csv(tmp_path / "source.csv", roft_rows(3)).read_bytes()
    server.faults["roft.csv"] = iter(["down", "busy"])
    cli("download", "roft", "--out", tmp_path / "data")
    assert (len(server.asked), server.waits) == (3, [7])


def test_a_users_file_is_kept_and_an_empty_one_is_not(server, cli, tmp_path):
    mine = write_jsonl(tmp_path / official.TRAIN.name, [{"id": 1, "text": "My own.", "label": 1}]).read_bytes()
    (tmp_path / official.DEV.name).touch()
    cli("download", "--out", tmp_path)
    assert (tmp_path / official.TRAIN.name).read_bytes() == mine
    assert (tmp_path / official.DEV.name).read_bytes() == DEV.read_bytes()


def test_a_folder_in_a_files_place_is_refused_before_any_request(server, tmp_path):
    (tmp_path / "roft.csv").mkdir()
    with pytest.raises(UsageError, match="not a regular file"):
        list(sources.download_roft(tmp_path))
    assert not server.asked


@pytest.fixture
def m4gt_copy(server, monkeypatch):
    """Serves a copy whose boundaries are the official ones plus these shifts, and gives the true test rows."""
    rows = [row for row in read_jsonl(DEV) if row["label"]][:6]
    monkeypatch.setattr(m4gt, "DEV_LABELS", {m4gt.text_key(row["text"]): row["label"] for row in rows[:2]})

    def serve(*shifts):
        boundaries = [row["label"] + shifts[number % len(shifts)] for number, row in enumerate(rows)]
        theirs = list(zip([row["text"] for row in rows], boundaries, strict=True))
        train_dev = [
            {"mixed_review": text, "human_end_boundary": boundary, "domain_model": "peerread_chatgpt"}
            for text, boundary in theirs[:3]
        ]
        train_dev.append(
            {"mixed_review": rows[0]["text"], "human_end_boundary": None, "domain_model": "peerread_llama"}
        )
        test = [
            {"mixed_text": text, "human_end_boundary": boundary, "domain_model": "outfox_llama2_7b"}
            for text, boundary in theirs[3:]
        ]
        for file, lines in ((m4gt.TRAIN_DEV, train_dev), (m4gt.TEST, test)):
            server.pages[f"/{file.drive_id}"] = "\n".join(map(json.dumps, lines)).encode()
        fields = {"domain": "outfox", "generator": "llama2_7b"}
        return [{name: row[name] for name in ("id", "text", "label")} | fields for row in rows[3:]]

    return serve


@pytest.mark.parametrize("shift", [0, -1])
def test_m4gt_gives_the_gold_file_for_the_official_test_file(m4gt_copy, cli, tmp_path, shift):
    gold = m4gt_copy(shift)[::-1]
    write_jsonl(tmp_path / official.TEST.name, [{"id": row["id"], "text": row["text"]} for row in gold])
    cli("download", "m4gt", "--out", tmp_path)
    assert read_jsonl(tmp_path / official.GOLD.name) == gold


def test_m4gt_gives_a_test_file_too_where_there_is_none(m4gt_copy, cli, tmp_path):
    labels = [row["label"] for row in m4gt_copy(0)]
    cli("download", "m4gt", "--out", tmp_path)
    gold = read_jsonl(tmp_path / official.GOLD.name)
    assert [row["label"] for row in gold] == labels
    assert read_jsonl(tmp_path / official.TEST.name) == [{"id": row["id"], "text": row["text"]} for row in gold]


@pytest.mark.parametrize(("shifts", "message"), [((0, 1), "squared"), ((2,), "squared"), ((0,), "lacks 1 of")])
def test_m4gt_is_not_used_where_it_disagrees_with_the_official_files(m4gt_copy, cli, tmp_path, shifts, message):
    write_jsonl(tmp_path / official.TEST.name, [*m4gt_copy(*shifts), {"id": "other", "text": "Not in the copy."}])
    assert message in " ".join(cli("download", "m4gt", "--out", tmp_path, code=1).err.split())
    assert not (tmp_path / official.GOLD.name).exists()


@pytest.mark.real_data
def test_the_stored_dev_labels_are_the_official_ones(real_data):
    dev = {m4gt.text_key(row["text"]): row["label"] for row in read_jsonl(real_data / "semeval" / official.DEV.name)}
    assert m4gt.DEV_LABELS.items() < dev.items()
