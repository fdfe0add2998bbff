"""The settings and presets of the fine-tuned transformer encoder.

`encoder`, `robust` and `compact` are one model under three sets of defaults, and the bundled detectors are presets
of the last two. This module imports no torch, so that a saved model can be opened with ONNX Runtime alone.
"""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from semeval_c.models.settings import (
    AdaptiveSetting,
    JointsSetting,
    Optimization,
    PrecisionSetting,
    Presets,
    RuntimeSetting,
    Share,
    SplicesSetting,
    TrainingSettings,
    VariantSetting,
    Weight,
    apply_preset,
)

# What each model's name changes of the class's defaults.
DEFAULTS: Presets = {
    "encoder": {"judged": 0, "joints": 0.2},
    "robust": {
        "held_out": 0.12,
        "backbone_layers": 10,
        "frozen_layers": 4,
        "lora_rank": 8,
        "head": "gate",
        "head_lr_factor": 2.0,
        "phrase_buckets": 1_200_007,
        "epochs": 3,
        "learning_rate": 8e-4,
        "ema_epochs": 0.5,
        "crop": 160,
        "splices": 0.0,
        "draws": 0.45,
    },
    "compact": {
        "backbone": "sentence-transformers/all-MiniLM-L6-v2",
        "backbone_layers": 0,
        "frozen_layers": 1,
        "capitals": True,
        "learning_rate": 1.5e-4,
        "epochs": 6,
        "splices": 0.5,
        "joints": 0.2,
        "teacher": "surprisal",
        "packed": True,
    },
}
_GPU = {
    "backbone": "microsoft/deberta-v3-large",
    "backbone_layers": 0,
    "frozen_layers": 0,
    "window": 512,
    "crop": 350,
    "learning_rate": 2e-5,
    "batch_size": 16,
    "epochs": 8,
}
# The files of the corpus's calibration split, which set the threshold and so must never be trained on.
_CALIBRATION_FILES = (
    "edited",
    "fiction",
    "human",
    "humanized",
    "long",
    "mixed",
    "older",
    "personal",
    "polished",
    "recent",
)
# `make detector` trains it on the corpus's files and the subtask C training file.
_DETECTOR = {
    "head": "passages",
    "prose": True,
    "variant": "folded",
    "runtime": "onnx",
    "window": 512,
    # The corpus is so large that it would fill any table of n-gram counts.
    "phrase_buckets": 0,
    "crop": 340,
    "splices": 0.0,
    "joints": 0.0,
    "typos": 0.06,
    "emphasis": "polished:2,twin:2,subtaskC_train:8,continuation:1.5,truth-mirror:1.5",
    "mined": 600,
    "held_out": 0.0,
    "left_out": ",".join(f"{name}.jsonl" for name in _CALIBRATION_FILES),
    "judged": 780,
    "false_alarms": 0.02,
    "pooled_false_alarms": 0.007,
    "backbone": "openai-community/roberta-base-openai-detector",
    "backbone_layers": 10,
    "frozen_layers": 2,
    "lora_rank": 32,
    "int8": True,
    "draws": 0.04,
    "batch_size": 16,
    "texts_at_once": 1,
    "learning_rate": 2.5e-4,
    "head_lr_factor": 3.0,
    # The rate stays constant and the weights are averaged, so that training can go on for as long as it gains.
    "epochs": 13,
    "lr_decay": False,
    "ema_epochs": 1.5,
}
# The mix of texts that the bundled detectors last trained on.
_FINAL_MIX = {
    # `emphasis` alone sets the mix, so that it is the same in a later stage, to which no domain is new.
    "new_share": 0.0,
    # Set by the shares of draws in docs/detector.md. The official rows need a large factor, because stratum matching
    # quarters the weight of a genre that has no all-human texts.
    "emphasis": "polished:6,human:2,twin:1.5,subtaskC_train:72,continuation:5,generated:1.5,truth-mirror:1.5",
    "mined": 300,
    "judged": 560,
}
# `make detector-stage` goes on from a trained detector. It is sized for about two hours of one core with bf16.
_DETECTOR_STAGE = {
    **_DETECTOR,
    **_FINAL_MIX,
    "start": "detector",
    "draws": 0.02,
    "learning_rate": 2e-4,
    "epochs": 6,
    "ema_epochs": 2.0,
}
# Five of RoBERTa's layers find far more than a whole MiniLM or eight layers of e5-small.
_DETECTOR_SMALL = {
    **_DETECTOR,
    **_FINAL_MIX,
    "pooled_false_alarms": 0.005,
    "backbone_layers": 5,
    "frozen_layers": 1,
    "capitals": False,
    "int4": True,
    "draws": 0.03,
    "learning_rate": 3e-4,
    "epochs": 8,
    "ema_epochs": 1.0,
    "teacher": "detector",
    "taught": 1.0,
    "teacher_delay": 5,
}
_PRESETS: Mapping[str, Presets] = {
    "encoder": {"cpu": {}, "gpu": _GPU},
    "robust": {"detector": _DETECTOR, "detector-stage-2": _DETECTOR_STAGE},
    "compact": {"detector": _DETECTOR_SMALL},
}
# A run at a constant learning rate is a long one, of which this share is warm-up enough.
_CONSTANT_RATE_WARMUP = 0.01
# Temperature sampling draws a domain by its size to this power: 1 would let the largest domains drown the rest, and 0
# would repeat the smallest until they are memorised. The second is what the bundled detectors were trained with.
_BALANCE = 0.6
_PASSAGES_BALANCE = 0.7


