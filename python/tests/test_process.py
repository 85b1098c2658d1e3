"""How nan8 lives beside others in a process."""

import subprocess
import sys
import threading

import nan8
import numpy as np
import pytest


def output_of(program):
    prelude = "import nan8, numpy as np, os, sys\nx = np.ones(1 << 22, 'float32')\n"
    return subprocess.check_output(
        [sys.executable, "-c", prelude + program], text=True, timeout=120
    ).split()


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


def test_an_old_pytorch_is_named():
    pytest.importorskip("torch")
    program = """
import torch
del torch.Tensor.__dlpack_c_exchange_api__
try: nan8.isnan(torch.ones(1))
except RuntimeError as error: print(error)
"""
    assert "needs PyTorch 2.10" in " ".join(output_of(program))


def test_a_forked_child_still_works():
    program = """
nan8.set_num_threads(2)
nan8.argmax(x)
if os.fork() == 0:
    import signal; signal.alarm(20)
    os._exit(int(nan8.amax(x)) + 6)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert output_of(program) == ["7"]


def test_set_num_threads():
    program = """
for n in (1, 3):
    before = len(os.listdir('/proc/self/task'))
    nan8.set_num_threads(n); nan8.argmax(x)
    print(len(os.listdir('/proc/self/task')) - before)
"""
    assert output_of(program) == ["0", "2"]


def test_pytorchs_threads_are_shared():
    pytest.importorskip("torch")
    program = """
import torch
torch.set_num_threads(3)
torch.from_numpy(x).sum()
before = set(os.listdir('/proc/self/task'))
nan8.argmax(torch.from_numpy(x))
print(set(os.listdir('/proc/self/task')) == before)
print(len({line.split()[-1] for line in open('/proc/self/maps') if 'libgomp' in line}))
"""
    assert output_of(program) == ["True", "1"]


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
