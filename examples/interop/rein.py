"""As much of rein as the examples beside this file need, through ctypes alone.

$REIN_LIBRARY is the path of the shared library, if the system would not find it.
"""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import POINTER, Structure, byref, sizeof
from ctypes import c_char, c_char_p, c_float, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

lib = ctypes.CDLL(os.environ.get("REIN_LIBRARY", "librein.so.0"))

DL_CPU, DL_CUDA = 1, 2
REIN_CPU = 2
DTYPE_F32 = 2 | 32 << 8 | 1 << 16
EVENT_DISABLE_TIMING = 2
VERSIONED, LEGACY = b"dltensor_versioned", b"dltensor"
USED = {VERSIONED: b"used_" + VERSIONED, LEGACY: b"used_" + LEGACY}  # capsules point to these


class Handle(Structure):
    """Every kind of handle has this layout. It is released at the end of a `with`."""

    _fields_ = [("id", c_uint64)]

    def __enter__(self) -> "Handle":
        return self

    def __exit__(self, *_: object) -> None:
        lib.rein_scope_exit(byref(self))


class Device(Structure):
    _fields_ = [("kind", c_int32), ("index", c_int32)]


class Error(Structure):
    _fields_ = [("status", c_int32), ("driver_call", c_char * 60), ("message", c_char * 1024)]


class Arg(Structure):
    _fields_ = [("kind", c_int32), ("reserved", c_uint32), ("value", c_uint64), ("extent", c_uint64)]


class Dim(Structure):
    _fields_ = [(name, c_int64) for name in ("rank", "x", "y", "z")]


class LaunchDesc(Structure):
    """A descriptor states its size, so the fields after these can be left out."""

    _fields_ = [("struct_size", c_uint32), ("cooperative", c_uint32), ("grid", Dim), ("block", Dim)]


class TensorDesc(Structure):
    _fields_ = [("struct_size", c_uint32), ("dtype", c_uint32)]


lib.rein_last_error.restype = POINTER(Error)
lib.rein_arg_buffer.restype = lib.rein_arg_f32.restype = lib.rein_arg_int.restype = Arg
python = ctypes.PyDLL(None)
python.PyCapsule_New.restype = ctypes.py_object
python.PyCapsule_GetName.restype = c_char_p
python.PyCapsule_GetPointer.restype = c_void_p


def call(name: str, *args: object) -> None:
    if getattr(lib, "rein_" + name)(*args) != 0:
        raise RuntimeError(lib.rein_last_error().contents.message.decode(errors="replace"))


def make(name: str, *args: object) -> Handle:
    """Calls a function whose last parameter receives a handle."""
    handle = Handle()
    call(name, *args, byref(handle))
    return handle


def address_of(buffer: Handle) -> int:
    address = c_uint64()
    call("buffer_raw", buffer, byref(address))
    return address.value


class Session:
    """A device's primary context, and the kernel of scale.ptx."""

    def __init__(self, device_name: str) -> None:
        self.device = Device()
        call("device_find", device_name.encode(), byref(self.device))
        self.on_gpu = self.device.kind != REIN_CPU
        self.context = make("primary_retain", self.device)
        path = Path(__file__).parent.parent / "scale.ptx"
        with make("module_load_file", self.context, bytes(path), None) as module:
            self.kernel = make("module_function", module, b"scale")

    def close(self) -> None:
        call("function_release", byref(self.kernel))
        call("context_release", byref(self.context))

    def wrap_stream(self, raw: int) -> Handle:
        return make("stream_wrap", self.context, c_void_p(raw))

    def scale(self, stream: Handle, buffer: Handle, factor: float) -> None:
        size = c_size_t()
        call("buffer_size", buffer, byref(size))
        count = size.value // sizeof(c_float)
        shape = LaunchDesc(sizeof(LaunchDesc), 0, Dim(1, (count + 255) // 256), Dim(1, 256))
        args = (Arg * 3)(
            lib.rein_arg_buffer(buffer),
            lib.rein_arg_f32(c_float(factor)),
            lib.rein_arg_int(c_int64(count)),
        )
        call("launch", stream, self.kernel, byref(shape), args, c_size_t(3))

    def borrow(self, array: Any, stream: Handle) -> Handle:
        """A buffer over any contiguous array that speaks DLPack, ready for work on `stream`."""
        raw = c_void_p()
        call("stream_raw", stream, byref(raw))
        on_host = array.__dlpack_device__()[0] == DL_CPU
        waiter = None if on_host else raw.value or 1  # DLPack calls the NULL stream 1
        try:
            capsule = ctypes.py_object(array.__dlpack__(stream=waiter, max_version=(1, 0)))
        except TypeError:  # it is older than DLPack 1
            capsule = ctypes.py_object(array.__dlpack__(stream=waiter))
        name = python.PyCapsule_GetName(capsule)
        tensor = c_void_p(python.PyCapsule_GetPointer(capsule, name))
        function = "buffer_from_dlpack" if name == VERSIONED else "buffer_from_dlpack_legacy"
        buffer = make(function, self.context, tensor, None)
        python.PyCapsule_SetName(capsule, USED[name])  # rein will call the deleter
        return buffer

    @contextmanager
    def floats(self, values: list[float]) -> Iterator["Floats"]:
        data = (c_float * len(values))(*values)
        with make("stream_create", self.context, None) as stream:
            with make("buffer_create_from", stream, data, c_size_t(sizeof(data)), None) as buffer:
                yield Floats(self, stream, buffer)


class Floats:
    """A rein buffer and the stream that works on it, for any library's from_dlpack()."""

    def __init__(self, session: Session, stream: Handle, buffer: Handle) -> None:
        self.session, self.stream, self.buffer = session, stream, buffer

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DL_CUDA, self.session.device.index) if self.session.on_gpu else (DL_CPU, 0)

    def __dlpack__(
        self, stream: int | None = None, max_version: tuple[int, int] | None = None, **_: object
    ) -> Any:
        self.precede(stream)
        name = VERSIONED if max_version and max_version[0] >= 1 else LEGACY
        function = "buffer_to_dlpack" if name == VERSIONED else "buffer_to_dlpack_legacy"
        tensor = c_void_p()
        call(function, self.buffer, byref(TensorDesc(sizeof(TensorDesc), DTYPE_F32)), byref(tensor))
        return python.PyCapsule_New(tensor, name, None)  # a capsule that nobody takes would leak

    def precede(self, raw_stream: int | None) -> None:
        """Orders the consumer's stream, or else the host, after the work queued here."""
        if raw_stream is None:
            call("stream_synchronize", self.stream)
        elif raw_stream != -1:
            with make("event_create", self.session.context, EVENT_DISABLE_TIMING) as ready:
                call("event_record", ready, self.stream)
                with self.session.wrap_stream(raw_stream) as consumer:
                    call("stream_wait", consumer, ready)
