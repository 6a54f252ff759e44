"""NumPy and rein's CPU device share memory through DLPack, in both directions."""
# mypy: disable-error-code="import-not-found"

import weakref

import numpy
import rein


def rein_scales_a_numpy_array(session: rein.Session) -> None:
    array = numpy.arange(6, dtype=numpy.float32).reshape(2, 3)
    with rein.make("stream_create", session.context, None) as stream:
        with session.borrow(array, stream) as buffer:
            session.scale(stream, buffer, 2)
            rein.call("stream_synchronize", stream)
            assert array.tolist() == [[0, 2, 4], [6, 8, 10]], array
            watcher = weakref.ref(array)
            del array
            assert watcher() is not None, "the buffer must keep the array alive"
        assert watcher() is None, "and must let it go"


def numpy_reads_a_rein_buffer(session: rein.Session) -> None:
    with session.floats([1, 2, 3]) as floats:
        session.scale(floats.stream, floats.buffer, 10)
        array = numpy.from_dlpack(floats)
        assert array.ctypes.data == rein.address_of(floats.buffer), "it was copied"
    assert array.tolist() == [10, 20, 30], array  # the array keeps the memory alive


if __name__ == "__main__":
    cpu = rein.Session("cpu")
    rein_scales_a_numpy_array(cpu)
    numpy_reads_a_rein_buffer(cpu)
    cpu.close()
    print("NumPy", numpy.__version__, "and rein shared memory both ways")
