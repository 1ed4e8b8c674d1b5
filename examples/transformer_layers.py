"""Synergy by layer in a pretrained language model, for a target that depends on two words at once.

Each phrase has the form "The keys near the cabinet", and the target is whether its nouns agree in number.
Needs transformers, and downloads distilbert/distilgpt2 (350 MB) from Hugging Face on its first run.
"""

import itertools
import random

import torch
from transformers import AutoModel, AutoTokenizer

import infoatoms as ia

NAME = "distilbert/distilgpt2"
NOUNS = [
    "key",
    "cabinet",
    "book",
    "table",
    "teacher",
    "student",
    "car",
    "road",
    "painting",
    "door",
    "dog",
    "tree",
]

choices = itertools.product(
    itertools.permutations(NOUNS, 2), ["near", "behind", "beside"], ["", "s"], ["", "s"]
)
phrases, agree = [], []
for (first, second), place, first_ending, second_ending in random.Random(0).sample(list(choices), 1000):
    phrases.append(f"The {first}{first_ending} {place} the {second}{second_ending}")
    agree.append(first_ending == second_ending)

tokenizer, model = AutoTokenizer.from_pretrained(NAME), AutoModel.from_pretrained(NAME)
tokenizer.pad_token = tokenizer.eos_token
data = {**tokenizer(phrases, padding=True, return_tensors="pt"), "labels": torch.tensor(agree)}

recording = ia.record(model, data, layers=["h.*", "h.*.attn:heads"], steps="last")
# The figure shows means, for which a sample of a block's 294,528 pairs is enough.
blocks = ia.profile_layers(recording, layers="h.?", sample_subsets=1000)
heads = ia.profile_layers(recording, layers="*:heads")
print(blocks, heads, sep="\n\n")
ia.plot_profile(blocks).savefig("distilgpt2-blocks.png")
ia.plot_profile(heads).savefig("distilgpt2-heads.png")
