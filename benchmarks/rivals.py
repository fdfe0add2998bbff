"""Each rival's AUROC on the corpus's GPT-2 continuations against their own originals, written into the manual.

A zero-shot method that is written rightly does well here. The comparison itself is `semeval-c compare`.
"""

import argparse
from pathlib import Path

from measuring import publish

from semeval_c import Document, load, read_documents
from semeval_c.cli.running import running
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.metrics import measure
from semeval_c.evaluation.report.tables import Table, with_interval

RIVALS = ("fast-detectgpt", "binoculars", "log-rank", "openai-community/roberta-base-openai-detector")


def continuations_and_originals(side: Path) -> list[Document]:
    texts = [document for path in sorted(side.glob("*.jsonl")) for document in read_documents(path, "required")]
    continued = [d for d in texts if (d.fields["generator"], d.fields.get("made")) == ("gpt2-xl", "continuation")]
    source = continued[0].fields["source"]
    humans = [d for d in texts if d.all_human and not d.fields.get("joined")]
    # Several sources cut a copy of one original. The continuations' own comes last, and so is the one kept.
    originals = {d.group: d for d in sorted(humans, key=lambda d: d.fields["source"] == source)}
    return [*continued, *(originals[group] for group in dict.fromkeys(d.group for d in continued))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", type=Path, help="the corpus's test folder")
    parser.add_argument("--model", action="append", help="only this one; repeat for more")
    arguments = parser.parse_args()
    documents, rows = continuations_and_originals(arguments.side), []
    gold, originals = list(map(Gold.of, documents)), sum(document.all_human for document in documents)
    for model in map(load, arguments.model or RIVALS):
        result = measure(gold, [Answer.of(prediction) for prediction in model.stream(documents)])
        rows.append([str(model.name), with_interval(result["auroc"], result["auroc_interval"], ".3f")])
    title = f"{len(gold) - originals} continuations by GPT-2 XL against {originals} originals"
    publish("rivals", [Table(title, ["model", "AUROC"], rows)])


if __name__ == "__main__":
    with running():
        main()
