"""Sorts, scans and searches of arrays that stay on a device. docs/arrays.md lists the steps."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from quern import _files, _transfers
from quern._caller import Caller
from quern.handles import Handle
from quern.service import Service, workload
from quern.v1 import arrays_pb2, data_pb2
from quern.work import Inputs, Result, Work

_DTYPES: dict[int, np.dtype[Any]] = {
    data_pb2.ELEMENT_TYPE_F64: np.dtype("<f8"),
    data_pb2.ELEMENT_TYPE_F32: np.dtype("<f4"),
    data_pb2.ELEMENT_TYPE_I32: np.dtype("<i4"),
    data_pb2.ELEMENT_TYPE_U32: np.dtype("<u4"),
    data_pb2.ELEMENT_TYPE_I64: np.dtype("<i8"),
    data_pb2.ELEMENT_TYPE_U64: np.dtype("<u8"),
}
_ELEMENT_TYPES = {dtype: element_type for element_type, dtype in _DTYPES.items()}

Values = ArrayLike | os.PathLike[str]
"""Numbers, or the Path of a .npy file."""


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return memoryview(array.view(np.uint8))


def _load(path: os.PathLike[str]) -> NDArray[Any]:
    """Row by row, and with narrow numbers widened, as the command line reads it."""
    with open(path, "rb") as file:
        array = np.lib.format.read_array(file, allow_pickle=False).ravel()
        if file.read(1):
            raise ValueError(f"{path} has more bytes than its shape needs")
    kind = array.dtype.kind.replace("b", "u")
    return array.astype(f"{kind}4") if kind in "fiu" and array.itemsize < 4 else array


def _elements(values: Values) -> tuple[memoryview, Any]:
    """Packed bytes and their type. Nothing is copied if they are that already."""
    if isinstance(values, str):
        _files.refuse_file_name(values)
    if isinstance(values, os.PathLike):
        values = _load(values)
    if np.ma.is_masked(values):
        raise ValueError("an array cannot have masked values; fill them first")
    array = np.asarray(values)
    if array.ndim > 1:
        raise ValueError(f"an array has one dimension, not the shape {array.shape}; use ravel()")
    dtype = array.dtype.newbyteorder("<")
    if dtype not in _ELEMENT_TYPES:
        choices = ", ".join(map(str, _ELEMENT_TYPES))
        raise TypeError(f"an array cannot hold {array.dtype}; use astype() for one of {choices}")
    return _bytes_of(np.ascontiguousarray(array, dtype)), _ELEMENT_TYPES[dtype]


class Array(Handle):
    """An array on the daemon. It never changes, and is also a column for formulas."""

    @cached_property
    def _layout(self) -> tuple[np.dtype[Any], int]:
        described = _transfers.describe(self._caller, self.name)
        if described.element_type not in _DTYPES:
            raise TypeError(f"{self.name} is not an array")
        dtype = _DTYPES[described.element_type]
        return dtype, described.size_bytes // dtype.itemsize

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._layout[0]

    def __len__(self) -> int:
        return self._layout[1]

    def to_numpy(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Downloads it, into `out` if that is given. With a `shared_array` that skips gRPC."""
        if out is None:
            out = np.empty(len(self), self.dtype)
        elif (out.dtype, out.shape) != (self.dtype, (len(self),)):
            raise ValueError(
                f"out needs {len(self)} of {self.dtype}, not {out.shape} of {out.dtype}"
            )
        elif not (out.flags.c_contiguous and out.flags.writeable):
            raise ValueError("out must be contiguous and writeable")
        _transfers.download_into(self._caller, self.name, _bytes_of(out))
        return out

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a resident array cannot be read without a copy")
        return np.asarray(self.to_numpy(), dtype)


class StepResults(Result[arrays_pb2.RunStepsResponse], of=arrays_pb2.RunStepsResponse):
    """`results["y"]` is a fetched array, and `results.kept["y"]` one that stayed on the daemon."""

    def __init__(self, message: arrays_pb2.RunStepsResponse) -> None:
        super().__init__(message)
        self.fetched: dict[str, NDArray[Any]] = {
            name: np.frombuffer(array.data, _DTYPES[array.element_type]).copy()
            if array.data
            else np.array(array.numbers or array.integers, _DTYPES[array.element_type])
            for name, array in message.arrays.items()
            if array.data or array.numbers or array.integers or not array.length
        }
        self.kept: dict[str, Array] = {}

    @classmethod
    def _receive(cls, caller: Caller, message: arrays_pb2.RunStepsResponse) -> Self:
        results = cls(message)
        for name, array in message.arrays.items():
            if array.handle:
                results.kept[name] = Array(caller, array.handle)
                results.kept[name]._layout = _DTYPES[array.element_type], array.length
        return results

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.fetched[name]

    def __repr__(self) -> str:
        return f"StepResults(fetched={self.fetched}, kept={self.kept})"


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


class Arrays(Service):
    def upload(self, values: Values, device: str = "") -> Array:
        """Keeps an array on the daemon. With one `device`, it goes there as it arrives."""
        return Array(self._caller, _transfers.upload(self._caller, *_elements(values), device))

    @workload
    def run(
        self,
        steps: str | Iterable[str],
        inputs: Mapping[str, Values | Array] | None = None,
        *,
        fetch: str | Iterable[str] = (),
        keep: str | Iterable[str] = (),
    ) -> Work[StepResults]:
        """Runs steps such as "y = sort(x)", and nothing between them leaves the device.

        Args:
            fetch: The arrays to return, 3 MiB in all. By default those of the last step.
            keep: The arrays to leave on the daemon. Their `to_numpy` has no such limit.
        """
        request = arrays_pb2.RunStepsRequest(
            steps=_listed(steps),
            fetch=_listed(fetch),
            keep=_listed(keep),
            packed=True,
            **self._device_and_priority(),
        )
        held = Inputs(self._caller)
        for name, values in (inputs or {}).items():
            request.inputs[name].CopyFrom(self._input(values, held))
        return Work(request, StepResults, held)

    def _input(self, values: Values | Array, held: Inputs) -> arrays_pb2.Array:
        if not isinstance(values, Array):
            contents, element_type = _elements(values)
            if held.fits(len(contents)):
                return arrays_pb2.Array(element_type=element_type, data=bytes(contents))
            values = Array(self._caller, _transfers.upload(self._caller, contents, element_type))
        return arrays_pb2.Array(handle=held.name_of(values))
