"""Reads pickles as data. Every name in a file gets a stand-in or is refused, so no code from the file runs."""

import collections
import io
import pickle
import re
import sys
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import torch

from faceserver.stylegan import standins
from faceserver.stylegan.sources import CheckpointError
from faceserver.stylegan.standins import Record

MAX_UNPACKED_BYTES = 4 << 30
_LEGACY_TORCH_MAGIC = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46"
_STORAGE_TYPES = {
    "BFloat16Storage": torch.bfloat16,
    "BoolStorage": torch.bool,
    "ByteStorage": torch.uint8,
    "CharStorage": torch.int8,
    "DoubleStorage": torch.float64,
    "FloatStorage": torch.float32,
    "HalfStorage": torch.float16,
    "IntStorage": torch.int32,
    "LongStorage": torch.int64,
    "ShortStorage": torch.int16,
}


def _storage_from_bytes(data: bytes) -> Any:
    return _LegacyTorchFile(io.BytesIO(data), len(data)).read_whole()


_STAND_INS: dict[str, Any] = {
    "_codecs.encode": standins.latin1,
    "argparse.Namespace": Record,
    "builtins.set": set,
    "__builtin__.set": set,
    "collections.Counter": Record,
    "collections.OrderedDict": collections.OrderedDict,
    "dnnlib.util.EasyDict": collections.OrderedDict,  # a dict that may carry attributes
    "numpy.dtype": standins.Dtype,
    "numpy.ndarray": standins.Array,
    "numpy.core.multiarray._reconstruct": standins.Array,
    "numpy._core.multiarray._reconstruct": standins.Array,
    "numpy.core.multiarray.scalar": standins.scalar,
    "numpy._core.multiarray.scalar": standins.scalar,
    "numpy.core.numeric._frombuffer": standins.array_from_buffer,
    "numpy._core.numeric._frombuffer": standins.array_from_buffer,
    "pathlib.PosixPath": Record,
    "pathlib.WindowsPath": Record,
    "pathlib._local.PosixPath": Record,  # as Python 3.13 names them
    "pathlib._local.WindowsPath": Record,
    "torch._utils._rebuild_parameter": standins.parameter,
    "torch._utils._rebuild_tensor_v2": standins.tensor,
    "torch.device": Record,
    "torch.storage._load_from_bytes": _storage_from_bytes,
    "torch_utils.persistence._reconstruct_persistent_obj": Record,
}


def _stand_in(name: str) -> Any:
    if name in _STAND_INS:
        return _STAND_INS[name]
    package, last = name.partition(".")[0], name.rpartition(".")[2]
    if package not in sys.stdlib_module_names and last[:1].isupper():
        return Record  # a class of the program that saved the file, such as model.Generator
    raise _asks_to_run(name)


def _asks_to_run(name: str) -> CheckpointError:
    return CheckpointError(f"it asks to run code ({name!r:.80}), and may hold only data")


class _Unpickler(pickle._Unpickler):
    """The C unpickler would allocate gigabytes for one damaged index."""

    def find_class(self, module: str, name: str) -> Any:
        return _stand_in(f"{module}.{name}")

    def _load_bytearray(self: Any) -> None:
        """The standard method fills the stated length with zeros before it reads."""
        length = int.from_bytes(self.read(8), "little")
        self.append(bytearray(self.read(length)))

    def _load_global(self: Any) -> None:
        """The standard method takes the end of a cut file for the end of a name."""
        module, name = self.readline().decode(), self.readline().decode()
        if not name.endswith("\n"):
            raise EOFError
        self.append(self.find_class(module[:-1], name[:-1]))

    dispatch = pickle._Unpickler.dispatch | {pickle.BYTEARRAY8[0]: _load_bytearray, pickle.GLOBAL[0]: _load_global}


class _LegacyTorchFile(_Unpickler):
    """The format before torch 1.6, which NVIDIA's pickles hold their tensors in. torch reads it only by running it.

    Three pickles of headers, one of the contents and one of the storages' keys are followed by each storage's bytes.
    """

    def __init__(self, stream: io.BufferedIOBase, size: int) -> None:
        super().__init__(stream)
        self._stream, self._bytes_left = stream, size
        self._storages: dict[str, torch.Tensor] = {}

    def read_whole(self) -> Any:
        for _ in range(3):
            _Unpickler(self._stream).load()
        contents = self.load()
        keys = _Unpickler(self._stream).load()
        if sorted(keys) != sorted(self._storages):
            raise pickle.UnpicklingError("the storages are not those that the tensors name")
        for storage in map(self._storages.__getitem__, keys):
            count = int.from_bytes(self._stream.read(8), "little")
            if count != len(storage) or self._stream.readinto(storage.view(torch.uint8).numpy()) != storage.nbytes:
                raise pickle.UnpicklingError("a storage is cut short")
        return contents

    def find_class(self, module: str, name: str) -> Any:
        if module in ("torch", "torch.cuda") and name in _STORAGE_TYPES:
            return _STORAGE_TYPES[name]
        return super().find_class(module, name)

    def persistent_load(self, saved: tuple[Any, ...]) -> Any:
        if saved[0] == "module":  # a class beside its source text
            return saved[1]
        _, dtype, key, _device, count, view = saved
        if view is not None or count < 0:
            raise pickle.UnpicklingError("a storage is of an unknown kind")
        if key not in self._storages:
            self._bytes_left -= count * dtype.itemsize
            if self._bytes_left < 0:
                raise pickle.UnpicklingError("the storages are larger than the file")
            self._storages[key] = torch.zeros(count, dtype=dtype)
        return self._storages[key]


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Parsers of binary formats raise almost any exception on a damaged file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except CheckpointError:
        raise
    except PermissionError:
        raise CheckpointError("you have no permission to read it") from None
    except Exception as error:
        unknown = re.search(r"GLOBAL (\S+) (was not an allowed|whose module)", str(error))
        if unknown:
            raise _asks_to_run(unknown[1]) from None
        raise CheckpointError("it is truncated, damaged or another kind of file. Copy or download it again") from None


def check_unpacked_size(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise CheckpointError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB")


def unpickle(stream: IO[bytes]) -> Any:
    return _Unpickler(stream).load()


def read_pickled(path: Path) -> Any:
    """What `torch.save` or `pickle.dump` wrote, whatever the file's name."""
    with refusing_damage(), path.open("rb") as file:
        head = file.read(len(_LEGACY_TORCH_MAGIC))
        file.seek(0)
        if head.startswith(b"PK"):
            with zipfile.ZipFile(path) as archive:
                check_unpacked_size(archive)
            names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
            with torch.serialization.safe_globals([(_stand_in(name), name) for name in names]):
                return torch.load(file, map_location="cpu", weights_only=True)
        if head == _LEGACY_TORCH_MAGIC:
            return _LegacyTorchFile(file, path.stat().st_size).read_whole()
        return unpickle(file)
