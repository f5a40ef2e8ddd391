from dataclasses import replace

from oddnodes.core.model.recipe import BaseRecipe, NoEvaluation
from oddnodes.core.model.timeline.family import fit_model
from oddnodes.core.model.timeline.live import LiveTimeline
from oddnodes.core.patch.overlay import NewEdge, Overlay
from tests.core.detectors.timeline.samples import QUICK, graph_of


def test_one_replay_gives_every_accounts_reasons_and_is_known_beforehand():
    graph = graph_of(*[(f"p{day % 9}", f"q{day % 7}", 20 + day, day) for day in range(60)])
    recipe = BaseRecipe(detector="timeline", options=QUICK, evaluation=NoEvaluation())
    fit, names = fit_model(graph, recipe), graph.ids.tolist()
    stored = LiveTimeline(fit.model, graph, fit.scores, fit.tables)
    only_first = replace(fit.tables, ready=fit.tables.ready[:1])
    replaying = LiveTimeline(fit.model, graph, fit.scores, only_first)

    assert stored.is_prompt(names, False, True) and replaying.is_prompt(names, False, False)
    assert not replaying.is_prompt(names[:1], False, True)
    replaying.score(names[:1], explain=True)
    assert replaying.is_prompt(names, False, True)
    assert replaying.score(names, explain=True) == stored.score(names, explain=True)
    assert replaying.explain_transfer(1) == stored.explain_transfer(1)

    assert not stored.is_prompt(names, True, False)
    stored.score(names, Overlay([NewEdge("p0", "q0", 5, None)], {}))
    assert stored.is_prompt(names, True, False)
