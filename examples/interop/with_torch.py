"""with_torch.py [--rein-first]: rein beside PyTorch and CuPy, on one GPU."""
# mypy: disable-error-code="import-not-found"

import ctypes
import sys
import traceback

import cupy
import rein
import torch


def rein_scales_a_tensor_on_torchs_stream(session: rein.Session) -> None:
    for torch_stream in torch.cuda.default_stream(), torch.cuda.Stream():
        with torch.cuda.stream(torch_stream), session.wrap_stream(torch_stream.cuda_stream) as stream:
            tensor = torch.ones(1 << 20, device="cuda") + 1
            with session.borrow(tensor, stream) as buffer:
                session.scale(stream, buffer, 3)
            assert (tensor + 1).eq(7).all(), tensor


def rein_keeps_a_borrowed_tensor_alive(session: rein.Session) -> None:
    with rein.make("stream_create", session.context, None) as stream:
        rein.call("context_synchronize", session.context)
        before = torch.cuda.memory_allocated()
        with session.borrow(torch.ones(1024, device="cuda"), stream) as buffer:
            session.scale(stream, buffer, 2)
            assert torch.cuda.memory_allocated() == before + 4096
        rein.call("stream_synchronize", stream)
        assert torch.cuda.memory_allocated() == before


def torch_uses_a_rein_buffer(session: rein.Session) -> None:
    with session.floats([1, 2, 3]) as floats:
        session.scale(floats.stream, floats.buffer, 10)
        tensor = torch.from_dlpack(floats)
        assert tensor.data_ptr() == rein.address_of(floats.buffer), "it was copied"
    assert (tensor + 1).tolist() == [11, 21, 31], tensor  # the tensor keeps the memory alive


def rein_launches_inside_torchs_capture(session: rein.Session) -> None:
    tensor, graph = torch.ones(4, device="cuda"), torch.cuda.CUDAGraph()
    with session.wrap_stream(0) as default, session.borrow(tensor, default) as buffer:
        with torch.cuda.graph(graph):
            tensor += 1
            with session.wrap_stream(torch.cuda.current_stream().cuda_stream) as stream:
                session.scale(stream, buffer, 3)
    assert tensor.tolist() == [1] * 4, "a capture runs nothing"
    graph.replay()
    graph.replay()
    assert tensor.tolist() == [21] * 4, tensor


def cupy_shares_memory_both_ways(session: rein.Session) -> None:
    array = cupy.asarray([1, 2, 3], dtype=cupy.float32)
    with session.wrap_stream(cupy.cuda.get_current_stream().ptr) as stream:
        with session.borrow(array, stream) as buffer:
            session.scale(stream, buffer, 2)
    assert array.tolist() == [2, 4, 6], array
    with session.floats([1, 2, 3]) as floats:
        session.scale(floats.stream, floats.buffer, 10)
        array = cupy.from_dlpack(floats)
        assert array.data.ptr == rein.address_of(floats.buffer), "it was copied"
    assert array.tolist() == [10, 20, 30], array


def torch_works_once_rein_has_let_go(session: rein.Session) -> None:
    earlier = torch.full((4,), 2.0, device="cuda")
    rein.call("context_synchronize", session.context)
    session.close()
    active = ctypes.c_bool()
    rein.call("primary_state", session.device, ctypes.byref(active), None)
    assert active.value, "torch still holds the primary context"
    assert (earlier * torch.ones(4, device="cuda")).sum().item() == 8


def main() -> int:
    assert not torch.cuda.is_initialized()
    if "--rein-first" not in sys.argv:
        torch.zeros(1, device="cuda")
    session = rein.Session("gpu")
    failures = 0
    for step in (
        torch_uses_a_rein_buffer,
        rein_scales_a_tensor_on_torchs_stream,
        rein_keeps_a_borrowed_tensor_alive,
        cupy_shares_memory_both_ways,
        rein_launches_inside_torchs_capture,
        torch_works_once_rein_has_let_go,
    ):
        try:
            step(session)
            print("ok:", step.__name__, flush=True)
        except Exception:
            traceback.print_exc()
            failures += 1
    print("PyTorch", torch.__version__, "and CuPy", cupy.__version__)
    return failures


if __name__ == "__main__":
    sys.exit(main())
