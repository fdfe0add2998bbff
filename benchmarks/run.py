"""Runs one part of the benchmarks and prints its tables. `make results` and `make bench` call it for each part.

A part's tables also replace those in docs/results.md, if it ran on the official dev file with no option that changes
what is measured.
"""

import argparse
import pkgutil
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from shared import RESULTS, Options

from semeval_c.cli.running import running
from semeval_c.corpus.fetch import GITHUB
from semeval_c.files.writing import write_text
from semeval_c.progress import log

# The module of each part. A part is the function of its name there, which takes `Options` and returns tables.
PARTS = {
    **dict.fromkeys(("ours", "tuesents", "ablation", "experts", "transfer", "curve"), "accuracy"),
    **dict.fromkeys(("detectors", "forms", "record"), "detectors"),
    **dict.fromkeys(("comparison", "rivals", "shortcuts"), "baselines"),
    **dict.fromkeys(("speed", "int8"), "speed"),
    **dict.fromkeys(("rows", "words", "submit", "kills"), "scale"),
    "essays": "essays",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--data", type=Path, help="the folder of the official files and the corpus")
    parser.add_argument("--models", nargs="+", default=[], help="saved models, or NAME[:PRESET] to train if need be")
    parser.add_argument("--texts", type=int, help="read this many texts of each test set")
    parser.add_argument("--set", action="append", default=[], dest="settings", help="KEY=VALUE, for each training")
    parser.add_argument("--files", nargs="+", type=Path, default=[], help="more labelled files, for transfer")
    parser.add_argument("--mirror", default=GITHUB, help="for rivals, as for `semeval-c corpus`")
    parser.add_argument("--device")
    parser.add_argument("--publish", action="store_true", help="write to docs/ whatever the other options are")
    arguments = vars(parser.parse_args())
    part = arguments.pop("part")
    if arguments["texts"] is not None and arguments["texts"] < 1:
        parser.error("--texts must be 1 or more")
    if not all("=" in pair for pair in arguments["settings"]):
        parser.error("--set takes KEY=VALUE")
    arguments["settings"] = dict(pair.split("=", 1) for pair in arguments["settings"])

    with TemporaryDirectory() as scratch:
        options = Options(**arguments, scratch=Path(scratch))
        tables = pkgutil.resolve_name(f"{PARTS[part]}:{part}")(options)
    for table in tables:
        table.show()
    page = RESULTS.read_text("utf-8")
    section = re.search(rf"<!-- {part} -->\n(.*?)<!-- /{part} -->", page, re.DOTALL)
    if section and options.writes_docs:
        markdown = "\n".join(table.markdown() for table in tables)
        write_text(RESULTS, page[: section.start(1)] + markdown + page[section.end(1) :])
    elif section:
        log.info("This is not the published setup, so docs/ is left as it is. PUBLISH=1 (--publish) writes to it.")


if __name__ == "__main__":
    with running():
        main()
