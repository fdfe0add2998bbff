"""The typed settings (hyperparameters) that all models share, as pydantic classes.

A model's settings are its class's defaults, then a named preset, then the user's `--set key=value` overrides.
`config.json` records the result, and `semeval-c settings NAME` prints each one's description.
"""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from semeval_c.backbones.running import Precision, Runtime
from semeval_c.errors import UsageError
from semeval_c.text.document import Variant

# The ranges of numeric settings. A `Rate`, such as dropout's, may not be 1.
Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]
Weight = Annotated[float, Field(ge=0)]
Presets = Mapping[str, Mapping[str, Any]]

# Settings that several models have, each described once.
PrecisionSetting = Annotated[Precision, Field(description="auto: bf16 or int8 where that is possible; or fp32")]
RuntimeSetting = Annotated[Runtime, Field(description="torch, onnx (on the CPU), or auto for the faster")]
VariantSetting = Annotated[Variant, Field(description="Spelling of the input: raw, normalized or folded")]
SplicesSetting = Annotated[Weight, Field(description="New splices of two texts in an epoch, for each text")]
JointsSetting = Annotated[Share, Field(description="Share of crops that open with another human text's words")]
AdaptiveSetting = Annotated[bool, Field(description="Fit the logits' means before and after the boundary to each text")]

# The settings that users change most often, in the order in which `semeval-c settings` lists them.
COMMON_SETTINGS = (
    *("backbone", "scorer", "reference", "members", "teacher", "start", "epochs", "batch_size", "learning_rate"),
    *("variant", "held_out", "left_out", "false_alarms", "precision", "runtime"),
)


def causes(error: ValidationError) -> str:
    """Return pydantic's complaints on one line, each as `field: message`."""
    complaints = []
    for fault in error.errors():
        field = ".".join(map(str, fault["loc"]))
        complaints.append(f"{field}: {fault['msg']}" if field else fault["msg"])
    return "; ".join(complaints)


def split_commas(setting: str) -> list[str]:
    """Split a comma-separated setting into its items, and drop the empty ones."""
    return [item.strip() for item in setting.split(",") if item.strip()]


def apply_preset(given: Mapping[str, Any], presets: Presets) -> dict[str, Any]:
    """Replace the key `preset` by that preset's values. The other given values override them."""
    values = dict(given)
    preset = values.pop("preset", None)
    if preset is None:
        return values
    if preset not in presets:
        raise UsageError(f"unknown preset {preset!r}; there are: {', '.join(presets) or 'none'}")
    return {**presets[preset], **values}


class Overridable(BaseModel):
    """Holds immutable settings that `--set` can override, and refuses unknown ones."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    presets: ClassVar[Presets] = {}

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """Let a subclass that only changes a setting's default keep its parent's description."""
        for parent in cls.__bases__:
            for name, inherited in getattr(parent, "model_fields", {}).items():
                field = cls.model_fields[name]
                field.description = field.description or inherited.description

    @classmethod
    def descriptions(cls) -> dict[str, str]:
        """Return each setting's one-line description by its name, with the common settings first."""
        names = [name for name in COMMON_SETTINGS if name in cls.model_fields]
        names += [name for name in cls.model_fields if name not in COMMON_SETTINGS]
        return {name: cls.model_fields[name].description or "" for name in names}

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Validate a user's overrides, which may name a `preset`. A bad one raises `UsageError`."""
        values = apply_preset(given, cls.presets)
        if unknown := sorted(values.keys() - cls.model_fields.keys()):
            raise UsageError(f"unknown setting {unknown[0]!r}; there are: {', '.join(cls.model_fields)}")
        try:
            return cls(**values)
        except ValidationError as error:
            raise UsageError(f"bad setting: {causes(error)}") from None


class RunSettings(Overridable):
    """Holds what may be changed of a trained model: how it is run, and not what it has learned."""

    precision: PrecisionSetting = "auto"
    runtime: RuntimeSetting = "auto"


class Settings(Overridable):
    """Holds the settings of every model: how its data is split, and how its threshold is calibrated."""

    held_out: Rate = Field(default=0.15, description="Share of the training subjects kept to validate and calibrate")
    left_out: str = Field(default="", description="Domains, topics, sources or files that only set the threshold")
    false_alarms: Rate = Field(default=0.005, description="Highest false positive rate in any subgroup of writers")
    pooled_false_alarms: Share = Field(default=1.0, description="Highest false positive rate over all human texts")
    prose: bool = Field(default=False, description="Read only the prose: no headings, references or markup")
    # It changes nothing in the model, so the config leaves it out.
    report_to: Literal["none", "tensorboard", "wandb", "mlflow"] = Field(
        default="none", exclude=True, description="Send each epoch's results to tensorboard, wandb or mlflow"
    )

    @classmethod
    def presets_for(cls, model_name: str) -> Presets:
        """Return the presets of the model of that name. They depend on the name only where models share a class."""
        return cls.presets

    @classmethod
    def parse_for(cls, model_name: str, given: Mapping[str, Any]) -> Self:
        """Validate a user's overrides to the defaults of the model of that name."""
        return cls.parse(given)

    @property
    def learns_passages(self) -> bool:
        """Whether the model learns several machine spans. If not, it trains on a text up to its second switch."""
        return False

    @property
    def refit_share(self) -> float:
        """The share of its epochs for which the calibrated model trains on, with the held-out texts too."""
        return 0.0


class Optimization(NamedTuple):
    """Holds the training loop's less often changed values, which `NetworkSettings` describes.

    The defaults are the customary ones for AdamW on a transformer.
    """

    weight_decay: float = 0.01
    warmup_ratio: float = 0.05
    max_grad_norm: float = 1.0
    patience: int = 6


class TrainingSettings(Settings):
    """Holds the settings of every model that the training loop in `nn/loop.py` fits."""

    start: str = Field(default="", description="A saved model of the same sizes, to warm-start from")
    networks: PositiveInt = Field(default=1, description="Size of the seed ensemble, whose logits are averaged")
    epochs: PositiveInt = Field(default=20, description="The most epochs to train for")
    batch_size: PositiveInt = Field(default=16, description="Texts in each optimizer step")
    texts_at_once: NonNegativeInt = Field(default=0, description="Micro-batch size, to save memory; 0 is the batch")
    learning_rate: PositiveFloat = Field(default=2e-3, description="AdamW's peak learning rate")
    lr_decay: bool = Field(default=True, description="After warm-up, lower the learning rate linearly to 0")
    ema_epochs: Weight = Field(default=2.0, description="Span of the weights' moving average (EMA); 0 is none")
    judged: NonNegativeInt = Field(default=300, description="Validation texts that pick the epoch; 0 keeps the last")

    @property
    def optimization(self) -> Optimization:
        return Optimization()


class NetworkSettings(TrainingSettings):
    """Holds the training settings, and lets users set the `Optimization` values too."""

    weight_decay: Weight = Field(default=0.01, description="AdamW's weight decay")
    warmup_ratio: Rate = Field(default=0.05, description="Share of the steps over which the learning rate rises")
    max_grad_norm: Weight = Field(default=1.0, description="Clip the gradient to this norm; 0 is no clipping")
    patience: NonNegativeInt = Field(default=6, description="Stop after so many epochs with no gain; 0 is never")

    @property
    def optimization(self) -> Optimization:
        return Optimization(self.weight_decay, self.warmup_ratio, self.max_grad_norm, self.patience)
