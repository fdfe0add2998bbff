"""The MAE, in words, that others have published on the official dev and test sets. `make score` shows it beside ours.

The results are as the task's organisers and participants report them, and none was measured here.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Published:
    """The published MAEs on one split, by system. `caveats` continue a note on how many rows the teams trained on."""

    split: str
    mae_by_system: dict[str, float]
    caveats: str


DEV = Published(
    "dev",
    {
        "TM-TREK, ensemble": 2.22,
        "DeepPavlov, after the deadline": 2.38,
        "TM-TREK, one XLNet": 2.44,
        "Organisers' Longformer baseline": 3.53,
        "TueSents sentence BiLSTM": 13.5,
        "TueSents character BiLSTM": 48.9,
    },
    "DeepPavlov added augmented ones. TM-TREK's results are evidently on dev.",
)
TEST = Published(
    "test",
    {
        "DeepPavlov, after the deadline": 13.38,
        "TM-TREK, the winner": 15.68,
        "AIpom": 15.94,
        "USTC": 17.70,
        "Organisers' Longformer baseline": 21.54,
        "TueSents sentence BiLSTM": 58.95,
    },
    "DeepPavlov added augmented ones.",
)
