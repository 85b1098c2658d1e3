"""`nan8 convert` and `nan8 check`, on small checkpoints of the tests' own."""

import json
import signal
import subprocess
import sys

import nan8
import numpy as np
import pytest
from checkpoint_samples import (
    BF16,
    DOWN,
    E4M3,
    FORMATS,
    FP4,
    INDEX,
    UP,
    a_model,
    assert_same,
    config_of,
    dequantized,
    matrix,
    read,
    save_file,
    write,
)
from nan8.__main__ import main

DEEPSEEK = {"quant_method": "fp8", "weight_block_size": [128, 128]}


def compressed(format, **weights):
    group = {"targets": ["Linear"], "weights": {"type": "float", **weights}}
    return {"quant_method": "compressed-tensors", "format": format, "config_groups": {"0": group}}


@pytest.fixture(autouse=True)
def _in_a_folder_and_in_small_pieces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in ("source", "layouts"):
        monkeypatch.setattr(f"nan8._checkpoints.{module}.PIECE", 5000)


def convert(source, to, *options, target="target"):
    assert main(["convert", str(source), target, "--to", to, *options]) == 0
    return source.parent / target


@pytest.fixture
def refusal(tmp_path, capsys):
    def run(*options, to="fp8-block"):
        before = sorted(tmp_path.rglob("*"))
        assert main(["convert", "source", "target", "--to", to, *options]) == 2
        assert sorted(tmp_path.rglob("*")) == before
        return capsys.readouterr().err

    return run


@pytest.mark.parametrize("to", FORMATS)
def test_each_format_holds_what_quantize_gives_and_converts_back(to, tmp_path, capsys):
    model = a_model()
    target = convert(write(tmp_path / "source", model), to, "--shard-size", "0")
    dtype, block, scale_dtype = {
        "fp8-block": (E4M3, (128, 128), "float32"),
        "fp8-channel": (E4M3, (1, -1), "bfloat16"),
        "mxfp8": (E4M3, (1, 32), "uint8"),
        "mxfp4": (FP4, (1, 32), "uint8"),
    }[to]
    expected = model | {
        name: nan8.fake_quantize(model[name], dtype, block, scale_dtype=scale_dtype)
        for name in (UP, DOWN)
    }
    assert_same(dequantized(target, to), expected)
    index = json.loads((target / INDEX).read_text())
    assert index["weight_map"].keys() == read(target).keys()
    assert index["metadata"]["total_size"] == sum(each.nbytes for each in read(target).values())
    assert (target / "tokenizer.json").read_text() == "{}"
    assert len({path.stat().st_mode for path in target.iterdir()}) == 1

    said = capsys.readouterr().out
    assert "model.embed_tokens.weight: embedding" in said
    exact, rounded = model[DOWN].astype("f4"), expected[DOWN].astype("f4")
    reported = float(said.split(f"%  {DOWN}")[0].split()[-1]) / 100
    assert reported == pytest.approx(np.linalg.norm(rounded - exact) / np.linalg.norm(exact), 0.2)

    back = convert(target, "bfloat16", target="back")
    assert_same(read(back), expected)
    assert config_of(back) == {"model_type": "llama", "dtype": "bfloat16"}


@pytest.mark.parametrize(
    ("layout", "block", "suffix", "scale_dtype"),
    [
        (DEEPSEEK, (128, 128), "_scale_inv", "float32"),
        (DEEPSEEK, (128, 128), "_scale_inv", "bfloat16"),
        ({"quant_method": "fp8"}, None, "_scale", "float32"),
        (compressed("float-quantized", strategy="channel"), (1, -1), "_scale", "bfloat16"),
        (
            compressed("float-quantized", strategy="block", block_structure=[128, 128]),
            *((128, 128), "_scale", "float32"),
        ),
    ],
)
def test_others_fp8_is_read_with_its_short_blocks(layout, block, suffix, scale_dtype, tmp_path):
    shapes = {UP: (192, 320), "model.layers.0.mlp.experts.down_proj": (3, 130, 64)}
    stored, expected = {"model.layers.0.mlp.up_proj.input_scale": np.ones(1, "f4")}, {}
    for name, shape in shapes.items() if block else [(UP, shapes[UP])]:
        codes, scale = nan8.quantize(matrix(*shape), E4M3, block, scale_dtype=scale_dtype)
        stored |= {name: codes, name + suffix: scale}
        expected[name] = nan8.dequantize(codes, scale, BF16, block)
    source = write(tmp_path / "source", stored, quantization_config=layout)
    assert_same(read(convert(source, "bfloat16")), expected)


