"""Typed settings, which `--set` overrides and `config.json` records."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from semeval_c.backbones.running import Precision, Runtime
from semeval_c.errors import UsageError

Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]
Weight = Annotated[float, Field(ge=0)]
# The settings that users change most often, in the order in which `semeval-c settings` lists them.
COMMON_SETTINGS = (
    *("backbone", "scorer", "reference", "members", "teacher", "start", "epochs", "batch_size", "learning_rate"),
    *("variant", "held_out", "left_out", "false_alarms", "precision", "runtime"),
)


def causes(error: ValidationError) -> str:
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]])) for fault in error.errors()
    )


def items(setting: str) -> list[str]:
    """The parts of a setting that lists several things with commas between them."""
    return [item.strip() for item in setting.split(",") if item.strip()]


class Overridable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    @classmethod
    def descriptions(cls) -> dict[str, str]:
        """Return each setting's one-line description by its name, with the common settings first."""
        names = [name for name in COMMON_SETTINGS if name in cls.model_fields]
        names += [name for name in cls.model_fields if name not in COMMON_SETTINGS]
        return {name: cls.model_fields[name].description or "" for name in names}

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """The defaults, then `preset`'s values if one is named, then the others given."""
        values = dict(given)
        preset = values.pop("preset", None)
        if preset is not None and preset not in cls.presets:
            raise UsageError(f"unknown preset {preset!r}; there are: {', '.join(cls.presets) or 'none'}")
        if unknown := sorted(values.keys() - cls.model_fields.keys()):
            raise UsageError(f"unknown setting {unknown[0]!r}; there are: {', '.join(cls.model_fields)}")
        try:
            return cls(**{**cls.presets.get(preset, {}), **values})
        except ValidationError as error:
            raise UsageError(f"bad setting: {causes(error)}") from None


class RunSettings(Overridable):
    """What may be changed of a trained model: how it is run, and not what it is."""

    precision: Precision = "auto"
    runtime: Runtime = "auto"


class Settings(Overridable):
    """A model's."""

    # The share of the training groups kept back to pick an epoch and to calibrate.
    held_out: Rate = 0.15
    # Domains, topics, sources or files kept out of training. Their human texts set the threshold.
    left_out: str = ""
    # The share of those texts that the threshold may flag, in the kind that looks most like a machine's.
    false_alarms: Rate = 0.005
    # The share of all those texts together that it may flag.
    pooled_false_alarms: Share = 1.0
    # Calibration reads at most this many mixed texts of a domain, and of its human ones; 0 is all.
    calibration_texts: NonNegativeInt = 0
    calibration_human_texts: NonNegativeInt = 0
    # Read only a text's prose, as a reader sees it: no headings, references, markup or invisible characters.
    prose: bool = False

    @property
    def learns_passages(self) -> bool:
        """Any other model trains on a text only up to its second change of author."""
        return False


class TrainingSettings(Settings):
    # How many networks to train side by side and average.
    networks: PositiveInt = 1
    epochs: PositiveInt = 20
    batch_size: PositiveInt = 16
    # A batch's gradient is added up over parts of this many texts, to save memory; 0 is all at once.
    texts_at_once: NonNegativeInt = 0
    learning_rate: PositiveFloat = 2e-3
    weight_decay: Weight = 0.01
    # The share of the steps over which the rate rises; it then falls to zero if `decay` is on.
    warmup: Rate = 0.05
    decay: bool = True
    # The largest gradient norm; 0 is no limit.
    clip: Weight = 1.0
    # The weights that are judged and kept are a running average over about this many epochs; 0 is none.
    average_epochs: Weight = 2.0
    # Stop after this many epochs without a better held-out error; 0 is never.
    patience: Annotated[int, Field(ge=0)] = 6
    # Each epoch is judged on at most this many held-out texts; 0 keeps the last epoch.
    judged: NonNegativeInt = 300
    # A saved model of the same kind and sizes, whose weights and counts to go on from.
    start: str = ""
