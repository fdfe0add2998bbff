"""Loads a pretrained transformer (a *backbone*) and its tokenizer, from the Hugging Face Hub or a local folder.

Every backbone is pinned to one revision, so that a trained model later meets the weights that it was trained on. A
model's remote code is never run. `Pretrained` also makes the `Runner` by which a backbone reads texts in torch.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from semeval_c.backbones.hub import from_hub
from semeval_c.backbones.runner import Runner, padded_length
from semeval_c.errors import SetupError, UsageError, first_line
from semeval_c.files.writing import checksums, digest
from semeval_c.progress import log
from semeval_c.text.subwords import plain_tokenizer, special_tokens

T = TypeVar("T")

_CONFIG = "config.json"
# The same functions, each in one fused kernel.
_FUSED_ACTIVATIONS = {"gelu_new": "gelu_pytorch_tanh"}


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence transformers. Unused and new layers are expected here, and so are weights in an older format."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # Else transformers asks another host, in the background, to convert `.bin` weights.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)


@cache
def _announce_download(name: str) -> None:
    """Say once that a backbone is being fetched. Its config, its tokenizer and its weights come one after another."""
    log.info(f"Fetching {name} from the Hub.")


def _load(load: Callable[..., T], name: str, revision: str | None) -> T:
    """Call one of transformers' loaders on a folder, the Hub's cache, or else the Hub. Failure is a `SetupError`."""
    with _quiet():
        try:
            if Path(name).is_dir():
                return load(name)
            cached_config = try_to_load_from_cache(name, _CONFIG, revision=revision)
            if isinstance(cached_config, str):
                with suppress(OSError, ValueError):  # The cache may hold only some of its files.
                    return load(str(Path(cached_config).parent))
            _announce_download(name)
            return from_hub(lambda: load(name, revision=revision), name, _CONFIG, revision)
        except MemoryError:
            raise
        except Exception as error:  # transformers, the Hub's client and its HTTP library raise many types.
            cause = first_line(error).rstrip(".")
            raise SetupError(
                f"cannot load the backbone {name!r}: {cause}. A backbone is a local folder or a Hub name, which "
                "needs the network the first time; `--model detector-small` and the model `light` need none."
            ) from None


def _fast_tokenizer(name: str, **options: Any) -> Any:
    """Load a tokenizer that gives character offsets. Where its files are missing, transformers makes an empty one."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False, **options)
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("it has no tokenizer that gives character offsets")
    return tokenizer


