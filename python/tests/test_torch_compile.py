"""The operators under PyTorch's tracers."""

import nan8
import numpy as np
import pytest
from samples import output_of
from torch_samples import E4M3, OFFSETS, Recorder, everything, same, torch, values

each_backend = pytest.mark.parametrize(
    "backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.slow)]
)


def test_every_fake_kernel_agrees_with_its_real_one():
    with Recorder() as recorder:
        everything(values(8, 6).t(), values(8, seed=1))
    calls = {op: given for op, given in recorder.calls if op.namespace == "nan8_kernels"}
    assert len(calls) == len(nan8._cpu.signatures)
    for operator, arguments in calls.items():
        torch.library.opcheck(operator, arguments, test_utils="test_faketensor")


def test_a_compiled_graph_holds_only_native_kernels():
    x = values(6, 8).requires_grad_()

    class Model(torch.nn.Module):
        def forward(self, x):
            return nan8.amax(nan8.clamp(x, 0, 6), 1)

    def operators(program):
        return [str(node.target) for node in program.graph.nodes if "nan8" in str(node.target)]

    program = torch.export.export(Model(), (x,))
    assert operators(program) == ["nan8.clamp.default", "nan8.amax.default"]
    same(*[torch.autograd.grad(model(x).sum(), x) for model in (program.module(), Model())])
    lowered = torch.export.export(Model(), (x.detach(),)).run_decompositions()
    assert operators(lowered) == ["nan8_kernels.clamp.default", "nan8_kernels.amax.default"]


def total(results):
    return sum((result * (i + 1)).sum() for i, result in enumerate(results))


@pytest.mark.parametrize(
    ("dynamic", "backend"),
    [(True, "aot_eager"), pytest.param(False, "inductor", marks=pytest.mark.slow)],
)
def test_compiled_results_and_gradients(dynamic, backend):
    inputs = values(6, 8).requires_grad_(), values(8, seed=1).requires_grad_()
    torch.compiler.reset()
    options = {"fullgraph": True, "dynamic": dynamic, "backend": backend}
    compiled = torch.compile(everything, **options)
    with torch.no_grad():
        same(compiled(*inputs), everything(*inputs))
    compiled = torch.compile(lambda x, y: everything(x, y)[0], **options)
    torch.testing.assert_close(
        torch.autograd.grad(total(compiled(*inputs)), inputs),
        torch.autograd.grad(total(everything(*inputs)[0]), inputs),
    )


def test_a_first_call_may_be_compiled():
    program = """
import torch
def f(x, out): return nan8.argmax(nan8.clamp(x, None, 1, out=out))
out = torch.zeros(2)
compiled = torch.compile(f, fullgraph=True, backend='aot_eager')
print(compiled(torch.tensor([0.0, 5]), out).item(), out[1].item())
f(out, out)
with torch.compiler.set_stance('fail_on_recompile'): compiled(torch.zeros(2), out)
"""
    assert output_of(program) == ["1", "1.0"]


def test_a_compiled_function_may_log_a_scale_and_take_numpy_offsets():
    def step(x, offsets):
        return nan8.segment_max(x, offsets).sum(), nan8.quantize(x, E4M3)[1]

    x = torch.tensor([1.0, 2], requires_grad=True)
    torch.compile(step, fullgraph=True, backend="aot_eager")(x, np.array([0, 2]))[0].backward()
    assert x.grad.tolist() == [0, 1]


def test_export_with_symbolic_numbers(tmp_path):
    class Model(torch.nn.Module):
        def forward(self, x):
            return nan8.minimum(nan8.clamp(x, None, x.shape[0] - 1), x.shape[0] - 2)

    program = torch.export.export(Model(), (values(4),), dynamic_shapes=[[torch.export.Dim.AUTO]])
    torch.export.save(program, tmp_path / "model.pt2")
    loading = f"""
import torch
nan8.register_torch_operators()
print(torch.export.load('{tmp_path}/model.pt2').module()(torch.full((7,), 9.0))[0].item())
"""
    assert output_of(loading) == ["5.0"]


def compile_anew(function, backend="aot_eager"):
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, backend=backend)


def with_numbers(x, number):
    q, scale = nan8.quantize(x, E4M3, scale=number)
    return (
        nan8.dequantize(q, number, "float32"),
        scale * 1,
        nan8.quantize(x, E4M3, min_scale=number, bound=224)[1],
        nan8.maximum(x, number),
        nan8.minimum(number, x.half()),
        nan8.maximum(x.int(), number),
        nan8.clamp(x, -1, number),
        nan8.segment_max(x, OFFSETS, empty=number),
    )


@each_backend
def test_a_float_may_keep_changing(backend):
    """There are more values here than the compiler would compile a graph for each of."""
    x, compiled = values(6), compile_anew(with_numbers, backend)
    for number in np.linspace(0.1, 2, 12).tolist():
        same(compiled(x, number), with_numbers(x, number))


@pytest.mark.parametrize("kind", [np.float32, np.float64, torch.tensor])
def test_a_number_may_be_a_numpy_scalar_or_a_0d_tensor(kind):
    x, compiled = values(6), compile_anew(with_numbers)
    for number in (kind(0.3), kind(0.7)):
        same(compiled(x, number), with_numbers(x, number))


def test_a_number_that_would_wrap_is_refused_when_compiled_too():
    compiled, x = compile_anew(nan8.maximum), torch.tensor([1, 9], dtype=torch.uint8)
    assert compiled(x, np.int64(5)).tolist() == [5, 9]
    with pytest.raises(RuntimeError, match="ValueError: b is -1"):
        compiled(x, np.int64(-1))


def test_sizes_may_depend_on_the_data():
    def calls(x):
        some = x[x > 0]
        return (
            nan8.maximum(x[:1], some),
            nan8.minimum(some, some + 1),
            nan8.clamp(some, x[:1], x[1:2]),
            nan8.quantize(some, E4M3, (1, 2))[1],
            nan8.amax(some[:, None], (0, 1)),
        )

    compiled = compile_anew(calls)
    for x in (torch.tensor([2.0, 5, -1, 1, 3]), torch.tensor([-2.0, 5, -1, -1, -3])):
        same(compiled(x), calls(x))


def test_any_spelling_of_a_dtype_compiles():
    def calls(x):
        q = nan8.cast(x, "float8_e5m2")
        return [nan8.cast(q, dtype) for dtype in ("f4", "half", float, np.float32, torch.bfloat16)]

    same(compile_anew(calls, "eager")(values(3)), calls(values(3)))


def test_a_numpy_integer_may_be_k():
    x = values(3, 4)
    compiled = torch.compile(lambda x, k: nan8.topk(x, k)[1], backend="eager")
    assert torch.equal(compiled(x, np.int64(2)), nan8.topk(x, 2)[1])
