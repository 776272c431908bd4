import json

import pleach
import pytest


def test_compare_judges_two_folders(tmp_path):
    for name, figure, answer in [("base", 10, 1), ("slow", 11, 1), ("cheat", 1, 2)]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "result").write_text(json.dumps({"t": figure, "answer": answer}))
    spec = {
        "source": {"folder": "base"},
        "measure": ["cat", "result"],
        "metric": {"name": "t", "origin": "modelled"},
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))

    def judged(name):
        return pleach.compare(tmp_path / "spec.json", tmp_path / "base", tmp_path / name)

    slow = judged("slow")
    assert (slow.verdict, slow.held, bool(slow)) == ("slower", ["answer"], False)
    assert slow.speedup.value == pytest.approx(10 / 11)
    assert slow.markdown.startswith("### pleach: slower, 0.91x")
    assert "10.0% slower" in str(slow)
    cheat = judged("cheat")
    assert (cheat.verdict, cheat.speedup) == ("wrong", None)
    assert judged("base").passes
    with pytest.raises(pleach.Error, match="no folder"):
        judged("missing")
