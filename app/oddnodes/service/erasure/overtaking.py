"""A job whose input an erasure changes starts again: it has the old ids, and the old numbers."""

from oddnodes.store.resources import Resource
from oddnodes.store.store import Store

# These write only to a monitor's log, under its lock, and see an erasure there.
_GO_ON = ("feeds", "changeovers")


class OvertakenError(Exception):
    """The job has to start again."""


class Inputs:
    def __init__(self, store: Store, job: Resource) -> None:
        self._store, self._job = store, job
        self.erasures = self._at_start = store.erasures.done()
        self._files = [each.files for each in store.erasures.inputs_of(job.id)]

    def check(self) -> None:
        """Afterwards, the job's work is known to hold after `erasures` erasures."""
        if (done := self._store.erasures.done()) == self.erasures:
            return
        inputs = self._store.erasures.inputs_of(self._job.id)
        reads_a_log = any(each.kind == "monitors" for each in inputs)
        changed = reads_a_log or [each.files for each in inputs] != self._files
        if changed and self._job.kind not in _GO_ON:
            raise OvertakenError
        self.erasures = done

    def may_have_gone(self) -> bool:
        """Whether an erasure can be the cause of the job's error."""
        return self._store.erasures.done() != self._at_start
