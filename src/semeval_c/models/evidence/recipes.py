"""The settings of `encoder`, `robust` and `compact`. They stand apart, so that those models can open without torch."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from semeval_c.backbones.running import Precision, Runtime
from semeval_c.models.settings import Rate, Share, TrainingSettings, Weight
from semeval_c.text.document import Variant

# `make detector` gives it the corpus's files and the subtask C training file.
_DETECTOR = {
    "head": "passages",
    "prose": True,
    "variant": "folded",
    "runtime": "onnx",
    "window": 512,
    "phrase_buckets": 0,
    "crop": 340,
    "crops_anywhere": 0.15,
    "all_machine": 0.04,
    "splices": 0.0,
    "joints": 0.0,
    "typos": 0.06,
    "balance": 0.7,
    "emphasis": "subtaskC_train:2,continuation:1.5,twin:2,truth-mirror:1.5",
    "matched": True,
    "mined": 600,
    "held_out": 0.0,
    "left_out": ",".join(
        f"{name}.jsonl"
        for name in ("edited", "fiction", "human", "humanized", "long", "mixed", "older", "personal", "recent")
    ),
    "judged": 780,
    "calibration_texts": 0,
    "false_alarms": 0.02,
    "pooled_false_alarms": 0.01,
    "backbone": "openai-community/roberta-base-openai-detector",
    "backbone_layers": 10,
    "frozen_layers": 2,
    "rank": 32,
    "int8": True,
    "draws": 0.04,
    "batch_size": 16,
    "texts_at_once": 1,
    "learning_rate": 2.5e-4,
    "head_rate": 3.0,
    # The rate stays level and the weights are averaged, so that training can go on for as long as it gains.
    "epochs": 13,
    "patience": 5,
    "warmup": 0.005,
    "decay": False,
    "average_epochs": 1.5,
}
# Five of RoBERTa's layers find far more than a whole MiniLM or eight layers of e5-small.
_SMALL = {
    **_DETECTOR,
    "backbone_layers": 5,
    "frozen_layers": 1,
    "capitals": False,
    "int4": True,
    "draws": 0.08,
    "learning_rate": 3e-4,
    "epochs": 8,
    "warmup": 0.01,
    "average_epochs": 0.75,
    "teacher": "detector",
    "taught": 1.0,
    "untaught_epochs": 5,
}


class FineTuningSettings(TrainingSettings):
    backbone: str = "FacebookAI/roberta-base"
    # Keep only this many of the backbone's first layers; 0 keeps all.
    backbone_layers: NonNegativeInt = 8
    # The embeddings and this many layers stay as they are, which saves their backward pass.
    frozen_layers: NonNegativeInt = 2
    # The rank of a LoRA, which alone is then learned and stored; 0 trains the backbone's own weights.
    rank: NonNegativeInt = 0
    backbone_dropout: Rate = 0.0
    # Tell the backbone each token's capitals and spacing, which an uncased one cannot see.
    capitals: bool = False
    precision: Precision = "auto"
    runtime: Runtime = "auto"
    variant: Variant = "normalized"
    # Tokens read at once. A longer text is covered by windows that overlap by a quarter.
    window: Annotated[int, Field(ge=8)] = 320
    # One `boundary`; one with a `gate` that says whether there is any; or any number of `passages`.
    # The gate reads the mean evidence: a sum would find some in any long text.
    head: Literal["boundary", "gate", "passages"] = "boundary"
    # What the head's learning rate is multiplied by.
    head_rate: PositiveFloat = 10.0
    # The size of the table of n-gram counts; 0 is none, as suits a corpus that would fill any table.
    phrase_buckets: NonNegativeInt = 1_000_003
    # The share of the training texts that get no n-gram counts, so that the backbone learns to do without.
    phrase_dropout: Share = 0.0
    epochs: PositiveInt = 5
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 1e-4
    average_epochs: Weight = 1.5
    unit_loss: Weight = 4.0
    distance_loss: Weight = 0.5
    # Find the two authors' mean evidence in each text, which holds up on other kinds of text.
    adaptive: bool = True
    # Train on random parts of at most this many words.
    crop: PositiveInt = 150
    # The share of those parts taken anywhere in a text; the others hold a change of author.
    crops_anywhere: Share = 0.1
    # The share of the texts that are cut down to their machine part.
    all_machine: Share = 0.0
    splices: Weight = 0.25
    # The share of the crops that open with words of another human text.
    joints: Share = 0.0
    # The share of the texts given typing errors, on both authors' sides alike.
    typos: Share = 0.0
    # Texts drawn in an epoch, for each training text; 0 takes each once.
    draws: Weight = 0.0
    # A domain is then drawn in proportion to its size to this power: 0 is equal shares, and 1 is no balancing.
    balance: Share = 0.6
    # Factors on that for a domain, a source, a way that rows were `made` or a true field, as `name:factor,...`.
    emphasis: Annotated[str, Field(pattern=r"^([^:,]+:\d*\.?\d+(,|$))*$")] = ""
    # Draw each genre, person ("I" or not) and length about as often in all-human texts as in the others.
    matched: bool = False
    # With `start`, the share of the draws from domains new to it.
    new_share: Share = 0.45
    # Before each epoch but the first, score this many human crops, and train again on the hardest.
    mined: NonNegativeInt = 0
    # Domains whose rows are to count as having `"real_joint": false`.
    glued: str = ""
    # A saved model, or the name of one to train first with its defaults. Empty learns from the labels alone.
    teacher: str = ""
    # The share of an epoch's crops that the teacher reads, and the weight of its answer there beside the label.
    taught: Share = 0.15
    teacher_weight: Share = 0.5
    # The first epochs learn from the labels alone, which spares the teacher's time.
    untaught_epochs: NonNegativeInt = 0
    # The folder holds the network as int8 ONNX graphs, which run on a CPU without torch and can learn no more.
    packed: bool = False
    # With `packed`, keep the weights in 4 bits and the embeddings in about 1, for under half the size.
    int4: bool = False
    # Run the backbone in int8 in ONNX Runtime, unless `precision` is fp32.
    int8: bool = False

    @property
    def learns_passages(self) -> bool:
        return self.head == "passages"

    @property
    def in_int8(self) -> bool:
        return self.packed or (self.int8 and self.precision != "fp32")


class EncoderSettings(FineTuningSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "cpu": {},
        "gpu": {
            "backbone": "microsoft/deberta-v3-large",
            "backbone_layers": 0,
            "frozen_layers": 0,
            "backbone_dropout": 0.1,
            "window": 512,
            "crop": 350,
            "learning_rate": 2e-5,
            "batch_size": 16,
            "epochs": 8,
        },
    }

    judged: NonNegativeInt = 0
    joints: Share = 0.2


class RobustSettings(FineTuningSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "detector": _DETECTOR,
        # With `start`: a short and gentle training on more texts.
        "detector-stage-2": {**_DETECTOR, "epochs": 2, "warmup": 0.05, "decay": True, "learning_rate": 1e-4},
    }

    held_out: Rate = 0.12
    calibration_texts: NonNegativeInt = 200
    backbone_layers: NonNegativeInt = 10
    frozen_layers: NonNegativeInt = 4
    rank: NonNegativeInt = 8
    head: Literal["boundary", "gate", "passages"] = "gate"
    head_rate: PositiveFloat = 2.0
    phrase_buckets: NonNegativeInt = 1_200_007
    epochs: PositiveInt = 3
    learning_rate: PositiveFloat = 8e-4
    average_epochs: Weight = 0.5
    crop: PositiveInt = 160
    all_machine: Share = 0.06
    splices: Weight = 0.0
    draws: Weight = 0.45


class CompactSettings(FineTuningSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"detector": _SMALL}

    backbone: str = "sentence-transformers/all-MiniLM-L6-v2"
    backbone_layers: NonNegativeInt = 0
    frozen_layers: NonNegativeInt = 1
    capitals: bool = True
    learning_rate: PositiveFloat = 1.5e-4
    epochs: PositiveInt = 6
    splices: Weight = 0.5
    joints: Share = 0.2
    teacher: str = "surprisal"
    packed: bool = True


SETTINGS = {"encoder": EncoderSettings, "robust": RobustSettings, "compact": CompactSettings}
