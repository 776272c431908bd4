import json
import math
import os
import shutil
from pathlib import Path

import pleach
import pytest

RELEASED = Path(__file__).parents[1] / "compatibility/stored/v1"
# The figure is the number in k.txt. The agent halves the baseline's if its tool says "hint".
AGENT = """case $(cat) in "You plan"*hint*) echo halve;; "You plan"*) echo guess;;
*halve*) echo 50 >k.txt;; *) echo 99 >k.txt;; esac"""


def study_file(folder, agent=AGENT):
    files = {"src/k.txt": 100, "programs/gen0/007": 95, "programs/gen1/NA": 96, "agent.sh": agent}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{text}\n")
    workload = {
        "source": {"folder": "src", "editable": ["k.txt"]},
        "sandbox": False,
        "check": ["true"],
        "measure": ["sed", 's/.*/{"t": &}/', "k.txt"],
        "metric": {"name": "t", "origin": "modelled"},
        "measurement": {"warmup": 0, "final_pairs": 2},
    }
    study = {
        "trajectories": {"t": {"from": "programs", "file": "k.txt", "workload": workload}},
        "models": {"m_1": {"command": ["sh", "{spec_dir}/agent.sh"]}},
        "tools": {"advice": {"command": ["sed", "s/^/hint /", "k.txt"]}},
        "samples": 1,
        "workers": 1,
    }
    (folder / "design.json").write_text(json.dumps(study))
    return folder / "design.json"


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return pleach.study(study_file(folder), folder / "run")


def test_the_frames_agree_with_each_other(found):
    assert found.effects().query("metric == 'fast' and not late_less_early").value.item() == 1
    assert found.conditions().query("metric == 'fast' and condition == 'P+NF'").value.item() == 0
    terms = found.terms().query("metric == 'fast' and term == 'banzhaf' and generation.isna()")
    assert terms.value.item() == 1
    episodes = found.episodes().query("in_game == 1")
    own = pleach.attribute(episodes, ["with_advice"], value="log_speedup", unit="program")
    assert own.banzhaf[0].value == pytest.approx(math.log(99 / 50))


def test_each_exhibit_is_a_figure_of_one_column_and_a_table(found, tmp_path):
    assert "2 programs from 2 generations" in found.method
    assert {"tools", "late-less-early", "conditions-t"} <= set(found.exhibits)
    for name in found.exhibits:
        figure = found.plot(name)
        figure.savefig(tmp_path / "figure.pdf")
        assert figure.get_figwidth() * 25.4 == pytest.approx(84)
        assert r"\toprule" in found.latex(name)
    with pytest.raises(pleach.Error, match="no exhibit is named '../study'"):
        found.latex("../study")


def test_ctrl_c_ends_a_call_that_is_under_way(tmp_path):
    file = study_file(tmp_path, f"kill -INT {os.getpid()}; exec sleep 600")
    with pytest.raises(KeyboardInterrupt, match="resumes"):
        pleach.study(file, tmp_path / "run")
    with pytest.raises(pleach.Error, match="no finished study"):
        pleach.Study(tmp_path / "run")


def test_a_released_study_opens(tmp_path):
    released = pleach.Study(shutil.copytree(RELEASED / "study", tmp_path / "study"))
    assert set(released.terms().metric) == set(released.conditions().metric)
    assert released.episodes().in_game.any()
    with pytest.raises(pleach.Error, match="an earlier release"):
        released.plot()
