"""Anomalies planted on nodes and on edges (Vilella et al., Applied Network Science 10:14)."""

from collections.abc import Iterator

import numpy as np

from oddnodes.core.experiments.draft import Draft, shortage
from oddnodes.core.experiments.options import PerturbationOptions, Scenario
from oddnodes.core.experiments.typologies import plant_typologies, route_through
from oddnodes.core.types import Array
from oddnodes.errors import InvalidInputError

FEWEST_EDGES_EACH_WAY = 3
MOST_FAILED_PICKS = 200


def perturb(draft: Draft, scenario: Scenario, options: PerturbationOptions) -> None:
    if not draft.real.any():
        raise InvalidInputError(
            "The graph has no edge of positive weight between two nodes, so nothing can be planted."
        )
    steps = {
        "links": [_rescale_links],
        "nodes": [_reverse_roles],
        "intermediaries": [_reroute_links],
        "mixed": [_rescale_links, _reverse_roles, _reroute_links],
        "typologies": [plant_typologies],
    }
    for step in steps[scenario]:
        step(draft, options)
    if not draft.types.any():
        raise InvalidInputError(
            f"perturbation: every count that `{scenario}` reads is 0. Raise one of them."
        )


def _rescale_links(draft: Draft, options: PerturbationOptions) -> None:
    """Ghosts and mushrooms."""
    rng, offered = draft.rng, _unused_links(draft)
    for _ in range(options.links_to_perturb):
        pair = next(offered, None)
        if pair is None:
            raise shortage("links_to_perturb", "edges that share no node")
        ghost = rng.random() < 0.5
        factor = rng.uniform(*(options.ghost_fraction if ghost else options.mushroom_factor))
        least = options.min_weight / draft.base.weight[pair]
        draft.scale[pair] = max(draft.scale[pair] * factor, least)
        draft.mark([draft.source[pair], draft.target[pair]], "ghost" if ghost else "mushroom")


def _reverse_roles(draft: Draft, options: PerturbationOptions) -> None:
    """Black holes and volcanoes."""
    rng, nodes = draft.rng, draft.base.node_count
    lasting = np.flatnonzero(draft.original)
    paying, paid = (
        np.bincount(end[lasting], minlength=nodes) for end in (draft.source, draft.target)
    )
    eligible = (np.minimum(paying, paid) >= FEWEST_EDGES_EACH_WAY) & (draft.types[:nodes] == 0)
    planted = 0
    for node in rng.permutation(np.flatnonzero(eligible))[
        : options.nodes_to_perturb + MOST_FAILED_PICKS
    ]:
        if planted == options.nodes_to_perturb:
            break
        black_hole = rng.random() < 0.5
        degree = int((paid if black_hole else paying)[node])
        wanted = round(rng.uniform(*options.edge_factor) * degree)
        if wanted >= nodes:
            continue
        side = {"payee" if black_hole else "payer": node}
        partners = draft.pick(wanted, planted=True, **side)
        if len(partners) < wanted:
            continue
        payer, payee = (partners, node) if black_hole else (node, partners)
        draft.add(payer, payee, draft.draw_weights(wanted), draft.draw_times(wanted))
        _hand_over(draft, node, black_hole, rng.uniform(*options.edge_fraction))
        draft.mark(node, "black_hole" if black_hole else "volcano")
        planted += 1
    if planted < options.nodes_to_perturb:
        raise shortage(
            "nodes_to_perturb",
            f"unused nodes with {FEWEST_EDGES_EACH_WAY} edges each way and room for more",
        )


def _hand_over(draft: Draft, node: int, outgoing: bool, fraction: float) -> None:
    """Move this end of some of the node's edges to random accounts."""
    near = draft.source if outgoing else draft.target
    pairs = np.flatnonzero(near == node)
    pairs = pairs[draft.present[pairs] & draft.real[pairs]]

    def draw_ends(pairs: Array) -> tuple[Array, Array]:
        others = draft.rng.integers(draft.base.node_count, size=len(pairs))
        return (others, draft.target[pairs]) if outgoing else (draft.source[pairs], others)

    chosen = draft.rng.choice(pairs, round(fraction * len(pairs)), replace=False)
    draft.remove(draft.move(chosen, draw_ends))


def _reroute_links(draft: Draft, options: PerturbationOptions) -> None:
    """Edges replaced by paths through intermediaries."""
    count, offered = options.intermediaries, _unused_links(draft)
    planted = failures = 0
    while planted < options.links_to_perturb:
        pair = next(offered, None)
        if pair is None or failures > MOST_FAILED_PICKS:
            raise shortage("links_to_perturb", f"edges with {count} unused intermediaries each")
        source, target = draft.source[pair], draft.target[pair]
        if options.fresh_accounts:
            mules = draft.open_accounts(count)
        elif len(mules := draft.pick(count, payer=source, payee=target)) < count:
            failures += 1
            continue
        if options.conserve_amount:
            amount = draft.base.weight[pair] * draft.scale[pair]
            route_through(draft, source, mules, target, amount * draft.rng.dirichlet([4] * count))
        else:
            route_through(draft, source, mules, target, *np.split(draft.draw_weights(2 * count), 2))
        draft.remove(np.array([pair]))
        draft.mark(source, "indirect_source")
        draft.mark(mules, "intermediary")
        draft.mark(target, "indirect_target")
        planted += 1


def _unused_links(draft: Draft) -> Iterator[int]:
    """In random order, edges of both snapshots whose ends are not planted when their turn comes."""
    waiting = draft.rng.permutation(np.flatnonzero(draft.original))
    for batch in np.split(waiting, np.arange(1024, len(waiting), 1024)):
        while len(batch):
            batch = batch[
                (draft.types[draft.source[batch]] | draft.types[draft.target[batch]]) == 0
            ]
            yield from batch[:1]
            batch = batch[1:]
