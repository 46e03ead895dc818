"""From what a person types after --gpu to a GPU."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import accumulate

from buildkit.errors import InputError
from buildkit.hardware.archs import Vendor, match_arch
from buildkit.hardware.chips import Gpu, chips, gpu_of

_LONGEST_NAME = 200
_BRAND_WORDS = r"nvidia|geforce|tesla|radeon|instinct|\bamd\b|\bsff\b|\((?:tm|r)\)"
_SERIES_LEFT_OUT = ("", "rtx", "gtx", "rx")  # people say "5090" and "7900 XTX"


def find_gpu(text: str, vendor: Vendor | None = None) -> Gpu:
    """An architecture, a card's name, or `auto`, which prefers a card of `vendor`."""
    if len(text) > _LONGEST_NAME:
        raise InputError(f"A GPU's name is at most {_LONGEST_NAME} characters.", "Write it like rtx5090.")
    if text.strip().lower() == "auto":
        return _gpu_in_this_machine(vendor)
    if arch := match_arch(text):
        return gpu_of(arch)
    words = _words(text)
    for series in _SERIES_LEFT_OUT:
        if card := _longest_card([series, *words]):
            return card
    raise _unknown(text, "".join(words))


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]+|[0-9]+", re.sub(_BRAND_WORDS, " ", text.lower()))


@cache
def _cards() -> Mapping[str, Gpu]:
    return {
        "".join(_words(name)): gpu_of(chip.arch, name)
        for chip in chips().values()
        for name in (*chip.cards, *chip.likely_cards)
    }


def _longest_card(words: list[str]) -> Gpu | None:
    """Only whole words match, so that an A100 is never taken for an A10."""
    joined = "".join(words)
    edges = [0, *accumulate(map(len, words))]
    known = [key for start in edges for end in edges if (key := joined[start:end]) in _cards()]
    return _cards()[max(known, key=len)] if known else None


def _unknown(text: str, key: str) -> InputError:
    from difflib import get_close_matches

    longer = [name for name in _cards() if len(key) > 3 and key in name]
    nearest = list(dict.fromkeys([*longer, *get_close_matches(key, _cards())]))[:4]
    suggestion = f"Did you mean {', '.join(_cards()[name].name for name in nearest)}? " if nearest else ""
    return InputError(
        f"Unknown GPU {text!r}.",
        f"{suggestion}Give a card (rtx5090), an architecture (sm_120, 12.0, gfx1030), or auto.",
    )


def _gpu_in_this_machine(vendor: Vendor | None) -> Gpu:
    from buildkit.hardware.detect import detect_gpus

    found = detect_gpus()
    if not found:
        raise InputError(
            "--gpu auto found no GPU: nvidia-smi lists none, and neither does AMD's kernel driver.",
            'Name the card that the wheel is for, like --gpu rtx5090 or --gpu "RX 6400".',
        )
    # NVIDIA before memory: an integrated Radeon reports the whole machine's.
    return max(
        found, key=lambda card: (card.gpu.vendor == vendor, card.gpu.vendor == "cuda", card.memory_bytes or 0)
    ).gpu
