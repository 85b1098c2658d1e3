"""What `nan8 convert` writes, as transformers loads it."""

import pytest
from checkpoint_samples import FORMATS, INDEX, assert_same, config_of, dequantized, read, write
from nan8.__main__ import main

pytestmark = pytest.mark.slow
torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
TOKENS = torch.arange(1, 17)[None]


def convert(source, target, to, *options):
    assert main(["convert", str(source), str(target), "--to", to, *options]) == 0
    return target


def load(folder):
    """The model after one forward pass, by which compressed-tensors has expanded its weights."""
    model, report = transformers.AutoModelForCausalLM.from_pretrained(
        folder, output_loading_info=True
    )
    assert not any(report.values()), report
    with torch.no_grad():
        assert model(TOKENS).logits.isfinite().all()
    return model


def assert_same_weights(model, reference):
    loaded = model.state_dict()
    for name, expected in reference.state_dict().items():
        assert torch.equal(loaded[name], expected), name


@pytest.fixture(scope="module")
def sharded_smollm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smollm")
    convert("HuggingFaceTB/SmolLM2-135M-Instruct", folder, "bfloat16", "--shard-size", "64")
    assert (folder / INDEX).exists()
    return folder


@pytest.mark.parametrize("to", FORMATS)
def test_smollm_there_and_back(to, sharded_smollm, tmp_path):
    target = convert(sharded_smollm, tmp_path / "target", to, "--shard-size", "40")
    back = convert(target, tmp_path / "back", "bfloat16")
    assert_same(read(back), dequantized(target, to))
    model = load(target)
    assert_same_weights(model, load(back))

    tokenizer = transformers.AutoTokenizer.from_pretrained(target)
    prompt = tokenizer("1, 2, 3, 4, 5, 6, 7, 8, ", return_tensors="pt").input_ids
    with torch.no_grad():
        assert tokenizer.decode(model(prompt).logits[0, -1].argmax()) == "9"


TINY = {
    "vocab_size": 64,
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 4,
}
EXPERTS = {"moe_intermediate_size": 128, "num_experts_per_tok": 2}
DEEPSEEK = EXPERTS | {"n_routed_experts": 4, "n_group": 1, "topk_group": 1}
DEEPSEEK |= {"first_k_dense_replace": 1, "q_lora_rank": 128, "kv_lora_rank": 128}


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize(
    ("kind", "settings", "dtype", "skip"),
    [
        ("qwen3_moe", {**EXPERTS, "num_experts": 4}, "bfloat16", []),
        ("qwen3_moe", {**EXPERTS, "num_experts": 4}, "bfloat16", ["layers.0.mlp.experts.1"]),
        ("deepseek_v3", DEEPSEEK, "bfloat16", []),
        (
            "qwen2_moe",
            {**EXPERTS, "num_experts": 4, "shared_expert_intermediate_size": 128},
            "bfloat16",
            [],
        ),
        ("mixtral", {"num_local_experts": 4}, "bfloat16", []),
        ("llama", {"tie_word_embeddings": False}, "float16", ["layers.1.mlp", "k_proj"]),
        ("llama", {}, "float32", []),
    ],
)
def test_tiny_models(kind, settings, dtype, skip, to, tmp_path, capsys):
    torch.manual_seed(0)
    joins_experts = kind == "qwen2_moe"  # into tensors of three axes
    config = transformers.AutoConfig.for_model(kind, **TINY, **settings)
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=getattr(torch, dtype))
    model.save_pretrained(tmp_path / "source", save_original_format=not joins_experts)
    options = ["--skip", *skip] if skip else []
    if to == "mxfp4" and (joins_experts or "experts" in str(skip)):
        arguments = [str(tmp_path / "source"), str(tmp_path / "target"), "--to", to, *options]
        assert main(["convert", *arguments]) == 2
        assert "only if every expert is quantized" in capsys.readouterr().err
        return
    target = convert(tmp_path / "source", tmp_path / "target", to, *options)
    settings = config_of(target)
    del settings["quantization_config"]
    wide = write(tmp_path / "wide", dequantized(target, to, settings["dtype"]), **settings)
    assert_same_weights(load(target), load(wide))


def test_gpt2_is_refused_with_the_reason_but_narrows(tmp_path, capsys):
    name = "distilbert/distilgpt2"
    assert main(["convert", name, str(tmp_path / "target"), "--to", "fp8-channel"]) == 2
    assert "keeps its matrices transposed" in capsys.readouterr().err
    original = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
    narrowed = convert(name, tmp_path / "target", "bfloat16")
    assert_same_weights(transformers.AutoModelForCausalLM.from_pretrained(narrowed), original)


def test_nvfp4_is_read_as_compressed_tensors_reads_it(tmp_path):
    from compressed_tensors.compressors import compress_module, decompress_module
    from compressed_tensors.quantization import (
        QuantizationConfig,
        initialize_module_for_quantization,
        preset_name_to_scheme,
    )
    from safetensors.torch import save_file

    torch.manual_seed(0)
    layer = torch.nn.Linear(96, 40, bias=False, dtype=torch.bfloat16).requires_grad_(False)
    scheme = preset_name_to_scheme("NVFP4A16", ["Linear"])
    initialize_module_for_quantization(layer, scheme)
    amax = layer.weight.abs().view(40, 6, 16).amax(-1).float()
    layer.weight_global_scale.data.fill_(448 * 6 / amax.max())
    layer.weight_scale.data.copy_((amax / 6 * layer.weight_global_scale).to(torch.float8_e4m3fn))
    compress_module(layer)

    source = tmp_path / "source"
    source.mkdir()
    save_file({f"a.{k}": v for k, v in layer.state_dict().items()}, source / "model.safetensors")
    layout = QuantizationConfig(config_groups={"group_0": scheme}, format="nvfp4-pack-quantized")
    (source / "config.json").write_text(f'{{"quantization_config": {layout.model_dump_json()}}}')
    decompress_module(layer)
    ours = read(convert(source, tmp_path / "target", "bfloat16"))
    assert ours.keys() == {"a.weight"}
    assert torch.equal(torch.from_numpy(ours["a.weight"].astype("f4")), layer.weight.float())
