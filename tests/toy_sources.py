"""A mirror with every source's layout, built on the spot.

Every machine word starts with `z` and no human word does, so a test can check each label.
"""

import csv
import hashlib
import io
import json
import pickle
import zipfile
from random import Random

import openpyxl

from semeval_c.corpus.sources import SOURCES


def prose(seed, words=170, machine=False, letters=5):
    rng, sentences = Random(f"{seed} {machine}"), []
    while words > 0:
        length = rng.randint(7, 16)
        made = [("z" if machine else "h") + "".join(rng.choices("abcdefgiklopru", k=letters)) for _ in range(length)]
        sentences.append(" ".join(made).capitalize() + ".")
        words -= length
    return " ".join(sentences)


def is_machine(word):
    return word.lower().startswith("z")


def continued(human, seed, prompt=22):
    return " ".join([*human.split()[:prompt], prose(seed, 130, machine=True).replace("Z", "z", 1)])


def rewritten(human, seed):
    """It keeps two words of the original in every twenty, which is enough to match the two."""
    ours = prose(seed, len(human.split()), machine=True).split()
    return " ".join(word if index % 20 in (3, 4) else ours[index] for index, word in enumerate(human.split()))


NEWS = [prose(f"news {index}") for index in range(40)]
ESSAYS = [prose(f"essay {index}", 240) for index in range(6)]
# A copy in another set starts later, and is spaced differently.
ESSAY_COPY = "  ".join(ESSAYS[0].split()[15:])


def _texts(name, count, words=200, machine=False):
    return [prose(f"{name} {index}", words, machine) for index in range(count)]


def _pairs(humans, name, prompt=22):
    return {"original": humans, "sampled": [continued(text, f"{name} {text[:20]}", prompt) for text in humans]}


def _learners():
    table, archive = io.StringIO(), io.BytesIO()
    rows = [(text, "secret", 2.5) for text in _texts("learner", 3)]
    csv.writer(table).writerows([("full_text", "gender", "Overall"), *rows])
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("essays.csv", table.getvalue())
    return archive.getvalue()


def _excerpts():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in [("Excerpt", "Categ"), *((text, "Lit") for text in _texts("excerpt", 12))]:
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


def _whole_texts(attack):
    humans = [{"text": text, "label": "human", "data_type": "story"} for text in _texts("story", 4)]
    first, second, third = _texts("answer", 3, machine=True)
    answers = [f"Here is a 12 sentence story:{first}", second, f"{third}[assistant]: {third}"]
    answers.append("I'm not able to help with that, as I'm only a language model. " * 5)
    if attack != "direct_prompt":
        # Out of step with the plain answers, and the last is a form of none of them.
        changed = [text.replace("a", "y") if index % 9 == 4 else text for index, text in enumerate(second.split())]
        answers = [" ".join(changed), f"{first} In polishing it, I made changes.", third, prose(attack, machine=True)]
    return humans + [{"text": text, "label": "llm", "data_type": attack, "llm_type": "Toy"} for text in answers]


def _lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _contents():
    abstracts, mixed, students = _texts("abstract", 20), _texts("mixed", 4), _texts("student", 20, 300)
    everyday, wiki = [ESSAY_COPY, *_texts("everyday", 8)], _texts("wiki", 30)
    # Short words recur from essay to essay; the long ones after them are word salad.
    essays = [f"{prose(index, 130, True, letters=2)} {prose(index, 100, True, letters=9)}" for index in range(20)]
    labelled = [[prose("alta", 20), "human"], [prose("alta", 20, True), "machine"], [prose("end", 20), "human"]]
    return {
        "evobench": {
            "GPT4/xsum_chat-a.raw_data.json": _pairs(NEWS, "a"),
            "LlaMA-2-7B/xsum_base-b.raw_data.json": _pairs(NEWS, "b"),
        },
        "fast-detect-gpt": {"exp_main/data/squad_base-c.raw_data.json": _pairs(wiki, "c")},
        "imbd": {
            "data/rewrite/xsum_rewrite_chat-d.raw_data.json": {
                "original": NEWS,
                "rewritten": _texts("d", 40, 170, True),
            }
        },
        "biscope": {
            "Dataset/Arxiv/Arxiv_human.json": [{"abs": text.replace(" ", "\n", 3)} for text in abstracts],
            "Dataset/Arxiv/Arxiv_chat-e.json": _pairs(abstracts, "e")["sampled"],
        },
        "l2r": {
            "Topic/human.json": everyday,
            "Topic/Chat-F.json": [rewritten(text, text[:20]) for text in reversed(everyday[:-1])],
        },
        "outfox": {"data/common/humans.pkl": pickle.dumps(students), "data/chatgpt/lms.pkl": pickle.dumps(essays)},
        "seqxgpt": {
            "a folder/human_lines.jsonl": _lines({"text": text, "label": "human"} for text in mixed),
            "a folder/gpt2_lines.jsonl": _lines(
                {"text": continued(text, text[:20]), "label": "gpt2", "prompt_len": len(" ".join(text.split()[:22]))}
                for text in mixed
            ),
        },
        "onestop": {
            f"{level}/Article {index}-{level}.txt": ("\ufeff" + prose(f"{level} {index}", 500)).encode()
            for index in range(3)
            for level in ("adv", "ele")
        },
        "adadetectgpt": {
            "data/xsum_chat-g.raw_data.json": _pairs(NEWS, "g", 95),
            "data/essay_chat-g.raw_data.json": _pairs(ESSAYS, "g", 95),
        },
        "alta": {"test.json": [{"sent_and_label": labelled}]},
        "ellipse": {"essays.zip": _learners()},
        "clear": {"excerpts.xlsx": _excerpts()},
        "detectrl": {
            f"{folder}/test.json": _whole_texts(folder.lower())
            for folder in ("Direct_Prompt", "Paraphrase_Attacks", "Perturbation_Attacks")
        },
    }


def write_mirror(folder):
    """Returns the path of its list of checksums."""
    contents, lines = _contents(), []
    for source in SOURCES:
        for name, content in contents[source.name].items():
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            path = folder / source.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            lines.append(f"{hashlib.sha256(data).hexdigest()}  {source.folder}{name}\n")
    (folder / "SHA256SUMS").write_text("".join(lines))
    return folder / "SHA256SUMS"
