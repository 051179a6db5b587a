"""BLEU with sacreBLEU, from the files that wsdist reads."""

import csv
from itertools import islice, zip_longest

from sacrebleu.metrics import BLEU

from baselines.job import BaselineJob, BaselineResult, measure_time


def time_sacrebleu(job: BaselineJob) -> BaselineResult:
    def compute_bleu() -> float:
        references: dict[str, list[str]] = {}
        with job.input_file.open(encoding="utf-8", newline="") as file:
            for mr, text in islice(csv.reader(file), 1, None):
                references.setdefault(mr, []).append(text)
        outputs = job.output_file.read_text("utf-8").splitlines()
        streams = list(zip_longest(*references.values()))
        return float(BLEU(lowercase=True).corpus_score(outputs, streams).score)

    bleu, seconds = measure_time(compute_bleu)
    return BaselineResult(job.count, seconds, f"BLEU {bleu:.2f}")