def resolve_revision(name: str, revision: str | None = None) -> tuple[str, str]:
    """Return a backbone's full name and its revision: the Hub commit, or a checksum of a local folder's contents."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        checksum = digest(checksums(folder))
        if revision not in (None, checksum):
            raise SetupError(f"the backbone in {name} has changed since this model was trained on it")
        return str(folder.resolve()), checksum
    config = _load(partial(transformers.utils.cached_file, filename=_CONFIG), name, revision)
    return name, Path(config).parent.name  # The cache keeps each commit's files in a folder of that name.


class Pretrained:
    """A backbone's config and tokenizer at one revision. The weights are loaded only by `model`.

    layers: how many of its first layers to keep; 0 keeps all.
    verified: whether the caller has checked a local folder's files, which are then not hashed again.
    """

    def __init__(self, name: str, revision: str | None = None, layers: int = 0, *, verified: bool = False) -> None:
        self.name, self.revision = (name, revision or "") if verified else resolve_revision(name, revision)
        # Without `trust_remote_code`, transformers asks at the terminal whether to run a model's remote code.
        load_config = partial(transformers.AutoConfig.from_pretrained, trust_remote_code=False)
        self.config = _load(load_config, self.name, self.revision)
        self.tokenizer = _load(_fast_tokenizer, self.name, self.revision)
        if self.config.is_encoder_decoder:
            raise UsageError(f"the backbone {name!r} is an encoder-decoder; name an encoder or a causal model")
        if 0 < layers < self.config.num_hidden_layers:
            for per_layer in ("layer_types", "attention_window"):
                if isinstance(getattr(self.config, per_layer, None), list):
                    setattr(self.config, per_layer, getattr(self.config, per_layer)[:layers])
            self.config.num_hidden_layers = layers
        activation = getattr(self.config, "activation_function", "")
        if activation in _FUSED_ACTIVATIONS:
            self.config.activation_function = _FUSED_ACTIVATIONS[activation]
        # Each window is read in one pass, so a key-value cache would only take memory.
        self.config.use_cache = False

    @cached_property
    def plain_tokenizer(self) -> Any:
        """The tokenizer for users' text: it neither pads nor truncates, and reads a spelled-out `<mask>` as text."""
        return plain_tokenizer(self.tokenizer.backend_tokenizer.to_str())

    @property
    def causal(self) -> bool:
        """Whether it is a left-to-right language model, and not an encoder."""
        return any(name.endswith(("CausalLM", "LMHeadModel")) for name in self.config.architectures or [])

    @cached_property
    def special_ids(self) -> tuple[list[int], list[int]]:
        """The ids of the special tokens that go before a text, and of those that go after it."""
        if not self.causal:
            return special_tokens(self.tokenizer)
        # A causal model needs some token from which to predict the text's first.
        candidates = (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id, 0)
        return [next(token for token in candidates if token is not None)], []

    def capacity(self, wanted: int) -> int:
        """Return how many of a text's tokens fit in a window of at most `wanted` positions, beside the special ones."""
        positions = getattr(self.config, "max_position_embeddings", wanted)
        if positions <= 0:  # XLNet's positions are relative, and so have no limit.
            positions = wanted
        if any(family in self.config.model_type for family in ("roberta", "longformer", "camembert", "mpnet")):
            positions -= 2  # They count positions from after the padding id.
        return min(wanted, positions, self.tokenizer.model_max_length) - sum(map(len, self.special_ids))

    def runner(self, device: torch.device, window_tokens: int, pad_to: int = 0, **options: Any) -> Runner:
        """Return the runner that gives a torch model its inputs on the device. `options` are fields of `Runner`.

        window_tokens: the most tokens of a text in a window, from `capacity`.
        pad_to: the least length to pad a batch to, if that fits.
        """
        n_special = sum(map(len, self.special_ids))
        most_positions = self.capacity(padded_length(max(window_tokens + n_special, pad_to))) + n_special
        return Runner(
            self.special_ids,
            window_tokens,
            to_tensor=partial(torch.as_tensor, device=device),
            padding_id=self.tokenizer.pad_token_id or 0,
            padding_range=(pad_to, most_positions),
            **options,
        )

    def model(
        self,
        device: torch.device,
        auto_class: str = "AutoModel",
        dtype: torch.dtype = torch.float32,
        weights: bool = True,
        complete: bool = False,
    ) -> Any:
        """Build the torch model with one of transformers' `Auto...` classes. Without `weights`, they are random.

        complete: whether to refuse a checkpoint that lacks some of the model's weights, which would be left random.
        """
        # On a CPU, plain attention runs in oneDNN, and is faster at these lengths than the fused kernel.
        options = {"dtype": dtype, "attn_implementation": "eager" if device.type == "cpu" else None}
        auto = getattr(transformers, auto_class)
        if weights:
            load = partial(auto.from_pretrained, config=self.config, trust_remote_code=False, **options)
            model, report = _load(partial(load, output_loading_info=True), self.name, self.revision)
            if complete and report["missing_keys"]:
                missing = min(report["missing_keys"])
                raise UsageError(
                    f"{self.name} has no weights for {missing}, so it is not a whole {type(model).__name__}"
                )
            return model.to(device)
        with _quiet():
            return auto.from_config(self.config, trust_remote_code=False, **options).to(device)

    def save_description(self, folder: Path) -> None:
        """Write the config and the tokenizer, so that a fine-tuned model opens without the Hub."""
        self.config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
