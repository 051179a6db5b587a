"""Beam search that realizes each copy slot's value, as in wsdist's decoder."""

import torch
from torch import Tensor

from baselines.schema import SlotValues
from baselines.student import DualModel, EncoderOutput, PaddedBatch
from baselines.vocabulary import EOS, FIRST_SPECIAL_TOKEN, UNKNOWN

CONSTRAINT_PENALTY = -1e4


def run_beam_search(
    model: DualModel, mrs: list[SlotValues], beam_size: int
) -> tuple[Tensor, Tensor]:
    """Returns token IDs, [MRs, beam_size, max_length], and scores, [MRs, beam_size]."""
    vocabulary, device = model.vocabulary, model.device
    max_length = vocabulary.max_text_length + 10 + len(vocabulary.slot_names)
    source = model.encode(
        "mr", PaddedBatch([vocabulary.extract_mr_features(mr) for mr in mrs], device, 4)
    )
    keys = model.project_attention_keys("translate", source)
    states = [
        (hidden, torch.zeros_like(hidden)) for hidden in model.compute_initial_states(source.latent)
    ]
    coverage_embeddings = model.project_coverage_embeddings(source)
    # By MR node: its slot if it can be copied. Slots count from 1 here, so that 0 is none.
    slots = PaddedBatch(
        [[0, *((s + 1) * (s in vocabulary.get_copyable_values(mr)) for s in mr)] for mr in mrs],
        device,
    ).ids
    required = torch.tensor([False, *vocabulary.is_copy_slot], device=device)[slots]
    token_slots = torch.full((model.layers["writer.embedding"].num_embeddings,), -1, device=device)
    token_slots[FIRST_SPECIAL_TOKEN : vocabulary.first_word_id] = torch.tensor(
        [special_token[0] + 1 for special_token in vocabulary.special_tokens]
    )
    penalties = CONSTRAINT_PENALTY * (
        slots.unsqueeze(2) != token_slots[: vocabulary.first_word_id]
    ).all(1)
    penalties[:, EOS], penalties[:, UNKNOWN] = 0, CONSTRAINT_PENALTY
    uncovered = (slots > 0).unsqueeze(1)
    all_token_ids = torch.full((len(mrs), beam_size, max_length), EOS, device=device)
    all_scores = torch.empty(len(mrs), beam_size, device=device)
    finished_scores = torch.tensor([0.0] + [-1e30] * (beam_size - 1), device=device)

    # Each MR starts with one row, and has `beam_size` from then on.
    mr_indices = torch.arange(len(mrs), device=device)
    token_ids = all_token_ids[:, 0].clone()
    words = torch.full((len(mrs), 1), EOS, device=device)
    scores = torch.zeros(len(mrs), 1, device=device)
    for step in range(max_length):
        active_count, rows_per_mr = words.shape
        latent = (
            source.latent.unsqueeze(1)
            + uncovered.to(coverage_embeddings.dtype) @ coverage_embeddings
        )
        inputs = torch.cat([model.layers["writer.embedding"](words), latent], 2).flatten(0, 1)
        for layer, state in enumerate(states):
            weights = model.layers[f"writer.lstm{layer}"].all_weights[0]
            states[layer] = torch.lstm_cell(inputs, state, *weights)
            inputs = states[layer][0]
        logits = model.compute_word_logits(
            "translate", inputs.view(active_count, rows_per_mr, -1), latent, source, keys
        )
        logits = logits.log_softmax(2, dtype=torch.float32)
        logits[..., : vocabulary.first_word_id] += penalties.unsqueeze(1)
        logits[..., EOS] += CONSTRAINT_PENALTY * (
            (uncovered & required.unsqueeze(1)).any(2) | (step == 0)
        )
        top_scores, top_ids = logits.flatten(0, 1).topk(beam_size, 1)
        if model.ngram_prior:
            top_scores += model.ngram_prior.compute_token_bonuses(token_ids[:, :step], top_ids)
        ended = (words == EOS).view(-1, 1) & (step > 0)
        extended = finished_scores.where(ended, top_scores) + scores.view(-1, 1)
        scores, selected = extended.view(active_count, -1).topk(beam_size, 1)
        words = top_ids.masked_fill(ended, EOS).view(active_count, -1).gather(1, selected)
        first_rows = rows_per_mr * torch.arange(active_count, device=device)
        parents = selected // beam_size + first_rows.unsqueeze(1)
        token_ids = token_ids[parents]
        token_ids[:, :, step] = words

        active = (words != EOS).any(1).nonzero().squeeze(1)
        if len(active) < active_count or step + 1 == max_length:
            all_token_ids[mr_indices], all_scores[mr_indices] = token_ids, scores
            if len(active) == 0:
                break
            mr_indices, token_ids, scores, words, parents = (
                part.index_select(0, active)
                for part in (mr_indices, token_ids, scores, words, parents)
            )
            keys, coverage_embeddings, slots, required, penalties = (
                part.index_select(0, active)
                for part in (keys, coverage_embeddings, slots, required, penalties)
            )
            source = EncoderOutput(
                *(part.index_select(0, active) for part in vars(source).values())
            )
        uncovered = uncovered.flatten(0, 1)[parents] & (
            token_slots[words].unsqueeze(2) != slots.unsqueeze(1)
        )
        token_ids, parents = token_ids.flatten(0, 1), parents.flatten()
        states = [(h.index_select(0, parents), c.index_select(0, parents)) for h, c in states]
    return all_token_ids, all_scores
