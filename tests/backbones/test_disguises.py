"""A model that reads the raw variant still sees through homoglyphs and zero-width characters."""

import pytest
import torch
from toys import toy_settings

from semeval_c import Document
from semeval_c.models.registry import create

PLAIN = "The  method is “sound”,\nand the paper is clear."
DISGUISED = "The  m\u0435th\u043ed is “so\u200bund”,\nand\u200d the \u0440aper is \u0441lear."


@pytest.mark.parametrize("name", ["light", "surprisal", "encoder", "robust", "compact"])
def test_a_disguised_text_gives_the_inputs_of_the_plain_one_with_its_layout(name, backbones):
    model = create(name, toy_settings(name, backbones) | {"variant": "raw"})
    plain, disguised, tidied = model.encode([Document(PLAIN), Document(DISGUISED), Document(" ".join(PLAIN.split()))])
    assert torch.equal(plain.word_offsets, disguised.word_offsets)
    assert all(torch.equal(values, disguised.inputs[key]) for key, values in plain.inputs.items())
    assert not all(torch.equal(values, tidied.inputs[key]) for key, values in plain.inputs.items())
