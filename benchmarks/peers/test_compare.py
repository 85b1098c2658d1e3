"""A comparison keeps what it can when something fails. NAN8_BUILD names the build to compare."""

import os
import sys

import pytest

torch = pytest.importorskip("torch")


def refuse(*_):
    raise NotImplementedError


@pytest.fixture
def run(monkeypatch, capsys):
    """Compares with a PyTorch that can't compile, and with a peer that can't even start."""
    import compare
    import contenders
    import race

    monkeypatch.setattr(torch, "compile", lambda *_, **__: refuse)
    monkeypatch.setattr(race, "peers", lambda _: [refuse, contenders.pytorch])
    monkeypatch.setattr(race, "ROUNDS", 1)
    only = r"\[1, (7168|256)]"
    arguments = [os.environ["NAN8_BUILD"], "--suites", "decode", "--only", only]
    monkeypatch.setattr(sys, "argv", ["compare", *arguments])
    return lambda: (compare.main(), capsys.readouterr().out)


def test_a_peer_that_raises_is_dropped_and_named(run):
    status, text = run()
    note = "torch (refuse raised NotImplementedError; torch.compile raised NotImplementedError)"
    assert (status, text.count(note)) == (0, 4), text


def test_a_wrong_result_fails_the_run_but_not_the_other_rows(run, monkeypatch):
    monkeypatch.setattr("problems._codes_of", lambda tiles, _: (-tiles).to(torch.float8_e4m3fn))
    status, text = run()
    assert status == 1
    assert "quantize per row: bf16 [1, 7168] failed**" in text and "differ from nan8's" in text
    assert "of 2 |" in text


def test_a_wrong_scale_fails_the_run_although_the_codes_agree(run, monkeypatch):
    import problems

    scales_of, codes_of = problems._scales_of, problems._codes_of
    monkeypatch.setattr(problems, "_scales_of", lambda *given: 2 * scales_of(*given))
    monkeypatch.setattr(problems, "_codes_of", lambda tiles, scale: codes_of(tiles, scale / 2))
    status, text = run()
    assert status == 1
    assert "quantize per row: bf16 [1, 7168] failed**" in text
