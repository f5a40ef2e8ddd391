"""Who may run a use case, and the audit entry that it leaves.

Interfaces reach stored data only through functions marked `@use_case`. Such a function is for
admins unless it names another role, and its answer is withheld unless it has been audited.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, partial
from typing import Concatenate, Generic, ParamSpec, TypeVar

from oddnodes.errors import ConflictError, ForbiddenError
from oddnodes.service.audit_writer import AuditWriter, InThread
from oddnodes.service.context import Service, Stream
from oddnodes.store.audit import Entry
from oddnodes.store.failures import storage_errors

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Role(StrEnum):
    """Each may do all that the one before it may."""

    SCORE = "score"
    ANALYST = "analyst"
    ADMIN = "admin"


_RANK = {role: rank for rank, role in enumerate(Role)}


@dataclass(frozen=True, slots=True)
class Caller:
    name: str
    role: Role

    def has(self, role: Role) -> bool:
        return _RANK[self.role] >= _RANK[role]

    def require(self, role: Role) -> None:
        if not self.has(role):
            raise ForbiddenError(
                f"This call needs the role `{role}`, and this key has `{self.role}`. Make one with"
                f" `oddnodes keys add NAME --role {role}`."
            )

    @property
    def sees_labels(self) -> bool:
        """Whether an answer may tell who is known to be illicit or licit."""
        return self.has(Role.ANALYST)


@dataclass(slots=True)
class Call:
    """One run of one use case."""

    service: Service
    caller: Caller
    idempotency_key: str | None = None
    abandoned: bool = False  # set from another thread when nobody waits for the answer any more
    audited: bool = field(default=False, init=False)
    pending: list[Entry] = field(default_factory=list, init=False)

    def audit(self, action: str, resource_id: str, detail: object) -> None:
        """Have an entry committed before the caller gets the answer."""
        self.pending.append(self.entry(action, resource_id, detail))

    def entry(self, action: str, resource_id: str, detail: object) -> Entry:
        """An entry that the use case commits itself, in the transaction of its change."""
        self.audited = True
        return Entry(self.caller.name, action, resource_id, detail)

    def skip_audit(self) -> None:
        """This time nothing was changed, and no customer data is given out."""
        self.audited = True

    def stop_if_abandoned(self) -> None:
        """For long work to call between its steps."""
        if self.abandoned:
            raise ConflictError("The caller has left.")


class UnauditedError(Exception):
    """A use case returned without an audit entry."""


@dataclass(frozen=True)
class UseCase(Generic[Arguments, Result]):
    role: Role
    _audited: bool
    _function: Callable[Concatenate[Call, Arguments], Result]

    @cached_property
    def streams(self) -> bool:
        """Whether its answer holds memory until the caller has read all of it."""
        answer = self._function.__annotations__["return"]
        return isinstance(answer, type) and issubclass(answer, Stream)

    def __call__(self, call: Call, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with storage_errors():
            result = self._run(call, *args, **kwargs)
            if entries := _take_pending(call):
                call.service.store.audit.record(entries)
        return result

    async def batched(
        self,
        in_thread: InThread | None,
        writer: AuditWriter,
        call: Call,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Commit the entries together with those of other calls on this event loop."""
        run = partial(self._run, call, *args, **kwargs)
        result = await in_thread(run) if in_thread else run()
        if entries := _take_pending(call):
            await writer.record(entries)
        return result

    def _run(self, call: Call, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        call.caller.require(self.role)
        audited_before, call.audited = call.audited, False
        cache, waiting = call.service.store.cache, len(call.pending)
        erasures = cache.erasures
        result = self._function(call, *args, **kwargs)
        if cache.erasures != erasures and len(call.pending) > waiting:
            # It only read, and may have mixed files from before and after an erasure.
            del call.pending[waiting:]
            result = self._function(call, *args, **kwargs)
        if self._audited and not call.audited:
            raise UnauditedError(self._function.__name__)
        call.audited |= audited_before
        return result


def _take_pending(call: Call) -> list[Entry]:
    entries, call.pending = call.pending, []
    return entries


def use_case(
    role: Role = Role.ADMIN, *, audited: bool = True
) -> Callable[[Callable[Concatenate[Call, Arguments], Result]], UseCase[Arguments, Result]]:
    """`audited=False` is for reads that name no account, such as a listing of models."""
    return lambda function: UseCase(role, audited, function)
