"""BEAGLE-style likelihood sessions. proto/quern/v1/likelihood_session.proto has the commands."""

from typing import Self

from quern import errors
from quern._caller import Caller
from quern._stream import RequestResponseStream
from quern._view import Floats, View
from quern.v1 import likelihood_session_pb2 as pb


class Sum(View[pb.SessionAnswer.Sum]):
    log_likelihood: float
    first_derivative: float
    second_derivative: float


class Answer(View[pb.SessionAnswer]):
    values: Floats
    total: Sum | None
    partitions: list[Sum]


class Session:
    """Buffers on a device, which are freed when this is closed. Use it from one thread."""

    def __init__(self, caller: Caller, setup: pb.SessionSetup) -> None:
        self._stream = RequestResponseStream(caller, pb.RunSessionRequest)
        self._stream.round_trip(pb.RunSessionRequest(setup=setup))

    def run(self, *commands: pb.SessionCommand) -> list[Answer]:
        """One round trip, with an answer for each `integrate` and `get_` command.

        A refused command raises its error. Those before it took effect, and the session goes on.
        """
        response = self._stream.round_trip(pb.RunSessionRequest(commands=commands))
        if response.HasField("error"):
            error = errors.from_status(response.error)
            error.add_note(f"{response.command_count} commands before it were carried out")
            raise error
        return [Answer(answer) for answer in response.answers]

    def close(self) -> None:
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
