"""Generates a model folder's `README.md`, which the Hugging Face Hub shows as its model card.

The page is made from the model's config alone: how to use it, its false positive rate, its data and its settings.
"""

import json
import re
from collections.abc import Iterable, Sequence

from semeval_c.decoding.boundary import COVERAGE
from semeval_c.models.config import CHECKPOINT_FOLDER, ModelConfig
from semeval_c.models.run_log.files import LOG_CSV, LOG_PLOT

README = "README.md"
_HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+", re.ASCII)
_TRACKS = {
    "official": "It saw only the subtask C training file, as the competition requires.",
    "open": "It may have seen more data than the competition allows.",
}
_USE = """\
```python
import semeval_c

model = semeval_c.load("FOLDER_OR_HUB_ID")
[prediction] = model.predict("The text to examine.")
print(prediction.machine_found, prediction.label, prediction.interval)
```

`label` is the index of the first machine word in `text.split(" ")`."""
_USE_IN_TRANSFORMERS = f"""\
It also opens in transformers, and tags each token `human` or `machine`:

```python
from transformers import AutoModelForTokenClassification, AutoTokenizer

model = AutoModelForTokenClassification.from_pretrained("FOLDER_OR_HUB_ID", subfolder="{CHECKPOINT_FOLDER}")
tokenizer = AutoTokenizer.from_pretrained("FOLDER_OR_HUB_ID", subfolder="{CHECKPOINT_FOLDER}")
```"""


def _code(value: object) -> str:
    """Return a user's words as inline code that is safe in a table's cell, where they must not become markup."""
    text = "".join(char if char.isprintable() else "\ufffd" for char in str(value))
    return "`" + text.replace("`", "'").replace("|", "\\|") + "`" if text.strip() else ""


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *rows))


def _front_matter(config: ModelConfig) -> str:
    """Return the YAML header by which the Hub lists the model."""
    values = {
        "library_name": "semeval-c",
        "pipeline_tag": "token-classification" if config.has_checkpoint else None,
        "tags": ["machine-generated-text-detection", "boundary-detection", "semeval-2024"],
        "base_model": sorted({backbone.id for backbone in config.backbones if _HUB_ID.fullmatch(backbone.id)}),
    }
    return "\n".join(["---", *(f"{key}: {json.dumps(value)}" for key, value in values.items() if value), "---"])


def _training_section(config: ModelConfig) -> list[str]:
    """Return the paragraphs on the model's track, files, domains and backbones."""
    uses = {
        "training": config.train_files,
        "calibration only": config.calibration_files,
        "choosing the epoch, and calibration": [config.dev_file] if config.dev_file else [],
        "training a model that this one is made from": config.other_files,
    }
    files = []
    for use, sources in uses.items():
        files += [[_code(source.name), f"{source.rows:,}", use, _code(source.sha256[:12])] for source in sources]
    paragraphs = [f"It is on the `{config.track}` track. {_TRACKS[config.track]} Its seed is {config.seed}."]
    if files:
        paragraphs.append(_table(["file", "rows", "used for", "SHA-256"], files))
    if config.domains:
        paragraphs.append(f"Domains: {', '.join(map(_code, config.domains))}.")
    if config.backbones:
        backbones = [[_code(backbone.id), _code(backbone.revision or "")] for backbone in config.backbones]
        paragraphs.append(_table(["backbone", "revision"], backbones))
    if config.run_logs:
        paragraphs.append(f"Each epoch's loss and validation error are in `{LOG_CSV}`, and plotted in `{LOG_PLOT}`.")
    return paragraphs


def _false_positive_rate(config: ModelConfig) -> str:
    calibration = config.calibration
    if calibration.false_alarm_rate is None:
        return "It was never checked on all-human texts, and may find machine text in any of them."
    return (
        f"It finds machine text in {calibration.false_alarm_rate:.1%} of {calibration.human_texts:,} all-human "
        f"texts: {_code(calibration.measured_on)}. Other kinds of writing may be flagged more often."
    )


def readme(config: ModelConfig) -> str:
    """Return the page in Markdown."""
    parts = [
        _front_matter(config),
        f"# A {_code(config.model)} model for semeval-c",
        f"It finds where a text turns from human-written to machine-written, with a {COVERAGE:.0%} interval. "
        f"semeval-c {config.package_version} made it, and wrote this page from `config.json`.",
        "## Use",
        f"{_USE}\n\n{_USE_IN_TRANSFORMERS}" if config.has_checkpoint else _USE,
        "## Limits",
        _false_positive_rate(config),
        "Its answer is statistical evidence, and no proof of misconduct.",
        "## Training",
        *_training_section(config),
        "## Settings",
        _table(["setting", "value"], ([_code(key), _code(value)] for key, value in config.settings.items())),
    ]
    return "\n\n".join(parts) + "\n"
