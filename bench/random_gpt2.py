#!/usr/bin/env python3
"""Writes a GPT-2 with random weights in Hugging Face's format, for offline tests and benchmarks.

It needs only PyTorch, as on a node that runs the bundle.
"""

import argparse
import json
import math
import shutil
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

END_OF_TEXT = "<|endoftext|>"
SPACE = "Ġ"  # The byte-level BPE symbol for a space.
LETTERS_BY_FREQUENCY = "etaoinsrhldcumfpgwybvkxjqz"
MIN_VOCABULARY_SIZE = 257  # The bytes and END_OF_TEXT.
FLAG_NAMES = {
    "layer_count": "layers",
    "hidden_size": "width",
    "head_count": "heads",
    "vocabulary_size": "vocabulary",
    "context_length": "context",
}


@dataclass(frozen=True)
class Gpt2Config:
    """The defaults are those of GPT-2 small."""

    layer_count: int = 12
    hidden_size: int = 768
    head_count: int = 12
    vocabulary_size: int = 50257
    context_length: int = 1024


def get_byte_symbols() -> list[str]:
    """GPT-2's 256 byte symbols, in the order of their token IDs."""
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    return [chr(code) for code in [*printable, *range(0x100, 0x200 - len(printable))]]


def build_letter_merges(count: int) -> list[tuple[str, str]]:
    """Merges that each add a letter to a token: short tokens and common letters first."""
    merges: list[tuple[str, str]] = []
    tokens = [SPACE, *LETTERS_BY_FREQUENCY]
    while len(merges) < count:
        ranked = sorted(
            (token_rank + letter_rank, token, letter)
            for token_rank, token in enumerate(tokens)
            for letter_rank, letter in enumerate(LETTERS_BY_FREQUENCY)
        )
        new_merges = [(token, letter) for _, token, letter in islice(ranked, count - len(merges))]
        merges += new_merges
        tokens = [token + letter for token, letter in new_merges]
    return merges


def write_tokenizer(directory: Path, vocabulary_size: int) -> None:
    merges = build_letter_merges(vocabulary_size - MIN_VOCABULARY_SIZE)
    tokens = [*get_byte_symbols(), *(left + right for left, right in merges), END_OF_TEXT]
    (directory / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
    lines = ["#version: 0.2", *(f"{left} {right}" for left, right in merges)]
    (directory / "merges.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def write_weights(file: Path, config: Gpt2Config, seed: int) -> None:
    """Biases and norms are random too, so that a parity test detects an omitted one."""
    import torch  # Slow, and most tests that import this file need no model.

    generator = torch.Generator().manual_seed(seed)
    header: dict[str, object] = {"__metadata__": {"format": "pt"}}
    data = bytearray()

    def add_tensor(name: str, *shape: int, mean: float = 0) -> None:
        values = bytearray(4 * math.prod(shape))
        torch.frombuffer(values, dtype=torch.float32).normal_(mean, 0.02, generator=generator)
        offsets = [len(data), len(data) + len(values)]
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
        data.extend(values)

    def add_norm(name: str) -> None:
        add_tensor(f"{name}.weight", config.hidden_size, mean=1)
        add_tensor(f"{name}.bias", config.hidden_size)

    def add_linear(name: str, input_size: int, output_size: int) -> None:
        add_tensor(f"{name}.weight", input_size, output_size)
        add_tensor(f"{name}.bias", output_size)

    add_tensor("wte.weight", config.vocabulary_size, config.hidden_size)
    add_tensor("wpe.weight", config.context_length, config.hidden_size)
    for layer in range(config.layer_count):
        add_norm(f"h.{layer}.ln_1")
        add_linear(f"h.{layer}.attn.c_attn", config.hidden_size, 3 * config.hidden_size)
        add_linear(f"h.{layer}.attn.c_proj", config.hidden_size, config.hidden_size)
        add_norm(f"h.{layer}.ln_2")
        add_linear(f"h.{layer}.mlp.c_fc", config.hidden_size, 4 * config.hidden_size)
        add_linear(f"h.{layer}.mlp.c_proj", 4 * config.hidden_size, config.hidden_size)
    add_norm("ln_f")

    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with file.open("wb") as stream:
        stream.writelines([len(text).to_bytes(8, "little"), text, data])


def write_random_gpt2(
    directory: Path, config: Gpt2Config, tokenizer: Path | None = None, seed: int = 0
) -> None:
    """`tokenizer` is a directory whose vocab.json and merges.txt replace the synthetic ones."""
    directory.mkdir(parents=True, exist_ok=True)
    if tokenizer:
        for name in ("vocab.json", "merges.txt"):
            shutil.copyfile(tokenizer / name, directory / name)
    else:
        write_tokenizer(directory, config.vocabulary_size)
    ids = json.loads((directory / "vocab.json").read_bytes())
    if len(ids) > config.vocabulary_size:
        raise ValueError(
            f"the tokenizer has {len(ids)} tokens, but vocabulary_size={config.vocabulary_size}"
        )
    config_json = {
        "model_type": "gpt2",
        "architectures": ["GPT2LMHeadModel"],
        "activation_function": "gelu_new",
        "layer_norm_epsilon": 1e-5,
        "n_layer": config.layer_count,
        "n_embd": config.hidden_size,
        "n_head": config.head_count,
        "n_positions": config.context_length,
        "vocab_size": config.vocabulary_size,
        "bos_token_id": ids[END_OF_TEXT],
        "eos_token_id": ids[END_OF_TEXT],
    }
    (directory / "config.json").write_text(json.dumps(config_json, indent=2))
    write_weights(directory / "model.safetensors", config, seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    for field, default in vars(Gpt2Config()).items():
        parser.add_argument(
            f"--{FLAG_NAMES[field]}",
            dest=field,
            type=int,
            default=default,
            help="default: %(default)s",
        )
    parser.add_argument("--tokenizer", type=Path, help="a directory with vocab.json and merges.txt")
    args = parser.parse_args()
    if args.hidden_size % args.head_count:
        parser.error("--width must be a multiple of --heads")
    if args.vocabulary_size < MIN_VOCABULARY_SIZE:
        parser.error(f"--vocabulary must be at least {MIN_VOCABULARY_SIZE}")
    config = Gpt2Config(
        args.layer_count,
        args.hidden_size,
        args.head_count,
        args.vocabulary_size,
        args.context_length,
    )
    write_random_gpt2(args.directory, config, args.tokenizer)


if __name__ == "__main__":
    main()
