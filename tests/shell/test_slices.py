"""Work that is done a slice at a time gives what one native call gives, wherever the slices end."""

import random

import pytest

from codework_shell import slices
from codework_shell import text as conversions
from codework_shell.expand import editing
from codework_shell.expand.arrays import Indexed


@pytest.fixture
def samples(monkeypatch):
    monkeypatch.setattr(slices, "SLICE", 3)
    monkeypatch.setattr(editing, "SLICE", 3)
    monkeypatch.setattr(conversions, "_AT_ONCE", 4)
    pick = random.Random(1)
    return [
        (
            "".join(pick.choices("aaab€", k=pick.randrange(30))),
            "".join(pick.choices("aab", k=pick.randint(1, 4))),
        )
        for _ in range(2000)
    ]


def test_searching_and_stripping(samples):
    for text, part in samples:
        assert slices.find(text, part, 1) == text.find(part, 1)
        assert slices.find_last(text, part, 1) == text.rfind(part, 1)
        assert slices.strip_start(text, part) == text.lstrip(part)
        assert slices.strip_end(text, part) == text.rstrip(part)


def test_replacing(samples):
    for text, part in samples:
        assert editing.replace_text(text, part, "ba", every=True) == text.replace(part, "ba")
        assert editing.replace_text(text, part, "", every=False) == text.replace(part, "", 1)


def test_converting(samples):
    for text, _ in samples:
        data = text.encode().replace(b"b", b"\xe2")
        assert conversions.decode(data) == data.decode("utf-8", "surrogateescape")
        assert conversions.encode(conversions.decode(data)) == data


@pytest.mark.parametrize("seed", range(20))
def test_an_array_with_gaps_is_a_sorted_table(seed):
    pick, array, model = random.Random(seed), Indexed(["x"] * 40), dict.fromkeys(range(40), "x")
    for step in range(400):
        index = pick.choice([*model, array.end, pick.randrange(array.end + 12)])
        if pick.random() < 0.5 + seed / 50:
            array.remove(index)
            model.pop(index, None)
        elif step % 3:
            array.set(index, str(step))
            model[index] = str(step)
        else:
            model.update(enumerate("ab", array.end))
            array.extend(["a", "b"])
        assert array.indices() == sorted(model)
        assert array.values(index, 3) == [model[at] for at in sorted(model) if at >= index][:3]
        assert (array.count, array.end) == (len(model), max(model, default=-1) + 1)
        assert array.characters == sum(map(len, model.values()))