def test_a_float32_model_narrows_but_a_bfloat16_one_keeps_its_float32(tmp_path):
    others = {"positions": np.arange(3), "mask": np.array(-np.inf, "f4"), "none": np.ones(0, "f4")}
    wide = a_model("f4") | others
    narrowed = {k: v if v.dtype == "i8" else v.astype(BF16) for k, v in wide.items()}
    assert_same(read(convert(write(tmp_path / "a", wide, dtype="float32"), "bfloat16")), narrowed)
    mixed = a_model() | others
    assert_same(read(convert(write(tmp_path / "b", mixed), "bfloat16", target="c")), mixed)


def test_skipped_and_uneven_layers_stay_wide_and_are_listed(tmp_path, capsys):
    other, uneven = UP.replace(".0.", ".10."), "model.layers.0.self_attn.k_proj.weight"
    model = a_model() | {other: matrix(1024, 256), uneven: matrix(192, 128)}
    model[UP.replace(".0.", ".1.")] = matrix(128, 128)
    target = convert(write(tmp_path / "source", model), "fp8-block", "--skip", "layers.1", "down*")
    assert {name for name, each in read(target).items() if each.dtype == E4M3} == {UP, other}
    assert set(config_of(target)["quantization_config"]["modules_to_not_convert"]) == {
        *("model.embed_tokens", "lm_head", "model.layers.1.mlp.up_proj"),
        *("model.layers.0.mlp.down_proj", "model.layers.0.self_attn.k_proj"),
    }
    assert f"{uneven}: isn't a whole number of blocks of 128x128" in capsys.readouterr().out


def test_a_module_that_holds_quantized_ones_is_not_listed(tmp_path):
    experts = {f"model.layers.{n}.mlp.experts.0.w1.weight": matrix(128, 128) for n in (1, 2)}
    source = write(
        tmp_path / "source", a_model() | experts | {"model.layers.0.mlp.A": matrix(2, 2)}
    )
    blocks = config_of(convert(source, "fp8-block"))["quantization_config"]
    assert blocks["modules_to_not_convert"] == ["model.embed_tokens", "lm_head"]
    channels = config_of(convert(source, "fp8-channel", "--skip", "layers.1", target="channels"))
    listed = [name for name in channels["quantization_config"]["ignore"] if "experts" in name]
    assert listed == ["model.layers.1.mlp.experts.0.w1", "model.layers.1.mlp.experts"]


def test_the_files_count_over_a_stale_index_or_type(tmp_path, capsys):
    parts = {"dtype": "bfloat16", "text_config": {"dtype": "float16"}}
    source, lone = write(tmp_path / "source", a_model(), **parts), matrix(4, 4, dtype="f4")
    save_file({UP: lone}, source / "model.safetensors")
    target = convert(source, "bfloat16")
    assert_same(read(target), {UP: lone.astype(BF16)})
    assert config_of(target)["text_config"] == {"dtype": "bfloat16"}
    assert "other weights: part-0.safetensors part-1.safetensors" in capsys.readouterr().out


@pytest.mark.parametrize("name", [UP, "model.embed_tokens.weight"])
def test_a_nan_is_refused(name, tmp_path, refusal):
    model = a_model()
    model[name][47, 5] = np.nan
    write(tmp_path / "source", model)
    assert f"{name}: 1 NaN, the first at [47, 5]" in refusal("--shard-size", "0")


