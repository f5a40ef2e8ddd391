import asyncio
import threading

import pytest

from oddnodes.api.lanes import DatabaseLane, Lane
from oddnodes.errors import OverloadedError, UnavailableError


def test_a_full_lane_refuses_work_and_drops_what_is_abandoned():
    async def scenario():
        lane, release, ran = Lane("work", threads=1, most_waiting=2), threading.Event(), []
        steps = (release.wait, lambda: ran.append("abandoned"), lambda: ran.append("wanted"))
        running, abandoned, wanted = (asyncio.create_task(lane.run(step)) for step in steps)
        await asyncio.sleep(0)
        with pytest.raises(OverloadedError):
            await lane.run(lambda: ran.append("refused"))
        running.cancel()
        abandoned.cancel()
        await asyncio.sleep(0.01)
        assert lane.waiting == 1  # a cancelled call keeps its place until its thread is free
        release.set()
        await wanted
        return ran

    assert asyncio.run(scenario()) == ["wanted"]


def test_while_the_database_is_overdue_nothing_more_is_asked_of_it():
    async def scenario():
        lane, release, ran = DatabaseLane("rows", 2, 10, seconds=0.2), threading.Event(), []
        for step in (release.wait, lambda: ran.append("during")):
            with pytest.raises(UnavailableError):
                await lane.run(step)
        release.set()
        while not ran:
            await asyncio.gather(lane.run(lambda: ran.append("after")), return_exceptions=True)
            await asyncio.sleep(0.01)
        return ran[0]

    assert asyncio.run(scenario()) == "after"
