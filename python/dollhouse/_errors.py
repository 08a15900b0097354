"""What can go wrong. These are the command's exit codes 2 and 3."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._results import Result


class Error(Exception):
    """A job could not be done. A scenario that fails is no error: see `Result.verdict`."""

    __module__ = "dollhouse"


class UsageError(Error, ValueError):
    """An argument, a setting or a request makes no sense."""

    __module__ = "dollhouse"


class InputError(UsageError):
    """A file is faulty. The message has the file, the line, the cause and a remedy for each fault."""

    __module__ = "dollhouse"


class LearnerError(Error):
    """The learner failed. The message has its traceback, or the end of its log.

    The guard restarts a learner that fails, so a run goes on to its end before this is raised. It is then in `result`.
    """

    __module__ = "dollhouse"
    result: Result | None = None


class SystemFailure(Error, OSError):
    """The system refused something: a disk is full, a port is taken, or a worker has died."""

    __module__ = "dollhouse"
