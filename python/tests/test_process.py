"""How nan8 lives beside others in a process."""

import sys
import threading

import nan8
import numpy as np
import pytest
from samples import output_of


def test_the_cpu_loads_neither_torch_nor_a_gpu_runtime():
    program = (
        "nan8.argmax(x); print('torch' in sys.modules, 'amdhip' in open('/proc/self/maps').read())"
    )
    assert output_of(program) == ["False", "False"]


@pytest.mark.skipif(nan8.backends()[-1] == "simulator", reason="the simulator needs no runtime")
def test_a_runtime_that_the_process_lacks_is_never_loaded():
    program = "try: nan8._backends.gpu()\nexcept RuntimeError as error: print(error)"
    expected = "no GPU back end" if nan8.backends() == ("cpu",) else "isn't the runtime"
    assert expected in " ".join(output_of(program))


IN_A_CHILD = """
import signal
def in_a_child(function):
    if os.fork() == 0:
        signal.alarm(30)
        os._exit(function())
    print(os.waitstatus_to_exitcode(os.wait()[1]))
def count_threads(): return len(os.listdir('/proc/self/task'))
"""


def test_a_forked_child_still_works():
    program = """
before = count_threads()
nan8.set_num_threads(2)
nan8.argmax(x)
print(count_threads() - before)
in_a_child(lambda: int(nan8.amax(x)) + 6)
print(nan8.amax(x))
"""
    assert output_of(IN_A_CHILD + program) == ["1", "7", "1.0"]


def test_a_child_can_use_pytorch_after_its_parent_used_nan8():
    pytest.importorskip("torch")
    program = """
import torch
torch.set_num_threads(2)
before = count_threads()
nan8.argmax(x)
print(count_threads() - before)
in_a_child(lambda: int(torch.from_numpy(x).max()) + 6)
"""
    assert output_of(IN_A_CHILD + program) == ["1", "7"]


def test_a_child_can_import_nan8_after_its_parent_used_pytorch():
    pytest.importorskip("torch")
    program = """
import torch
torch.set_num_threads(2)
before = count_threads()
torch.from_numpy(x).sum()
print(count_threads() - before)
def child():
    import nan8
    return int(nan8.amax(x)) + 6
in_a_child(child)
"""
    assert output_of(IN_A_CHILD + program, imports_nan8=False) == ["1", "7"]


@pytest.mark.parametrize(
    "call",
    [
        "nan8.argmax(x)",  # waits for the GIL after the kernel
        "nan8.argmax(swapped)",  # inside NumPy's copy
        "nan8.argmax(x[:4], Slow())",  # inside Python code that the module called
    ],
)
def test_python_can_exit_while_a_daemon_thread_is_in_a_call(call):
    program = f"""
import threading, time
swapped = x.astype('>f4')
class Slow:
    def __index__(self): time.sleep(0.01); return 0
started = threading.Event()
def loop():
    while True: {call}; started.set()
threading.Thread(target=loop, daemon=True).start()
started.wait()
class Lingers:
    def __del__(self, sleep=time.sleep): sleep(0.2)
sys.modules['lingers'] = Lingers()  # keeps the process alive while the thread asks for the GIL
print('done')
"""
    assert output_of(program) == ["done"]


def test_offsets_that_another_thread_rewrites_do_no_harm():
    program = """
import threading
good = np.arange(0, x.size + 1, 64)
offsets, done = good.copy(), threading.Event()
def rewrite():
    while not done.is_set():
        for bad in (1 << 40, -(1 << 40)):
            offsets[1000::1000] = bad
            offsets[:] = good
sys.setswitchinterval(1e-4)
writer = threading.Thread(target=rewrite)
writer.start()
for _ in range(200):
    try: nan8.segment_argmax(x, offsets)
    except ValueError: pass
done.set(); writer.join()
print(nan8.segment_max(x, offsets).sum())
"""
    assert output_of(program) == ["65536.0"]


def test_a_small_stack_is_enough():
    program = """
import threading
def calls():
    square = x[:1 << 18].reshape(512, 512)
    print(nan8.argmax(np.ones((9, 9)), 0).sum(), nan8.amax(square.T, 1).sum())
    print(nan8.dequantize(*nan8.quantize(square.T, 'float8_e4m3fn', (32, 1)), 'f2', (32, 1)).max())
    print(nan8.maximum(square, square.T).max(), nan8.segment_max(square, [0, 9]).max())
threading.stack_size(64 << 10)
threading.Thread(target=calls).start()
"""
    assert output_of(program) == ["0", "512.0", "1.0", "1.0", "1.0"]


def test_set_num_threads():
    program = """
for n in (1, 3):
    before = len(os.listdir('/proc/self/task'))
    nan8.set_num_threads(n); nan8.argmax(x)
    print(len(os.listdir('/proc/self/task')) - before)
"""
    assert output_of(program) == ["0", "2"]


def test_pytorchs_threads_are_shared_and_its_setting_followed():
    """nan8 goes first, so any thread that appears is one that it asked for. Nor does an eager
    call load PyTorch's compiler, which takes seconds."""
    pytest.importorskip("torch")
    program = """
import torch
def threads(): return set(os.listdir('/proc/self/task'))
torch.set_num_threads(3)
nan8.argmax(torch.ones(1))
before = threads()
nan8.argmax(torch.from_numpy(x))
ours = threads()
torch.from_numpy(x).sum()
print(len(ours - before), threads() == ours, 'torch._dynamo' in sys.modules)
print(len({line.split()[-1] for line in open('/proc/self/maps') if 'libgomp' in line}))
"""
    assert output_of(program) == ["2", "True", "False", "1"]


def test_a_large_call_releases_the_gil():
    x = np.ones(1 << 24, "float32")
    calling, seen = [False], []
    go = threading.Event()
    watcher = threading.Thread(target=lambda: go.wait() and seen.append(calling[0]))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that only a release lets the watcher run
    try:
        watcher.start()
        calling[0] = True
        go.set()
        for _ in range(1000):
            if not seen:
                nan8.argmax(x)
        calling[0] = False
    finally:
        sys.setswitchinterval(interval)
    watcher.join()
    assert seen == [True]
