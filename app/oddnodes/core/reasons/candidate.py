"""What one column would say of an account, and whether it should."""

from math import isfinite, isnan, nan
from typing import NamedTuple

from oddnodes.core.reasons.egonets import LAWS
from oddnodes.core.reasons.flow import MOST_CITED
from oddnodes.core.reasons.measure import Benchmark, Finding, Measure
from oddnodes.core.reasons.reason import Reason
from oddnodes.core.reasons.scene import Account

SAME = 0.2  # a figure this near its benchmark is no cause for suspicion


class Candidate(NamedTuple):
    code: str
    account: Account
    measure: Measure
    finding: Finding
    benchmark: Benchmark

    def agrees(self, raising: bool, leaning: float) -> bool:
        """Whether the true figure points the way that the contribution and the model's value do."""
        measure, own = self.measure, self.measure.base or self.measure
        if isnan(self.finding.value):  # such as "sent nothing", or "has no age on file"
            return not raising or (own.risk == 0 and bool(own.local or own.of_all))
        if isnan(self.benchmark.value):
            return raising or measure.risk == 0 or self.finding.value == 0
        # An uploaded figure may be a year or a date, where a fifth is a great deal.
        exact = own.of_all or own in LAWS or measure.unit in ("number", "date")
        departure = self._departure(0 if exact else SAME)
        if measure.risk:
            return (departure == measure.risk) == raising
        return departure * leaning >= 0 and (departure != 0 or not raising)

    def reason(self, contribution: float) -> Reason:
        network, value, typical = self.account.network, self.finding.value, self.benchmark.value
        text, accounts, transfers = self.finding.tell()
        own = self.measure.base or self.measure
        if own.local and transfers and network.pays_itself(self.account.node):
            text += ", leaving out transfers to itself"
        if self.finding.before_call:
            text += ", before this call"
        return Reason(
            self.code,
            text + self._comparison(),
            contribution,
            float(value) if isfinite(value) else None,
            float(typical) if isfinite(typical) else None,
            [network.name(account) for account in accounts[:MOST_CITED]],
            [network.transfer_id(transfer) for transfer in transfers[:MOST_CITED]],
        )

    def _comparison(self) -> str:
        measure, (typical, of, approximate) = self.measure, self.benchmark
        if measure.than:
            departure = self._departure(0)
            return f" ({measure.than[departure < 0]} than {of})" if departure else ""
        if not isfinite(typical) or typical == self.finding.value == 0:
            return ""
        return f" ({of}: {measure.shown(typical, self.account.graph.time_unit, approximate)})"

    def _departure(self, tolerance: float) -> int:
        gap = self.finding.value - self.benchmark.value
        return 0 if not abs(gap) > tolerance * abs(self.benchmark.value) else 1 if gap > 0 else -1


def candidate(
    code: str, measure: Measure, account: Account, model_value: float
) -> Candidate | None:
    if (finding := account.scene.find(measure, account.node)) is None:
        return None
    if isnan(finding.value):
        return Candidate(code, account, measure, finding, Benchmark(nan))
    benchmark = finding.benchmark or account.scene.archive.typical(measure.base or measure)
    if measure in LAWS and benchmark.approximate:  # the model's value is observed over expected
        benchmark = benchmark._replace(value=finding.value / model_value if model_value else nan)
    return Candidate(code, account, measure, finding, benchmark)
