"""Reads two sources of polished contemporary prose, which detectors most often mistake for a machine's.

They are college admission essays (Liang et al., 2023) and literary fiction (Chakrabarty et al., 2025), each with
models' texts of the same genre. Every second essay or prompt is trained on, and the others are held out.
"""

import json
from typing import Any

from semeval_c.corpus.overlap import NgramIndex
from semeval_c.corpus.readers.answers import answer_prose
from semeval_c.corpus.readers.loading import only_file
from semeval_c.corpus.readers.paragraphs import prose
from semeval_c.corpus.records import Files, Record


def admission_essays(files: Files) -> list[Record]:
    """Read the applicants' essays, for training and calibration in turn, and GPT-3.5's, all for training."""
    records = []
    for name, path in files.items():
        for index, row in enumerate(json.loads(path.read_bytes())):
            if "/Human_Data/" in name:
                split = "train" if index % 2 == 0 else "calibration"
                records.append(Record(prose(row["document"].splitlines()), split=split, name=str(index)))
            else:
                # The two files of models' essays are in step: one has the other's essays in more literary words.
                text = answer_prose(row["document"])
                records.append(Record(text, author="gpt-3.5-turbo", machine=True, group=f"admission-{index}"))
    return records


def _prompt_records(prompt: dict[str, Any], trained: bool) -> list[Record]:
    """Return the passages on one prompt, which summarizes a published author's passage and describes their style.

    The models' passages share a group with the human ones that they are spliced into: the students' in training,
    and the published author's in the test split.
    """
    prompt_id = prompt["instruction_id"]
    group = f"prompt-{prompt_id}"
    # The source repeats the published passage beside each student's.
    published = next(entry["response"] for entry in prompt["responses"] if entry["origin"] == "expert")
    records = [
        Record(
            prose(published.splitlines()),
            author=prompt_id.replace("_", " "),
            group="" if trained else group,
            split="test",
            # Training then has other writers' tellings of this passage's content.
            fields={"prompt_trained": trained},
        )
    ]
    # A model may copy from its prompt, or recite the published passage. Those words are not machine-written.
    given_words = NgramIndex([prompt["instruction"], published])
    for index, entry in enumerate(prompt["responses"]):
        if entry["origin"] == "MFA":
            text = prose(entry["response"].splitlines())
            if trained:
                records.append(Record(text, group=group, name=f"{prompt_id}/{index}"))
            else:
                records.append(Record(text, split="calibration"))
        elif entry["origin"] != "expert":
            text = given_words.remove_shared(answer_prose(entry["response"]))
            split = "train" if trained else "test"
            records.append(Record(text, author=entry["origin"], machine=True, group=group, split=split))
    return records


def creativity_eval(files: Files) -> list[Record]:
    """Read the passages of fiction by students of creative writing (MFA), by models and by published authors."""
    prompts = json.loads(only_file(files).read_bytes())
    trained_ids = sorted({prompt["instruction_id"] for prompt in prompts})[::2]
    records = []
    for prompt in prompts:
        records += _prompt_records(prompt, trained=prompt["instruction_id"] in trained_ids)
    return records
