"""Trains the student that wsdist has just trained, on batches of texts of similar length."""

import random
from collections.abc import Callable
from functools import partial
from itertools import compress

from baselines.autotune import Optimizer, configure_torch, select_fastest
from baselines.job import BaselineJob, BaselineResult, batch_by_length, measure_time, sample_evenly
from baselines.student import VARIANTS, Batch, DualModel, Variant
from baselines.vocabulary import StudentVocabulary
from baselines.words import split_words
from harness.artifacts import read_array


def time_train(job: BaselineJob) -> BaselineResult:
    configure_torch(job)
    file, batch_size = job.run.get_result_file("train"), job.run.get_setting("batch_size")
    vocabulary = StudentVocabulary(file)
    weak = list(
        compress(job.run.read_annotations(), read_array(job.run.get_result_file("score"), "kept"))
    )
    row_count = job.count * batch_size
    # A fifth of the rows, in the last 70% of the steps.
    labeled_row_count = row_count * 14 // 100 if weak else row_count
    pairs = sample_evenly(job.run.read_labeled_pairs(), labeled_row_count)
    pairs += sample_evenly(weak, row_count - labeled_row_count)
    encoded = [vocabulary.encode(vocabulary.parse_mr(mr), split_words(text)) for mr, text in pairs]
    batches = [
        Batch([encoded[i] for i in group], job.device)
        for group in batch_by_length(encoded, batch_size)
    ]
    sample = [batches[len(batches) // 2]] * (4 if job.on_gpu else 1)
    random.Random(0).shuffle(batches)

    def make_trainer(variant: Variant) -> Callable[[list[Batch]], float]:
        model = DualModel(file, job.device, variant, training=True)
        optimizer = Optimizer(job, model.modules.parameters(), variant.precision)
        return partial(optimizer.run_steps, model.compute_loss)

    variant = select_fastest(VARIANTS[job.device], lambda v: partial(make_trainer(v), sample))
    train = make_trainer(variant)
    train(sample)
    loss, seconds = measure_time(lambda: train(batches))
    return BaselineResult(job.count, seconds, f"batch {batch_size}, {variant}, loss {loss:.1f}")
