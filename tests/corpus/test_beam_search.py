"""Beam search with a shared cache, against transformers' own."""

import pytest
import torch
import transformers

from semeval_c.corpus.beam_search import BeamSettings, beam_search, can_share_cache, penalty_on_logits

SIZES = {"vocab_size": 12, "num_hidden_layers": 2, "num_attention_heads": 2, "hidden_size": 16}
PROMPTS = [[3, 4, 5, 6, 7, 3], [8], [9, 9, 2], [2, 10, 11, 4]]


def random_model(model_type, **options):
    torch.manual_seed(0)
    tokens = {"bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(model_type, **SIZES, **tokens, initializer_range=0.4, **options)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def by_transformers(model, **options):
    options |= {"min_new_tokens": 3, "max_new_tokens": 14, "do_sample": False}
    return [model.generate(torch.tensor([prompt]), **options)[0, len(prompt) :].tolist() for prompt in PROMPTS]


def test_the_penalty_acts_on_the_logits_as_in_greedy_decoding():
    model = random_model("llama", intermediate_size=32)
    greedy = by_transformers(model, repetition_penalty=1.5, eos_token_id=None)
    assert greedy != by_transformers(model, eos_token_id=None)
    assert beam_search(model, PROMPTS, BeamSettings(1, 1.5, 3, 14, [])) == greedy


@pytest.mark.parametrize("model_type", ["gpt2", "llama"])
@pytest.mark.parametrize(("beams", "penalty", "end_tokens"), [(3, 1.0, [1]), (3, 1.3, [1]), (2, 1.1, [1, 5])])
def test_the_tokens_are_those_of_transformers(model_type, beams, penalty, end_tokens):
    model = random_model(model_type, intermediate_size=32)
    assert can_share_cache(model)
    with penalty_on_logits(model, penalty) as penalise:
        expected = by_transformers(model, num_beams=beams, eos_token_id=end_tokens, logits_processor=[penalise])
    assert beam_search(model, PROMPTS, BeamSettings(beams, penalty, 3, 14, end_tokens)) == expected


@pytest.mark.parametrize(
    ("model_type", "options"),
    [("bloom", {}), ("mistral", {"sliding_window": 4, "intermediate_size": 32, "num_key_value_heads": 2})],
)
def test_a_model_with_alibi_or_a_sliding_window_is_left_to_transformers(model_type, options):
    assert not can_share_cache(random_model(model_type, **options))
