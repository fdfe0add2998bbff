"""SeqXGPT's out-of-distribution set: a file of human texts, and a file of continuations for each model."""

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.originals import Files, Original, Version
from semeval_c.corpus.readers.continuations import continuations_of
from semeval_c.files.jsonl import read_objects

_TUNED = "gpt3re"
_MODELS = {_TUNED: "gpt-3", "gpt2": "gpt2-xl", "gptj": "gpt-j-6b", "gptneo": "gpt-neo-2.7b"}


def read(files: Files) -> list[Original]:
    rows = [row.values for path in files.values() for row in read_objects(path)]
    humans = {
        " ".join(text.split()): Original(clean(text), "mixed", draws=5, versions=continuations_of(text))
        for text in (row["text"] for row in rows if row["label"] == "human")
    }
    for row in (row for row in rows if row["label"] != "human"):
        prompt, model = " ".join(row["text"][: row["prompt_len"]].split()), row["label"]
        if original := next((each for text, each in humans.items() if text.startswith(prompt)), None):
            version = Version(row["text"], _MODELS.get(model, model), "continuation", model != _TUNED, real_joint=False)
            original.versions.append(version)
    return list(humans.values())
