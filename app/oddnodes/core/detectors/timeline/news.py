"""Labels and flags, from the moment at which each becomes known."""

import math

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.detectors.timeline.columns import FLAG_SPANS
from oddnodes.core.detectors.timeline.flows import NEVER
from oddnodes.core.detectors.timeline.state import Record

RATES = 1 / np.array(FLAG_SPANS, np.float32)
RUN_ENDS_AFTER = 3  # clean transfers


@kernel
def note_flag(flags: Record, time: float, illicit: bool) -> None:
    """Count the flag of a transfer made at `time`. The sums stand at the last flagged one's."""
    has_any = flags.sums[0] > 0
    if not illicit:
        flags.clean_since += has_any and time > flags.last
        return
    last = max(flags.last, time) if has_any else time
    if not has_any or flags.clean_since >= RUN_ENDS_AFTER:
        flags.run_start = time
    for span in range(len(RATES)):
        earlier = flags.sums[span] * math.exp((flags.last - last) * RATES[span]) if has_any else 0
        flags.sums[span] = earlier + math.exp((time - last) * RATES[span])
    if time == last:
        flags.clean_since = 0
    flags.last = last


@kernel
def describe_flags(out: Record, flags: Record, now: float) -> None:
    out.illicit_flag_age = out.illicit_run_age = out.licit_since_flag = NEVER
    if flags.sums[0] > 0:
        age = max(now - flags.last, 0)
        for span in range(len(RATES)):
            out.illicit_flags[span] = flags.sums[span] * math.exp(-age * RATES[span])
        out.illicit_flag_age = age
        out.illicit_run_age = now - flags.run_start
        out.licit_since_flag = flags.clean_since
