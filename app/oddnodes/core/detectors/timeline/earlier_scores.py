"""The second stage's columns: what the first stage made of earlier transfers at both ends."""

import math

import numpy as np

from oddnodes.core.compiled import kernel, prefetch
from oddnodes.core.detectors.timeline.columns import SCORE_SPANS
from oddnodes.core.detectors.timeline.features import AHEAD, CACHE_LINE
from oddnodes.core.detectors.timeline.flows import TINY
from oddnodes.core.detectors.timeline.state import SCORES, Record
from oddnodes.core.types import Array, Floats, Nodes

RATES = 1 / np.array(SCORE_SPANS, np.float32)
MIDDLE = 1
NOTABLE = 0.02
SCORE_BYTES = SCORES.itemsize


@kernel
def recall_scores(
    sources: Nodes, targets: Nodes, log_odds: Floats, trace: Array, scores: Array, rows: Array
) -> None:
    """Fill in each row's earlier scores, and then remember its own `log_odds`."""
    score_bytes = scores.view(np.uint8)
    for at in range(len(sources)):
        if at + AHEAD < len(sources):
            for byte in range(0, SCORE_BYTES + CACHE_LINE, CACHE_LINE):
                prefetch(score_bytes, (sources[at + AHEAD] + 1) * SCORE_BYTES + byte)
                prefetch(score_bytes, (targets[at + AHEAD] + 1) * SCORE_BYTES + byte)
        row, payer, payee = rows[at], scores[sources[at] + 1], scores[targets[at] + 1]
        _recall(row.source, payer, trace[at].now)
        _recall(row.target, payee, trace[at].now)
        score = 1 / (1 + math.exp(-log_odds[at]))
        if trace[at].relayed >= 0:
            row.relayed_score = payer.receipts[trace[at].relayed]
            if score >= NOTABLE:
                _credit(scores[payer.payers[trace[at].relayed]], score, trace[at].now)
        payee.receipts[trace[at].kept] = score
        payee.payers[trace[at].kept] = sources[at] + 1
        _remember(payer.sent, score, row.target)
        _remember(payee.received, score, row.source)


@kernel
def _recall(out: Record, account: Record, now: float) -> None:
    for span in range(len(RATES)):
        kept = math.exp((account.last - now) * RATES[span])
        _fade(out.sent, account.sent, span, kept)
        _fade(out.received, account.received, span, kept)
    account.last = now
    if account.onward[0] > 0:
        for span in range(len(RATES) - 1):
            kept = math.exp((account.onward_time - now) * RATES[span + 1])
            out.onward[span] = account.onward[span] * kept


@kernel
def _credit(origin: Record, score: float, now: float) -> None:
    """The payment that starts a chain looks ordinary, until its payee passes it on."""
    for span in range(len(RATES) - 1):
        kept = math.exp((origin.onward_time - now) * RATES[span + 1])
        origin.onward[span] = origin.onward[span] * kept + score
    origin.onward_time = now


@kernel
def _fade(out: Record, side: Record, span: int, kept: float) -> None:
    if side.sums[span] * kept < TINY:
        kept = 0.0
    out.score_sum[span] = side.sums[span] = side.sums[span] * kept
    out.score_peak[span] = side.peaks[span] = side.peaks[span] * kept
    if span == MIDDLE:
        out.score_beyond = side.beyond = side.beyond * kept


@kernel
def _remember(side: Record, score: float, other_end: Record) -> None:
    for span in range(len(RATES)):
        side.sums[span] += score
        side.peaks[span] = max(side.peaks[span], score)
    beyond = max(other_end.sent.score_peak[MIDDLE], other_end.received.score_peak[MIDDLE])
    side.beyond = max(side.beyond, math.sqrt(score * beyond))
