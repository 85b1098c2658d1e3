"""Which chips a build is for."""

import pytest

VLLMS = "gfx90a;gfx942;gfx950;gfx1100;gfx1101;gfx1150;gfx1151;gfx1200;gfx1201"


def chosen(machine, option="", rocm="7.2"):
    script = f'nan8_choose_chips(chips {rocm})\nmessage("${{chips}}")'
    result = machine.evaluate("chips", f'set(CMAKE_HIP_ARCHITECTURES "{option}")\n{script}')
    return " ".join(result.stdout.split())


def test_without_a_gpu_it_is_all_that_vllm_builds_for(machine):
    assert chosen(machine) == VLLMS
    assert chosen(machine, rocm="6.4") == VLLMS.replace("gfx950;", "")
    assert "this machine has no AMD GPU" in chosen(machine, "native")


def test_the_option_goes_first_then_pytorchs_list_then_the_cards(machine):
    machine.add_gpus(90010, 110501, 90010, 90008)
    assert chosen(machine) == "gfx90a;gfx1151;gfx908"
    for separator in ";", " ", ",":
        machine.environment["PYTORCH_ROCM_ARCH"] = f"gfx942:xnack-{separator}gfx950"
        assert chosen(machine) == "gfx942:xnack-;gfx950"
    assert chosen(machine, "gfx1151;native") == "gfx1151;gfx90a;gfx908"
    assert chosen(machine, "all") == VLLMS


def test_a_card_that_the_runtime_is_told_to_take_for_another(machine):
    machine.add_gpus(110003)
    machine.environment["HSA_OVERRIDE_GFX_VERSION"] = "11.0.0"
    assert chosen(machine) == "gfx1100"


@pytest.mark.parametrize("name", ["amdgcnspirv", "MI300X"])
def test_what_is_no_chip(machine, name):
    assert f"can't build for {name}. Name chips such as gfx942" in chosen(machine, name)
