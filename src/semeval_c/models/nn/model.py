"""The base class of every model that has a torch network.

It connects a subclass's network to the shared training loop, runs it in batches for inference, and stores its weights
as safetensors. The network is always a seed ensemble, though often of one member.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from semeval_c.backbones.devices import resolve_device
from semeval_c.backbones.runner import by_length
from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.outputs import Array, Outputs, in_pieces, mean_logits, word_estimate
from semeval_c.errors import DataError, UsageError
from semeval_c.files.splits import subject_of
from semeval_c.models.base import WEIGHTS_FILE, Model, TrainingData
from semeval_c.models.config import ModelConfig
from semeval_c.models.migration import migrate_tensors
from semeval_c.models.nn.backbones import BackboneStore
from semeval_c.models.nn.batching import Example, collate
from semeval_c.models.nn.network import Network, SeedEnsemble
from semeval_c.models.nn.ngram_counts import count_ngrams
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.nn.validation import Validation, logged_text_count, measure_name, validation_set
from semeval_c.models.run_log.record import RunLog
from semeval_c.models.run_log.trackers import reporting
from semeval_c.models.settings import TrainingSettings
from semeval_c.text.document import Document

T = TypeVar("T", bound=TrainingSettings)

# The name of the buffer of n-gram counts, in every network that has one.
_COUNTS_BUFFER = "tallies.counts"
# Training texts are encoded so many at a time, which bounds the memory that a tokenizer or backbone takes.
_ENCODED_AT_ONCE = 2048
# The units in an inference batch, padding included: what stays in a CPU's cache, and what keeps a GPU busy.
_CPU_BATCH_UNITS = 4096
_GPU_BATCH_UNITS = 65536


def _shapes(tensors: Mapping[str, Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}


class NeuralModel(Model[T]):
    """Trains, runs and stores a network. A subclass says how to `build` it, and how to `encode` texts for it."""

    network: SeedEnsemble
    # Whether the candidate boundaries are those between words, so that a very long text can be read in chunks.
    by_words = True

    def __init__(self, settings: T, config: ModelConfig, device: str | None = None) -> None:
        super().__init__(settings, config, device)
        self.torch_device = resolve_device(device)
        self.store = self.backbone_store()

    def backbone_store(self) -> BackboneStore | None:
        """Return the store of the pretrained encoder inside the network, if it has one."""
        return None

    @property
    def batch_units(self) -> int:
        """How many units to predict at once. On a CPU a transformer is fastest on one text, with no padding."""
        if self.torch_device.type != "cpu":
            return _GPU_BATCH_UNITS
        return 1 if self.store else _CPU_BATCH_UNITS

    @abstractmethod
    def build(self) -> Network:
        """Return an untrained network."""

    @abstractmethod
    def encode(self, documents: Sequence[Document]) -> list[Example]:
        """Return the network's inputs for each text."""

    def prepare(self, data: TrainingData) -> Sampler:
        """Learn what needs no gradient, such as feature scaling, and return the sampler of each epoch's examples."""
        return Sampler(self.examples(data))

    def to_estimate(self, document: Document, scores: Array, logits: Array, transitions: Array | None) -> Estimate:
        """Turn the seed ensemble's mean outputs for a text into an estimate over its word boundaries.

        scores: (candidates,) the unnormalized log probability of each candidate boundary.
        logits: (candidates - 1,) the log odds that a machine wrote what lies between each candidate and the next.
        transitions: (candidates - 1, 2) a CRF head's scores for entering and leaving a machine span, or None.
        """
        return word_estimate(scores, logits, transitions)

    def set_buffers(self, values: Mapping[str, Tensor]) -> None:
        """Copy what was learned without gradients into the buffers of those names, in every member."""
        for member in self.network.members:
            for name, value in values.items():
                member.get_buffer(name).copy_(value)

    def examples(self, data: TrainingData) -> list[Example]:
        """Encode the training texts. If the network has n-gram counts, add these texts' n-grams to them."""
        examples = []
        for first in range(0, len(data.train), _ENCODED_AT_ONCE):
            documents = data.train[first : first + _ENCODED_AT_ONCE]
            for document, example in zip(documents, self.encode(documents), strict=True):
                examples.append(replace(example, real_joint=document.fields.get("real_joint") is not False))
        if "phrases" in examples[0].inputs:
            earlier_counts = self.network.members[0].get_buffer(_COUNTS_BUFFER)
            groups = [subject_of(document) for document in data.train]
            counts, examples = count_ngrams(examples, groups, earlier_counts, data.known_groups)
            self.set_buffers({_COUNTS_BUFFER: counts})
        return examples

    def _build_ensemble(self) -> None:
        self.network = SeedEnsemble([self.build() for _ in range(self.settings.networks)]).to(self.torch_device)

    def _tensors_to_store(self) -> dict[str, Tensor]:
        """Return the network's tensors, less the frozen weights of a backbone that is fetched from the Hub."""
        tensors = dict(self.network.state_dict())
        if self.store is not None and not self.store.embedded:
            for name, parameter in self.network.named_parameters():
                if not parameter.requires_grad:
                    del tensors[name]
        return tensors

    def _load_tensors(self, tensors: Mapping[str, Tensor], mismatch: Exception) -> None:
        """Put stored tensors into the network, or raise `mismatch` if their names or shapes do not fit."""
        if _shapes(tensors) != _shapes(self._tensors_to_store()):
            raise mismatch
        self.network.load_state_dict(tensors, strict=False)

    def _finish(self, tensors: dict[str, Tensor]) -> None:
        """Keep the final tensors for saving, and then let each member convert its weights for faster inference."""
        self.stored_tensors = tensors
        for member in self.network.eval().members:
            member.finish()

    def _warm_start(self, earlier: Model[T]) -> None:
        """Take the weights of the saved model that the setting `start` names."""
        start = self.settings.start
        if not isinstance(earlier, NeuralModel):
            raise UsageError(f"start: {start} is packed, and can learn no more; train it with packed=false")
        earlier_revisions = [backbone.revision for backbone in earlier.config.backbones]
        if earlier_revisions != [backbone.revision for backbone in self.config.backbones]:
            raise UsageError(f"start: {start} must hold a `{self.config.model}` model on this backbone")
        mismatch = UsageError(f"start: {start} was trained with other sizes; give the settings in its config.json")
        self._load_tensors(earlier.stored_tensors, mismatch)

    def _validation(self, data: TrainingData) -> Validation | None:
        """Return how to validate the network after each epoch, or None if no text is held out."""
        max_texts = self.settings.judged or logged_text_count(len(data.train))
        # A warm start is validated with the decoder that it will be served with.
        calibration = data.earlier.config.calibration if data.earlier else None
        detects = self.settings.learns_passages
        documents, error = validation_set(data.held_out, max_texts, detects=detects, calibration=calibration)
        if not documents:
            return None
        examples = self.encode(documents)
        [first_estimate] = self._to_estimates(documents[:1], self.outputs(examples[:1]))
        return Validation(
            error=lambda: error(documents, self._to_estimates(documents, self.outputs(examples))),
            picks_epoch=self.settings.judged > 0,
            measure=measure_name(error, gives_labels=first_estimate.label is not None),
            texts=len(documents),
        )

    def fit(self, data: TrainingData) -> None:
        from semeval_c.models.nn.loop import Trainer

        torch.manual_seed(self.config.seed)
        self.cache_features = True
        self._build_ensemble()
        if data.earlier:
            self._warm_start(data.earlier)
        sampler = self.prepare(data)
        validation = self._validation(data)
        settings = self.settings.model_copy(update={"epochs": math.ceil(data.epoch_share * self.settings.epochs)})
        trainer = Trainer(self.network, settings, self.config.seed, data.checkpoint)
        hyperparameters = {"model": self.config.model, "seed": self.config.seed, **self.config.settings}
        with reporting(data.tracking, self.config.model, hyperparameters) as report:
            history = trainer.run(sampler, validation, report)
        self.config.training |= asdict(history)
        run_log = RunLog(model=self.config.model, epochs=trainer.epoch_log, kept_epoch=history.best_epoch)
        if validation:
            run_log.validation_measure = validation.measure
            run_log.validation_texts = validation.texts
        self.config.run_logs = [run_log]
        self._finish(self._tensors_to_store())

    @torch.no_grad()
    def outputs(self, examples: Sequence[Example]) -> list[Outputs]:
        """Run the network, and return each example's outputs, (networks, units, columns), in the given order."""
        self.network.eval()
        outputs = {}
        for indexes in by_length([example.length for example in examples], self.batch_units):
            batch = collate([examples[index] for index in indexes], self.torch_device)
            for index, padded in zip(indexes, self.network.outputs(batch).cpu().numpy(), strict=True):
                outputs[index] = Outputs(padded[:, : examples[index].length], examples[index].word_offsets.numpy())
        return [outputs[index] for index in range(len(examples))]

    def _to_estimates(self, documents: Sequence[Document], outputs: Sequence[Outputs]) -> Iterator[Estimate]:
        decoders = [member.decoder for member in self.network.members]
        for document, text_outputs in zip(documents, outputs, strict=True):
            yield self.to_estimate(document, *mean_logits(decoders, text_outputs))

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        def run(texts: Sequence[Document]) -> list[Outputs]:
            return self.outputs(self.encode(texts))

        outputs = in_pieces(documents, run) if self.by_words else run(documents)
        return list(self._to_estimates(documents, outputs))

    def _tensors_on_cpu(self) -> dict[str, Tensor]:
        return {name: tensor.cpu().contiguous() for name, tensor in self.stored_tensors.items()}

    def save_state(self, folder: Path) -> None:
        if self.store:
            self.store.save(folder)
        save_file(self._tensors_on_cpu(), folder / WEIGHTS_FILE)

    def load_state(self, folder: Path) -> None:
        if self.store:
            self.store.load(folder)
        self._restore(load_file(folder / WEIGHTS_FILE), folder / WEIGHTS_FILE)

    def _restore(self, stored: Mapping[str, Tensor], path: Path) -> None:
        """Build the network, and give it the tensors that were read from the file at `path`."""
        self._build_ensemble()
        tensors = migrate_tensors(stored, self._tensors_to_store())
        self._load_tensors(tensors, DataError(f"{path} does not fit the settings in config.json"))
        self._finish(tensors)