@pytest.mark.parametrize(
    ("scales", "layout", "message"),
    [
        (None, DEEPSEEK, f"the scale of {UP} is missing"),
        (np.ones((1, 2), "f4"), DEEPSEEK, "has the shape [1, 2], for one of [2, 1]"),
        (np.float32([[1], [np.nan]]), DEEPSEEK, "16384 NaN, the first at [128, 0]"),
        (np.ones((2, 1), "f4"), None, "no quantization_config explains it"),
        (np.ones((2, 1), "f4"), {"quant_method": "awq"}, "its quant_method is 'awq'"),
        (np.ones((2, 1), "f4"), compressed("pack-quantized"), "its format is 'pack-quantized'"),
        (np.ones((2, 1), "f4"), compressed("float-quantized"), "odd field (KeyError('strategy'))"),
    ],
)
def test_bad_scales_and_unknown_layouts_are_refused(scales, layout, message, tmp_path, refusal):
    stored = {UP: np.ones((256, 128), E4M3)}
    stored |= {} if scales is None else {f"{UP}_scale_inv": scales}
    write(tmp_path / "source", stored, quantization_config=layout)
    assert message in refusal(to="bfloat16")


def test_damaged_files_are_refused(tmp_path, refusal):
    source = write(tmp_path / "source", a_model())
    index, shard = (source / INDEX).read_text(), source / "part-1.safetensors"
    for outside in ("../part-1", str(source / "part-1")):
        (source / INDEX).write_text(index.replace("part-1", outside))
        assert "which is outside its folder" in refusal()
    (source / INDEX).write_text(index.replace("norm", "lost"))
    assert "model.lost.weight is missing" in refusal()
    (source / INDEX).write_text(index[:-9])
    assert "isn't valid JSON" in refusal()
    (source / INDEX).write_text(index)
    shard.write_bytes(shard.read_bytes()[:-1])
    assert "part-1.safetensors is truncated" in refusal()
    (source / INDEX).rename(source / "pytorch_model.bin")
    assert "never a pickle" in refusal()


def test_what_a_loader_would_misread_is_refused(tmp_path, refusal):
    source = write(tmp_path / "source", a_model())
    assert "--skip q_porj matches no layer" in refusal("--skip", "q_porj")
    assert "no layer can be quantized" in refusal("--skip", "mlp")
    (source / "config.json").write_text('{"vision_config": {}}')
    assert "several parts" in refusal()


def test_nothing_is_overwritten(tmp_path, refusal):
    source = write(tmp_path / "source", a_model())
    (tmp_path / "target").mkdir()
    convert(source, "mxfp8")
    assert "target exists, and nan8 never overwrites" in refusal()


def run_after(preparation):
    """Converts in a process of its own, in which PyTorch can't be imported."""
    script = f"""if True:
        import os, resource, shutil, sys
        sys.modules["torch"] = None
        {preparation}
        from nan8.__main__ import main
        sys.exit(main("convert source target --to mxfp4".split()))"""
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("preparation", "status", "message"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))", 2, "couldn't be written"),
        ("sys.modules['tqdm'] = None", 2, "pip install"),
        # The signals come after the shards are written, in place of the tokenizer's copy.
        *[
            (
                "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
                f"shutil.copyfile = lambda *_: signal.raise_signal({int(number)})",
                *(130, "interrupted"),
            )
            for number in (signal.SIGINT, signal.SIGTERM)
        ],
    ],
)
def test_a_failure_midway_leaves_nothing(preparation, status, message, tmp_path):
    write(tmp_path / "source", a_model())
    result = run_after(preparation)
    assert (result.returncode, message in result.stderr) == (status, True), result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


def test_check_names_each_faulty_tensor(tmp_path, capsys):
    model = a_model()
    assert main(["check", str(write(tmp_path / "sound", model))]) == 0
    assert capsys.readouterr().out == "None of 4 tensors hold NaN or Inf.\n"
    model[UP][100, 3], model[UP][255, 1:3] = np.inf, np.nan
    model[f"{DOWN}_scale"] = np.uint8([[127, 255]])
    model[f"{DOWN}_packed"] = np.uint8([[255]])
    assert main(["check", str(write(tmp_path / "faulty", model))]) == 1
    assert sorted(capsys.readouterr().out.splitlines()) == [
        "2 of 6 tensors hold NaN or Inf.",
        f"{DOWN}_scale: 1 NaN, the first at [0, 1]",
        f"{UP}: 2 NaN and 1 Inf, the first at [100, 3]",
    ]
