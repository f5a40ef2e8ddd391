"""Every reason's figure by the definitions in docs/reasons.md, from the input table alone."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise, product
from math import isnan, nan
from statistics import fmean, median, pstdev
from typing import NamedTuple

import networkx as nx


class Row(NamedTuple):
    id: str
    source: str | None
    target: str | None
    amount: float = nan
    time: float = nan
    count: float = 1


class Fact(NamedTuple):
    value: float
    flows: tuple = ()  # lists of rows that the sentence may describe and cite
    numbers: tuple = ()  # whatever else it may state
    parties: set | None = None  # by default, those of the flows


SIDES = {"payers": "in", "payees": "out", "counterparties": "all", "neighbours": "all"}
SAME_FIGURE = {
    "passed_on": "passed_through",
    "delay": "receipt_to_payment",
    "relays": "matched_relays",
    "relayed_share": "matched_share",
    "round_trips": "matched_round_trips",
    "cycle_time": "quickest_cycle",
    "scatter": "ordered_scatter",
    "gather": "ordered_gather",
    "density_residual": "clustering",
    "belonging": "tied_share",
    "illicit_share_strong": "illicit_share_ties",
    "illicit_share_alike": "illicit_share_ties",
    "illicit_share_nearby": "illicit_share_within_2",
    "illicit_share_shared": "illicit_share_two_hops",
}


def total(rows):
    return sum(row.amount for row in rows if not isnan(row.amount))


def transfers(rows):
    return sum(row.count for row in rows)


def priced(rows):
    return [row for row in rows if not isnan(row.amount)]


def dated(rows):
    return sorted((row for row in rows if not isnan(row.time)), key=lambda row: row.time)


def last_best(choices, key):
    return max(reversed(choices), key=key)


class Oracle:
    def __init__(self, rows, labels, features, window, directed=True):
        self.rows = [row._replace(amount=abs(row.amount)) for row in rows]
        self.rows = [row for row in self.rows if row.source != row.target]
        self.labels, self.features, self.window, self.directed = labels, features, window, directed
        self.paid = nx.DiGraph([row[1:3] for row in self.rows if row.source and row.target])
        ends = {end for row in rows for end in row[1:3] if end}
        self.paid.add_nodes_from({*ends, *labels, *features})
        self.linked = self.paid.to_undirected()
        self.nodes = sorted(self.paid)
        self.fact, self.flow = cache(self._fact), cache(self._flow)
        self.trips = cache(self._trips)

    def _flow(self, node, side):
        ends = slice(1, 3) if side == "all" else slice(2, 3) if side == "in" else slice(1, 2)
        return [row for row in self.rows if node in row[ends]]

    def parties(self, node, side="all"):
        graph = self.linked if side == "all" or not self.directed else self.paid
        return set(graph.pred[node] if side == "in" and self.directed else graph[node])

    def party(self, node, row):
        return row.target if row.source == node else row.source

    def dealings(self, node, parties, side="all"):
        sides = ("in", "out") if side == "all" and self.directed else (side,)
        flows = (self.flow(node, each if self.directed else "all") for each in sides)
        return [[row for row in flow if self.party(node, row) in parties] for flow in flows]

    def between(self, first, second):
        return [row for row in self.flow(first, "all") if second in row[1:3]]

    def typical(self, code):
        values = [fact.value for node in self.nodes if (fact := self.fact(code, node))]
        values = [value for value in values if not isnan(value)]
        return (fmean if "=" in code else median)(values) if values else nan

    def _fact(self, code, node):
        """None where there is nothing to say. A code with no check here is an error."""
        code = SAME_FIGURE.get(code, code)
        head, _, rest = code.partition(":")
        if head == "feature":
            return self.feature(rest, node)
        if rest:
            return self.around(head, rest, node)
        words = code.split("_")
        if {"illicit", "licit", "labels"} & set(words):
            return self.labelled(code, node)
        if side := next((word for word in words if word in ("in", "out", "all")), None):
            return self.one_side("_".join(word for word in words if word != side), node, side)
        return getattr(self, code)(node)

    def feature(self, name, node):
        name, _, flagged = name.partition("=")
        cell = self.features.get(node, {}).get(name)
        if cell is None:
            return Fact(nan)
        return Fact(float(cell == flagged)) if flagged else Fact(cell)

    def members(self, among, node, base):
        side = SIDES.get(among.removeprefix("tied_"), "all")
        members = self.parties(node, side)
        if among.startswith("tie"):
            members &= self.tied(node)
        elif among == "two_hop":
            members = self.at_steps(node, 2)
        members, most = sorted(members), len(members) if base.startswith("feature:") else 20
        if len(members) <= most:
            return members, side
        if among == "two_hop":
            return [members[place * len(members) // most] for place in range(most)], side
        size = {each: sum(map(total, self.dealings(node, {each}, side))) for each in members}
        return sorted(sorted(members, key=size.get, reverse=True)[:most]), side

    def figures(self, base, nodes):
        facts = {node: self.fact(base, node) for node in nodes}
        return {node: fact.value for node, fact in facts.items() if fact and not isnan(fact.value)}

    def around(self, summary, base, node):
        among, _, statistic = summary.rpartition("_")
        assert among in (*SIDES, "two_hop", "ties", "tied_payers", "tied_payees"), summary
        members, side = self.members(among, node, base)
        if not members:
            return None if among == "two_hop" else Fact(nan)
        if not (values := self.figures(base, members)):
            return None
        value = {"mean": fmean, "max": max, "min": min}[statistic](values.values())
        high = statistic == "max" or (statistic == "mean" and not value < self.usual.typical(base))
        leader = (max if high else min)(values, key=values.get)
        sign, slack = 1 if high else -1, 1e-14 * abs(value) * (statistic == "mean")
        beyond = {each for each in values if sign * (values[each] - value) >= -slack}
        link = leader
        if among == "two_hop":
            link = min(self.parties(node) & self.parties(leader))
            beyond = {link, leader}
        theirs = self.fact(base, leader)
        flows = [*self.dealings(node, {link}, side), *theirs.flows]
        flows += [self.between(link, leader)] if link != leader else []
        numbers = (
            theirs.value,
            *theirs.numbers,
            len(members),
            len(values),
            fmean(values.values()),
            2,
        )
        return Fact(value, flows, numbers, beyond)

    def one_side(self, name, node, side):
        whole = self.flow(node, side)
        counts = {"degree", "transfers", "most_with_one", "per_party", "total", "amounts", "burst"}
        if not whole:
            getattr(self, f"side_{name}")
            return Fact(0 if name in (*counts, "fan", "slow_fan", "quick_repeats") else nan)
        timed = re.search("span|gap|irregularity|burst|fan|quick", name)
        plain = name in ("degree", "transfers", "most_with_one", "per_party")
        rows = dated(whole) if timed else whole if plain else priced(whole)
        fact = getattr(self, f"side_{name}")(node, rows) if rows else None
        return fact and fact._replace(numbers=(*fact.numbers, transfers(whole) - transfers(rows)))

    def by_party(self, node, rows):
        parties = sorted({self.party(node, row) for row in rows} - {None})
        return [[row for row in rows if self.party(node, row) == party] for party in parties]

    def side_degree(self, node, rows):
        return Fact(len(self.by_party(node, rows)), [rows])

    def side_transfers(self, node, rows):
        return Fact(transfers(rows), [rows])

    def side_most_with_one(self, node, rows):
        most = max(self.by_party(node, rows), key=transfers, default=None)
        return most and Fact(transfers(most), [most])

    def side_per_party(self, node, rows):
        groups = self.by_party(node, rows)
        named = [row for group in groups for row in group]
        return Fact(transfers(named) / len(groups), [named]) if groups else None

    def side_total(self, node, rows):
        return Fact(total(rows), [rows])

    def side_mean(self, node, rows):
        return Fact(total(rows) / transfers(rows), [rows])

    def side_median(self, node, rows):
        return Fact(median(row.amount for row in rows), [rows])

    def extremes(self, value, rows):
        amounts = [row.amount for row in rows]
        if min(amounts) == max(amounts):
            return Fact(value, [rows])
        ends = [[row for row in rows if row.amount == pick(amounts)] for pick in (min, max)]
        return Fact(value, [(dated(end) or end)[-1:] for end in ends], [len(rows)])

    def side_spread(self, node, rows):
        amounts = [row.amount for row in rows]
        return self.extremes(pstdev(amounts) / fmean(amounts), rows)

    def side_range(self, node, rows):
        amounts = [row.amount for row in rows]
        return self.extremes(min(amounts) / max(amounts), rows)

    def side_largest(self, node, rows, pick=max):
        value = pick(row.amount for row in rows)
        equal = [row for row in rows if row.amount == value]
        return Fact(value, [equal, (dated(equal) or equal)[-1:]], [len(equal)])

    def side_smallest(self, node, rows):
        return self.side_largest(node, rows, min)

    def side_amounts(self, node, rows):
        return Fact(len({row.amount for row in rows}), [rows])

    def share(self, rows, chosen):
        value = transfers(chosen) / transfers(rows)
        return Fact(value, [chosen or rows], [row.amount for row in chosen])

    def side_repeated(self, node, rows):
        times = Counter(row.amount for row in rows)
        return self.share(rows, [row for row in rows if times[row.amount] > 1])

    def side_round(self, node, rows):
        return self.share(rows, [row for row in rows if float(f"{row.amount:.2g}") == row.amount])

    def side_top_share(self, node, rows):
        top = max(self.by_party(node, rows), key=total, default=None)
        return top and Fact(total(top) / total(rows), [top])

    def side_span(self, node, rows):
        return Fact(rows[-1].time - rows[0].time, [rows])

    def side_gap(self, node, rows):
        gaps = [second.time - first.time for first, second in pairwise(rows)]
        return Fact(fmean(gaps) if gaps else nan, [rows])

    def side_shortest_gap(self, node, rows):
        if len(rows) == 1:
            return Fact(nan, [rows])
        first, second = last_best(list(pairwise(rows)), lambda two: two[0].time - two[1].time)
        return Fact(second.time - first.time, [[first, second]])

    def side_irregularity(self, node, rows):
        gaps = [second.time - first.time for first, second in pairwise(rows)]
        if len(gaps) < 2 or not any(gaps):
            return None
        return Fact(pstdev(gaps) / fmean(gaps), [rows], [min(gaps), max(gaps)])

    def busiest(self, rows, window, size):
        windows = [[row for row in rows if 0 <= end.time - row.time <= window] for end in rows]
        return Fact(size(best := last_best(windows, size)), [best], [window]) if rows else None

    def side_burst(self, node, rows):
        return self.busiest(rows, self.window, transfers)

    def side_fan(self, node, rows, windows=1):
        named = [row for row in rows if row.source and row.target]
        return self.busiest(
            named, windows * self.window, lambda some: len(self.by_party(node, some))
        )

    def side_slow_fan(self, node, rows):
        return self.side_fan(node, rows, 7)

    def side_quick_repeats(self, node, rows):
        twos = [two for group in self.by_party(node, rows) for two in pairwise(group)]
        twos = [two for two in twos if two[1].time - two[0].time <= self.window]
        flows = [[two[place] for two in twos] for place in (1, 0)]
        return Fact(transfers(flows[0]), flows, [self.window])

    def both_sides(self, node, find, timed=True, one_sided=(nan, nan)):
        came, went = self.flow(node, "in"), self.flow(node, "out")
        if not came and not went:
            return Fact(0 if one_sided == (0, 0) and timed else nan)
        if not came or not went:
            return Fact(one_sided[bool(went)], [came or went])
        undated = transfers(came + went) - transfers(dated(came + went))
        came, went = (dated(came), dated(went)) if timed else (came, went)
        fact = find(came, went) if came and went else None
        return fact and fact._replace(numbers=(*fact.numbers, undated))

    def sent_share(self, node):
        def find(came, went):
            return Fact(total(went) / total(came + went), [came, went])

        return self.both_sides(node, find, False, (0, 1))

    def size_ratio(self, node):
        def find(came, went):
            came, went = priced(came), priced(went)
            if not came or not went:
                return None
            means = total(came) / transfers(came), total(went) / transfers(went)
            return Fact(means[1] / means[0], [came, went], means)

        return self.both_sides(node, find, False)

    def passed_through(self, node):
        def find(came, went):
            if not all(total(rows) and dated(priced(rows)) for rows in (came, went)):
                return None
            held = passed = 0
            for row in dated(priced(came + went)):  # receipts come first at the same time
                moved = row.amount if row in came else -min(held, row.amount)
                held, passed = held + moved, passed - min(moved, 0)
            return Fact(passed / max(total(came), total(went)), [came, went])

        return self.both_sides(node, find, False, (0, 0))

    def match(self, came, went):
        unused, pairs = list(came), []
        for payment in went:
            fitting = [
                receipt
                for receipt in unused
                if 0 <= payment.time - receipt.time <= 7 * self.window
                and abs(receipt.amount - payment.amount) < 0.1 * receipt.amount
            ]
            if fitting:
                receipt = last_best(
                    fitting, lambda row, paid=payment: -abs(row.amount - paid.amount)
                )
                unused.remove(receipt)
                pairs.append((receipt, payment))
        return pairs

    def paired(self, value, pairs, example, *numbers):
        if not pairs:
            return Fact(value, [], numbers)
        flows = [*zip(*pairs, strict=True), example[:1], example[1:]]
        return Fact(value, flows, [abs(example[1].time - example[0].time), len(pairs), *numbers])

    def matched_relays(self, node, as_share=False):
        def find(came, went):
            pairs, sent = self.match(came, went), total(self.flow(node, "out"))
            if as_share and not sent:
                return None
            value = total(payment for _, payment in pairs) / sent if as_share else len(pairs)
            largest = max(pairs, key=lambda pair: pair[1].amount, default=None)
            return self.paired(value, pairs, largest, 7 * self.window)

        return self.both_sides(node, find, True, (nan, nan) if as_share else (0, 0))

    def matched_share(self, node):
        return self.matched_relays(node, True)

    def receipt_to_payment(self, node, shortest=False):
        def find(came, went):
            following = [next((row for row in went if row.time >= r.time), None) for r in came]
            if not (pairs := [pair for pair in zip(came, following, strict=True) if pair[1]]):
                return Fact(nan)
            quickest = last_best(pairs, lambda pair: pair[0].time - pair[1].time)
            pairs = [quickest] if shortest else pairs
            return self.paired(fmean(b.time - a.time for a, b in pairs), pairs, quickest)

        return self.both_sides(node, find)

    def shortest_delay(self, node):
        return self.receipt_to_payment(node, True)

    def sent_quickly(self, node):
        def find(came, went):
            near = {p: [r for r in came if 0 <= p.time - r.time <= self.window] for p in went}
            quick = [payment for payment in went if near[payment]]
            receipts = [near[payment][-1] for payment in quick]
            return Fact(transfers(quick) / transfers(went), [quick, receipts], [self.window])

        return self.both_sides(node, find)

    def first_lag(self, node, place=0):
        def find(came, went):
            pair = came[place], went[place]
            return self.paired(pair[1].time - pair[0].time, [pair], pair)

        return self.both_sides(node, find)

    def last_lag(self, node):
        return self.first_lag(node, -1)

    def counting(self, node, parties, side="all", *numbers):
        return Fact(len(parties), self.dealings(node, parties, side), numbers)

    def degree(self, node):
        return self.counting(node, self.parties(node))

    def both_ways(self, node):
        return self.parties(node, "in") & self.parties(node, "out") if self.directed else set()

    def mutual_degree(self, node):
        return self.counting(node, self.both_ways(node))

    def triangles(self, node):
        circle = self.linked.subgraph(self.parties(node))
        linked = {party for party in circle if circle[party]}
        flows = self.dealings(node, linked) + [self.between(*link) for link in circle.edges]
        return Fact(nx.triangles(self.linked, node), flows, [len(circle), circle.size()], linked)

    def clustering(self, node):
        return self.triangles(node)._replace(value=nx.clustering(self.linked, node))

    def strength(self, node, party):
        return len(self.parties(node) & self.parties(party)) + (party in self.both_ways(node))

    def tied(self, node):
        return {party for party in self.parties(node) if self.strength(node, party)}

    def ties(self, node, side="all"):
        parties = self.parties(node, side)
        return self.counting(node, parties & self.tied(node), side, len(parties))

    def tied_payers(self, node):
        return self.ties(node, "in")

    def tied_payees(self, node):
        return self.ties(node, "out")

    def tied_share(self, node):
        fact, degree = self.ties(node), len(self.parties(node))
        return Fact(fact.value / max(degree, 1), fact.flows, [fact.value, degree])

    def strongest_tie(self, node):
        if not (tied := sorted(self.tied(node))):
            return Fact(0)
        best = max(tied, key=lambda party: self.strength(node, party))
        common = len(self.parties(node) & self.parties(best))
        return Fact(self.strength(node, best), self.dealings(node, {best}), [common])

    def pagerank(self, node):
        payers = self.parties(node, "in")
        upstream = payers.union(*(self.parties(payer, "in") for payer in payers)) - {node}
        return self.counting(node, payers, "in")._replace(value=len(upstream))

    def core(self, node):
        degrees = {party: self.linked.degree[party] for party in self.parties(node)}
        k = max(k for k in range(len(degrees) + 1) if sum(d >= k for d in degrees.values()) >= k)
        return self.counting(node, {p for p in degrees if degrees[p] >= k})._replace(value=k)

    def egonet(self, node, incident=False):
        """Each link's rows, and the counterparties."""
        one_way = incident and self.directed
        parties = self.parties(node, "out" if one_way else "all")
        members, links = parties | {node}, {}
        for row in (row for row in self.rows if row.source and row.target):
            inside = [end in members for end in row[1:3]]
            if inside[0] if one_way else any(inside) if incident else all(inside):
                links.setdefault(row[1:3] if one_way else tuple(sorted(row[1:3])), []).append(row)
        return [links[ends] for ends in sorted(links)], parties

    def density_law(self, node):
        links, parties = self.egonet(node, self.incident)
        return Fact(len(links), links, [len(parties)], parties)

    def weight_law(self, node):
        links, parties = self.egonet(node, self.incident)
        return Fact(sum(map(total, links)), links, [len(links), len(parties)], parties)

    def eigenvalue_law(self, node):
        links, parties = self.egonet(node)
        if not links:
            return Fact(0)
        heaviest, whole = max(links, key=total), sum(map(total, links))
        numbers = whole, len(links), len(parties), total(heaviest) / whole
        return Fact(total(heaviest), [heaviest], numbers, set(heaviest[0][1:3]) - {node})

    def weight_residual(self, node):
        links, parties = self.egonet(node)
        whole = sum(map(total, links))
        return Fact(
            whole / len(links) if links else nan, links, [whole, len(links), len(parties)], parties
        )

    def _trips(self, node):
        """For each cycle through the node, every way round it in order of time."""
        cycles = []
        for payer in self.parties(node, "in"):
            for path in nx.all_simple_paths(self.paid, node, payer, cutoff=3):
                pairs = pairwise([*path, node])
                legs = [
                    [row for row in dated(self.flow(a, "out")) if row.target == b] for a, b in pairs
                ]
                turns = [legs[start:] + legs[:start] for start in range(len(legs))]
                trips = [trip for turn in turns for trip in product(*turn)]
                cycles.append([t for t in trips if all(a.time <= b.time for a, b in pairwise(t))])
        return [trips for trips in cycles if trips]

    def alike(self, node):
        def is_alike(trip):
            amounts = [row.amount for row in priced(trip)]
            return len(amounts) == len(trip) and min(amounts) >= 0.8 * max(amounts)

        return [found for trips in self.trips(node) if (found := list(filter(is_alike, trips)))]

    def going_round(self, node, value, cycles):
        trips = [trip for trips in cycles for trip in trips]
        flows = [[row] for trip in trips for row in trip]
        parties = {row.source for trip in trips for row in trip} - {node}
        return Fact(value, flows, [trip[-1].time - trip[0].time for trip in trips], parties)

    def cycles(self, node):
        longer = [trips for trips in self.trips(node) if len(trips[0]) > 2]
        return self.going_round(node, len(longer), longer)

    def matched_round_trips(self, node):
        return self.going_round(node, len(self.alike(node)), self.alike(node))

    def quickest_cycle(self, node):
        trips = [trip for trips in self.trips(node) for trip in trips if len(trip) > 2]
        trips += [trip for trips in self.alike(node) for trip in trips]
        if not trips:
            return None
        value = min(trip[-1].time - trip[0].time for trip in trips)
        return self.going_round(
            node, value, [[t for t in trips if t[-1].time - t[0].time == value]]
        )

    def ordered_scatter(self, node, side="out"):
        routes = {}
        for middle in self.parties(node, side):
            for end in self.parties(middle, side) - {node}:
                (own,), (other,) = (
                    self.dealings(node, {middle}, side),
                    self.dealings(middle, {end}, side),
                )
                first, second = (own, other) if side == "out" else (other, own)
                if any(a.time <= b.time for a in first for b in second):
                    routes.setdefault(end, {})[middle] = own, other
        end = max(sorted(routes), key=lambda end: len(routes[end]), default=None)
        if end is None or len(routes[end]) < 2:
            return Fact(0)
        flows = [[row for legs in routes[end].values() for row in legs[at]] for at in (0, 1)]
        return Fact(len(routes[end]), flows, [], {end, *routes[end]})

    def ordered_gather(self, node):
        return self.ordered_scatter(node, "in")

    def at_steps(self, node, steps):
        return nx.descendants_at_distance(self.linked, node, steps)

    def with_label(self, nodes, label):
        return {node for node in nodes if self.labels.get(node) == label}

    def near_labels(self, node, parties, side, value, *numbers):
        fact = self.counting(node, parties, side, len(parties), *numbers)._replace(value=value)
        if len(fact.flows) == 2 and (pairs := self.match(*map(dated, fact.flows))):
            receipt, payment = max(pairs, key=lambda pair: pair[1].amount)
            more = payment.time - receipt.time, sum(map(transfers, fact.flows))
            return Fact(value, [*fact.flows, [receipt], [payment]], [*fact.numbers, *more])
        return fact

    def route(self, node, label, first):
        """To the nearest account with the label, by the lowest ids."""
        for steps in range(first, 7):
            if found := self.with_label(self.at_steps(node, steps), label):
                route = [min(found)]
                for before in range(steps - 1, 0, -1):
                    route.insert(0, min(self.at_steps(node, before) & self.parties(route[0])))
                return route
        return []

    def along(self, node, value, route, *numbers):
        flows = [self.between(*ends) for ends in pairwise([node, *route])]
        return Fact(value, flows, numbers, set(route))

    def labelled(self, code, node):
        label, (*_, last) = int("illicit" in code), code.split("_")
        if code.startswith("hops_to_"):
            route = self.route(node, label, 1)
            if len(route) == 1:
                return self.near_labels(node, self.with_label(self.parties(node), label), "all", 1)
            return self.along(node, len(route) or nan, route, 6)
        if last in (*SIDES, "ties"):
            side = SIDES.get(last, "all")
            parties = self.tied(node) if last == "ties" else self.parties(node, side)
            bad, good = self.with_label(parties, 1), self.with_label(parties, 0)
            if "share" not in code:
                return self.near_labels(
                    node, bad if label else good, side, len(bad if label else good)
                )
            value = len(bad) / len(bad | good) if bad or good else nan
            return self.near_labels(node, bad or good, side, value)
        two_steps = {"illicit_share_two_hops": 0, "illicit_exposure": 1, "labels_two_hops": 2}
        first, last = (
            (2, 2) if code in two_steps else (1, int(code.removeprefix("illicit_share_within_")))
        )
        near = set().union(*(self.at_steps(node, steps) for steps in range(first, last + 1)))
        bad, known = len(self.with_label(near, 1)), len(near & set(self.labels))
        figures = bad / known if known else nan, bad, known
        route = self.route(node, 1, first) if bad else []
        return self.along(node, figures[two_steps.get(code, 0)], route, *figures, last)

    incident = False

    @property
    def usual(self):
        """The oracle whose accounts give the typical figures: the stored one, in a live call."""
        return getattr(self, "stored", self)