class FineTuningSettings(TrainingSettings):
    """Holds the settings of `encoder`, `robust` and `compact`."""

    # The network
    backbone: str = Field(default="FacebookAI/roberta-base", description="A pretrained encoder's Hub id or folder")
    backbone_layers: NonNegativeInt = Field(default=8, description="Keep only so many first layers; 0 keeps all")
    frozen_layers: NonNegativeInt = Field(default=2, description="Freeze the embeddings and so many layers")
    lora_rank: NonNegativeInt = Field(default=0, description="Train and store only a LoRA of this rank; 0 is none")
    capitals: bool = Field(default=False, description="Embed each token's case and spacing, for an uncased backbone")
    variant: VariantSetting = "normalized"
    window: int = Field(default=320, ge=8, description="Tokens read at once; longer texts get overlapping windows")
    head: Literal["boundary", "gate", "passages"] = Field(
        default="boundary", description="boundary; gate (also detects); or passages (a CRF)"
    )
    phrase_buckets: NonNegativeInt = Field(default=1_000_003, description="Size of the n-gram count table; 0 is none")
    adaptive: AdaptiveSetting = True
    # The optimizer
    epochs: PositiveInt = 5
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 1e-4
    head_lr_factor: PositiveFloat = Field(default=10.0, description="Learning rate multiplier above the backbone")
    ema_epochs: Weight = 1.5
    # Sampling and augmentation
    crop: PositiveInt = Field(default=150, description="Train on random crops of at most so many words")
    splices: SplicesSetting = 0.25
    joints: JointsSetting = 0.0
    typos: Share = Field(default=0.0, description="Share of texts given typos; with prose, also changes of form")
    draws: Weight = Field(default=0.0, description="Texts sampled in an epoch, for each text; 0 takes each once")
    emphasis: str = Field(
        default="",
        pattern=r"^([^:,]+:\d*\.?\d+(,|$))*$",
        description="With draws, NAME:FACTOR,... for a domain, source, made or flag",
    )
    new_share: Share = Field(default=0.45, description="With start, share of draws from new domains; 0 is off")
    mined: NonNegativeInt = Field(default=0, description="Human crops scored in each epoch to mine hard negatives")
    # Distillation
    teacher: str = Field(default="", description="A saved model, or a model name, to distil; empty is none")
    taught: Share = Field(default=0.15, description="Share of the crops that get the teacher's soft targets")
    teacher_delay: NonNegativeInt = Field(default=0, description="First epochs without the teacher, to save time")
    # Inference
    precision: PrecisionSetting = "auto"
    runtime: RuntimeSetting = "auto"
    int8: bool = Field(default=False, description="In ONNX Runtime, run the backbone in int8 unless precision=fp32")
    packed: bool = Field(default=False, description="Store only quantized ONNX, which needs no torch to run")
    int4: bool = Field(default=False, description="With packed, store 4-bit weights, for under half the size")

    @classmethod
    def presets_for(cls, model_name: str) -> Presets:
        return _PRESETS.get(model_name, {})

    @classmethod
    def parse_for(cls, model_name: str, given: Mapping[str, Any]) -> Self:
        return cls.parse({**DEFAULTS.get(model_name, {}), **apply_preset(given, cls.presets_for(model_name))})

    @property
    def optimization(self) -> Optimization:
        return Optimization() if self.lr_decay else Optimization(warmup_ratio=_CONSTANT_RATE_WARMUP)

    @property
    def learns_passages(self) -> bool:
        return self.head == "passages"

    @property
    def balance(self) -> float:
        """The power of a domain's size by which `draws` samples it."""
        return _PASSAGES_BALANCE if self.learns_passages else _BALANCE

    @property
    def in_int8(self) -> bool:
        """Whether the ONNX graph of the backbone is quantized."""
        return self.packed or (self.int8 and self.precision != "fp32")
