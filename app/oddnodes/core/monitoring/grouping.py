"""Puts watched transfers into cases, one at a time, so that the split of a feed cannot matter."""

from collections.abc import Iterator
from itertools import islice

from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.monitoring.casebook import (
    LONGEST_LINK_DAYS,
    Casebook,
    Changes,
    Link,
    Member,
    OpenCase,
)
from oddnodes.core.monitoring.watchlist import LOOK_BACK_DAYS, Side, Watched, Watchlist

WEAK = 0.3  # of a case's best score. A weaker transfer may join it, but leads no further.
FOLLOWED_FROM = 0.15  # a case follows such scores, even where they are too low to open one
FAINT = 0.1  # of another score
COMPARABLE = 0.5  # the smaller of two amounts, as a share of the larger
WEAK_CASE_LINK_DAYS = 30  # for a passing account, in a case with no score worth following
SHORTEST_LINK_DAYS = 3
LINK_IN_GAPS = 15  # a passing account's link lasts so many of its case's mean gaps
ESTABLISHED_FROM = 4  # transfers. Such a case has a pace, and merges only on good evidence.
MOST_PARTIES = 250
MOST_LOOKED_AT = 64  # of an account's earlier transfers

ALIKE = 0.85  # the smaller of two like amounts, as a share of the larger
ALIKE_DAYS = 30
PASSED_ON_DAYS = 7

_PAIR = 2**62

# The parties through which a transfer links up, each with its end. A pair of hubs has none.
Parties = dict[int, Side | None]


def group(book: Casebook, watchlist: Watchlist, rows: range) -> Changes:
    changes = Changes()
    for row, score, payer, payee in watchlist.glance(rows):
        if score >= book.threshold or payer in book.links or payee in book.links:
            _Arrival(book, watchlist, changes, watchlist[row]).place()
    book.sweep(watchlist.clock, watchlist.day)
    return changes


def is_alike(candidate: Watched, member: Watched, party: int, day: float) -> bool:
    """Whether it repeats a member at the party that they share, or is the same money moving on."""
    smaller, larger = sorted((candidate.weight, member.weight))
    if not smaller or smaller < ALIKE * larger:
        return False
    days = abs(candidate.clock - member.clock) / day
    incoming = candidate.target.party == party
    if incoming == (member.target.party == party):
        return days <= ALIKE_DAYS
    receipt, payment = (candidate, member) if incoming else (member, candidate)
    return receipt.row < payment.row and payment.weight <= receipt.weight and days <= PASSED_ON_DAYS


def is_faint(score: float, beside: float) -> bool:
    """A generous budget lets everyday payments reach the threshold. They must not bury a scheme."""
    return score < min(FOLLOWED_FROM, FAINT * beside)


