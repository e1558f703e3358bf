import sys

import pytest

from armlet.errors import InputError
from armlet.skills import scripted
from armlet.skills.registry import load_modules


def test_one_module_wins_over_its_group_in_any_order():
    for use in (["pick=scripted", "skills=none"], ["skills=none", "pick=scripted"]):
        modules = load_modules(use)
        assert modules["pick"].implementation is scripted.pick
        assert modules["place"].implementation is None
        assert modules["to-pick"].implementation is not None


def test_a_class_is_imported_from_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "own_skill.py").write_text("class Pick:\n    def __call__(self, seen): return 7\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    assert load_modules(["pick=own_skill:Pick"])["pick"].implementation(None) == 7


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("pik=scripted", "did you mean 'pick'"),
        ("pick", "takes NAME=WHAT"),
        ("pick=scriptd", "expected scripted, none"),
        ("pick=no_such_module:pick", "No module named 'no_such_module'"),
        ("pick=math:pick", "has no attribute 'pick'"),
        ("pick=math:pi", "not a function"),
        ("pick=missing.safetensors", "missing.safetensors"),
    ],
)
def test_a_bad_choice_is_explained(option, message):
    with pytest.raises(InputError, match=message):
        load_modules([option])
