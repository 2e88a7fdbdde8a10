"""The client of Quern, which serves likelihoods, Life, Collatz ranges, formulas and arrays."""

from quern import errors
from quern._local import local
from quern._polling import poll_on_calling_threads
from quern.arrays import Array
from quern.client import Client
from quern.errors import QuernError, QuernWarning
from quern.handles import File, Handle
from quern.jobs import Job
from quern.life import Board, Soup
from quern.likelihood import Alignment
from quern.progress import Progress
from quern.shared_memory import shared_array

__all__ = [
    "Alignment",
    "Array",
    "Board",
    "Client",
    "File",
    "Handle",
    "Job",
    "Progress",
    "QuernError",
    "QuernWarning",
    "Soup",
    "errors",
    "local",
    "poll_on_calling_threads",
    "shared_array",
]