class _Arrival:
    def __init__(
        self, book: Casebook, watchlist: Watchlist, changes: Changes, new: Watched
    ) -> None:
        self.book, self.watchlist, self.changes, self.new = book, watchlist, changes, new
        self.clock, self.day = new.clock, watchlist.day
        self.since = self.clock - LOOK_BACK_DAYS * self.day

    def place(self) -> None:
        """A ring's first transfers look innocent, so they are pulled in when later ones arrive."""
        if not _can_alert(self.new) or not (case := self._first_case()):
            return
        waiting = [self.new]
        for watched in waiting:
            if watched.row not in self.book.taken:
                parties = self._parties(watched)
                leads = self._leads_on(watched, case)
                case = self._merge(case, watched, parties) if leads else case
                self._add(case, watched, parties, leads)
                waiting += self._neighbours(watched, parties, case) if leads else ()
        self.changes.alerts[self.new.number] = case.number

    def _first_case(self) -> OpenCase | None:
        new, book, parties = self.new, self.book, self._parties(self.new)
        links = self._links(new, parties)
        latest_first = sorted(links.values(), key=lambda link: -link.row)
        cases = [book.cases[link.case] for link in latest_first]
        if led := next((case for case in cases if self._leads_on(new, case)), None):
            return led
        if new.score >= book.threshold:
            if not cases:
                return self._open(parties)
            for link in latest_first:
                case = book.cases[link.case]
                if not is_faint(new.score, case.best[0]) or self._is_comparable(new, link):
                    return case
        for party, link in links.items():
            if self._repeats(new, party, link):
                return book.cases[link.case]
        return None

    def _links(self, watched: Watched, parties: Parties) -> dict[int, Link]:
        """The parties' live links. They leave a case that is faint beside the transfer."""
        links = {}
        for party in parties:
            if link := self._live_link(party):
                case = self.book.cases[link.case]
                faint = is_faint(case.best[0], watched.score)
                if faint and not self._is_comparable(watched, link):
                    del self.book.links[party]
                else:
                    links[party] = link
        return links

    def _leads_on(self, watched: Watched, case: OpenCase) -> bool:
        least = max(min(self.book.threshold, FOLLOWED_FROM), WEAK * max(case.best, default=0))
        return watched.score >= least

    def _parties(self, watched: Watched) -> Parties:
        source, target = watched.source, watched.target
        ends = [side for side in (source, target) if side.account != NO_NODE]
        parties: Parties = {side.party: side for side in ends if not self._is_hub(side)}
        return parties or {_PAIR + (source.account << 31) + target.account: None}

    def _is_hub(self, side: Side) -> bool:
        """A ring's own payers do not turn its collector into a shop."""
        if side.counterparties < self.book.hub_from:
            return False
        link = self._live_link(side.party)
        in_case = link.paid + link.received if link else 0
        return side.counterparties >= self.book.hub_from + 3 * in_case

    def _live_link(self, party: int) -> Link | None:
        link = self.book.links.get(party)
        if link is None or (case := self.book.cases.get(link.case)) is None:
            return None
        days: float = LONGEST_LINK_DAYS
        if not link.is_central and case.size >= ESTABLISHED_FROM:
            mean_gap = (case.updated_at - case.began_at) / self.day / (case.size - 1)
            days = min(max(LINK_IN_GAPS * mean_gap, SHORTEST_LINK_DAYS), days)
        if not link.is_central and case.best and case.best[0] < FOLLOWED_FROM:
            days = min(days, WEAK_CASE_LINK_DAYS)
        return link if self.clock - link.clock <= days * self.day else None

    def _open(self, parties: Parties) -> OpenCase | None:
        """An account's everyday payments score high for a while after its case, and are no news."""
        new, book = self.new, self.book
        if closures := [book.closures[party] for party in parties if party in book.closures]:
            for closure in closures:
                closure.allowance -= new.weight
            if all(closure.allowance > 0 for closure in closures):
                return None
        book.cases[new.number] = OpenCase(new.number, self.clock, self.clock, self.clock)
        return book.cases[new.number]

    def _merge(self, case: OpenCase, bridge: Watched, parties: Parties) -> OpenCase:
        book = self.book
        links = self._links(bridge, parties)
        for party, link in links.items():
            other = book.cases[link.case]
            if other is case or not self._leads_on(bridge, other):
                continue
            if len(case.parties) + len(other.parties) <= MOST_PARTIES and (
                min(case.size, other.size) < ESTABLISHED_FROM
                or all(self._is_main_route(bridge, *each) for each in links.items())
            ):
                case, newer = sorted((case, other), key=lambda one: one.number)
                book.merge(case, newer)
                self.changes.cases[newer.number] = newer
                self.changes.merged[newer.number] = case.number
            elif not link.is_central:  # two rings use one mule, who goes with the later
                del book.links[party]
        return case

    def _is_main_route(self, bridge: Watched, party: int, link: Link) -> bool:
        return link.is_central or self._repeats(bridge, party, link)

    def _is_comparable(self, watched: Watched, link: Link) -> bool:
        if link.clock < self.since:
            return False
        smaller, larger = sorted((watched.weight, self.watchlist[link.row].weight))
        return smaller >= COMPARABLE * larger

    def _repeats(self, watched: Watched, party: int, link: Link) -> bool:
        recent = party < _PAIR and link.clock >= self.since
        return recent and is_alike(watched, self.watchlist[link.row], party, self.day)

    def _neighbours(self, member: Watched, parties: Parties, case: OpenCase) -> Iterator[Watched]:
        """The transfers that fit, at the member's accounts, as far as the next one in a case."""
        for party, side in parties.items():
            if side is None or not ((link := self._live_link(party)) and link.case == case.number):
                continue
            earlier, later = (
                self.watchlist.before(side, self.since),
                self.watchlist.after(side, self.new.row),
            )
            for candidates in (earlier, later):
                nearest = member
                for candidate in islice(candidates, MOST_LOOKED_AT):
                    if candidate.row in self.book.taken:
                        break
                    if _can_alert(candidate) and (
                        self._leads_on(candidate, case)
                        or is_alike(candidate, nearest, party, self.day)
                    ):
                        yield (nearest := candidate)

    def _add(self, case: OpenCase, watched: Watched, parties: Parties, leads: bool) -> None:
        book = self.book
        hubs = self._is_hub(watched.source), self._is_hub(watched.target)
        for party in parties:
            link = self._live_link(party)
            if link is None and leads and len(case.parties) < MOST_PARTIES:
                link = book.links[party] = Link(case.number, watched.row, watched.clock)
                case.parties.append(party)
            if link and link.case == case.number:
                link.paid += party != watched.target.party
                link.received += party == watched.target.party
                if watched.row > link.row:
                    link.row, link.clock = watched.row, watched.clock
                if case.previous is None and party in book.closures:
                    case.previous = book.closures[party].case
        case.size += 1
        case.began_at, case.updated_at = min(case.began_at, watched.clock), self.clock
        case.rank(watched.score)
        book.taken[watched.row] = watched.clock
        self.changes.cases[case.number] = case
        self.changes.members.append(Member(watched, case.number, hubs))


def _can_alert(watched: Watched) -> bool:
    """Not if it stays with one customer, or has no end at the institution."""
    source, target = watched.source, watched.target
    return source.party != target.party and 0 in (source.external, target.external)
