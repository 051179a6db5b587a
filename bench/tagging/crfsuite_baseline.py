"""A CRFsuite tagger of English, with the word features of src/pos/tagger/features.h."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pycrfsuite  # type: ignore[import-not-found]

from baselines.job import BaselineResult
from harness.artifacts import read_array, read_strings
from harness.process import require
from tagging import data
from tagging.clock import measure_time

# Too few to match wsdist's accuracy, so the time is less than it would need for that.
ITERATIONS = 70
TAGGED_SENTENCE_COUNT = 10_000  # Their features are held in memory, and are not timed.
MIN_WORD_COUNT = 3  # A rarer word is represented only by its other features.
WINDOW_RADIUS = 2
CONTEXT_TEMPLATES = ("word", "class", "capital", "suffix2", "suffix3")

Sentence = Sequence[tuple[str, str]]  # Words and their tags.


class FeatureExtractor:
    def __init__(self, lexicon: str):
        """From a wsdist tagger, whose entries end with a count and a word class."""
        keys = read_strings(Path(lexicon), "lexicon/keys")
        entries = read_array(Path(lexicon), "lexicon/entries")[:, -2:].tolist()
        self.entries = dict(zip(keys, entries, strict=True))

    def extract_word_features(self, word: str) -> dict[str, object]:
        key = re.sub(r"\d", "0", word.lower())
        count, word_class = self.entries.get(key, (0, 0))
        character_types = (
            "A" if c.isupper() else "a" if c.isalpha() else c if c in "0-" else "."
            for c in re.sub(r"\d", "0", word)
        )
        shape = re.sub(r"(.)\1+", r"\1", "".join(character_types))
        known, capital = key if count >= MIN_WORD_COUNT else "", shape.startswith("A")
        return {
            **{"word": known, "class": word_class, "capital": capital, "shape": shape[:4]},
            **{"cased_word": (known, capital), "cased_suffix": (key[-2:], capital)},
            **{f"suffix{length}": key[-length:] for length in range(1, 6)},
            **{f"prefix{length}": key[:length] for length in range(2, 5)},
            "kind": (not shape.strip("0.-"), not shape.strip(".-"), capital),
        }

    def __call__(self, sentence: Sentence) -> Any:
        boundary: dict[str, object] = dict.fromkeys((*CONTEXT_TEMPLATES, "shape"), "<edge>")
        words = [
            *[boundary] * WINDOW_RADIUS,
            *(self.extract_word_features(word) for word, _ in sentence),
            *[boundary] * WINDOW_RADIUS,
        ]
        items = []
        for index in range(WINDOW_RADIUS, len(words) - WINDOW_RADIUS):
            previous, current, following = words[index - 1 : index + 2]
            item = [f"{name}={value}" for name, value in current.items()]
            for offset in (*range(-WINDOW_RADIUS, 0), *range(1, WINDOW_RADIUS + 1)):
                item += (
                    f"{offset}{name}={words[index + offset][name]}" for name in CONTEXT_TEMPLATES
                )
            item.append(f"shapes={previous['shape']} {current['shape']} {following['shape']}")
            item.append(f"left={previous['word']} {current['word']}")
            item.append(f"right={current['word']} {following['word']}")
            items.append(item)
        return pycrfsuite.ItemSequence(items)


def tag_sentences(
    clock: str, model: str, extractor: FeatureExtractor, sentences: Iterable[Sentence]
) -> tuple[int, float, float]:
    """The number of words, the seconds, and the % of tags that differ from those in `sentences`."""
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    sentences = list(sentences)
    inputs = [extractor(sentence) for sentence in sentences]
    outputs, seconds = measure_time(clock, lambda: [tagger.tag(items) for items in inputs])
    mismatches = [
        predicted != expected
        for sentence, tags in zip(sentences, outputs, strict=True)
        for (_, expected), predicted in zip(sentence, tags, strict=True)
    ]
    return len(mismatches), seconds, 100 * sum(mismatches) / len(mismatches)


def time_train(clock: str, lexicon: str, model: str, error_to_match: float) -> dict[str, object]:
    extractor = FeatureExtractor(lexicon)
    trainer = pycrfsuite.Trainer("lbfgs", {"max_iterations": ITERATIONS}, verbose=False)
    for sentence in data.read_conll(data.get_english_treebank("train")):
        trainer.append(extractor(sentence), [tag for _, tag in sentence])
    _, seconds = measure_time(clock, lambda: trainer.train(model))
    *_, error = tag_sentences(
        clock, model, extractor, data.read_conll(data.get_english_treebank("dev"))
    )
    require(error >= error_to_match, "CRFsuite trained past wsdist's accuracy; lower ITERATIONS")
    details = f"{ITERATIONS} iterations, {error:.2f}% dev error"
    return vars(
        BaselineResult(data.count_words(data.get_english_treebank("train")), seconds, details)
    )


def time_tag(clock: str, lexicon: str, model: str, tagged: str) -> dict[str, object]:
    """Tags the first of the sentences that wsdist has tagged."""
    sentences = islice(data.read_conll(Path(tagged)), TAGGED_SENTENCE_COUNT)
    count, seconds, mismatch_percent = tag_sentences(
        clock, model, FeatureExtractor(lexicon), sentences
    )
    return vars(BaselineResult(count, seconds, f"{100 - mismatch_percent:.1f}% of tags agree"))
