import signal
from contextlib import closing
from uuid import uuid4

import psutil
import pytest

from rl_control.core.errors import InputError, RunError
from rl_control.core.pool import Pool
from rl_control.experiment import parameter_file, procedures, scenario
from rl_control.experiment.run_folder import RunFolder
from rl_control.report.study import write_study_report
from rl_control.tuning import ledger, search
from rl_control.tuning.objectives import Outcome, measure
from rl_control.tuning.plan import Plan
from rl_control.tuning.proposals import Proposer
from rl_control.tuning.ranking import Trial
from rl_control.tuning.request import Request
from rl_control.tuning.scoring import score
from rl_control.tuning.server import Server
from rl_control.tuning.study import tune

SEARCH = "method: random\nworkers: 1\nspace: {learner.effort: {low: 1e-3, high: 1e+3, log: true}}"
BRITTLE = """
import sys
from rl_control.plants.unicycle import Unicycle

class Brittle(Unicycle):
    def true_terms(self, *arguments, **more):
        if "worker" in sys.argv[0]:
            raise FloatingPointError('overflow')
        return super().true_terms(*arguments, **more)
"""


def silently(*arguments, **options):
    return tune(*arguments, say=lambda text: None, **options)


def numbers(summary):
    return [row["number"] for row in summary["trials"]]


def test_the_winner_is_a_scenario_that_repeats_its_score(study_file, tmp_path):
    study_file("", name="<b>other")
    changes = {"tune.trials": 6, "tune.seeds": 2, "tune.workers": 2}
    folder = silently(study_file(f"{SEARCH}\nscenarios: [mine.yaml, <b>other.yaml]"), changes, tmp_path / "s?%20{}")
    summary = folder.summary()
    assert (summary["status"], numbers(summary)) == ("tuned", [1, 2, 3, 4, 5, 6])
    assert {row["status"] for row in summary["trials"]} == {"scored", "unsolved"}
    assert summary["best"]["values"][0] == min(row["values"][0] for row in summary["trials"] if not row["reason"])
    assert summary["cpu_s"] == pytest.approx(sum(row["cpu_s"] for row in summary["trials"])) and summary["cpu_s"] > 0

    assert not [key for key in parameter_file.read(folder.path / "best-2.yaml") if key.startswith("tune")]
    winner = scenario.load(folder.path / "best.yaml")
    procedures.train(again := RunFolder.create(tmp_path / "again", winner, "train"), winner, print)
    first, second = summary["best"]["runs"][0]
    assert measure("tracking", again, winner).value == first["value"] != second["value"]

    write_study_report(folder, folder.report)
    page = folder.report.read_text()
    assert "&lt;b&gt;other" in page and "<b>other" not in page and page.count("<img") == 2


def test_a_study_survives_kills_and_ctrl_c_with_every_trial_made_once(study_file, start, tmp_path):
    path, folder = study_file(f"{SEARCH}\ntrials: 10"), tmp_path / "study"
    running = start(folder, path)
    running.wait_for(lambda: running.summary()["trials"])
    (worker,) = psutil.Process(running.process.pid).children()
    worker.kill()
    done = len(running.summary()["trials"])
    running.wait_for(lambda: len(running.summary()["trials"]) > done)
    running.process.kill()
    running.process.communicate()  # the worker shares that output, so it has ended too
    assert running.summary()["status"] == "running"

    done, running = len(running.summary()["trials"]), start(folder, "--resume", folder)
    running.wait_for(lambda: len(running.summary()["trials"]) > done)
    running.process.send_signal(signal.SIGINT)
    assert "--resume" in running.finish()
    assert running.summary()["status"] == "stopped" and "stopped" in (folder / "report.html").read_text()

    for changes in ({"task.duration": 5.0}, {"tune.space.learner.effort.low": 0.01}, {"tune.seeds": 2}):
        with pytest.raises(InputError, match="cannot change on resuming"):
            silently(None, changes, folder, resume=True)
    rows = silently(path, {"tune.trials": 11}, folder, resume=True).summary()["trials"]
    chooser = Proposer(Plan(Request.from_file(path, {})))
    expected = [chooser.propose(number, [])["learner.effort"] for number in range(11)]
    assert [row["settings"]["learner.effort"] for row in rows] == pytest.approx(expected)
    assert "diverged" not in {row["status"] for row in rows}

    (folder / "study.db").unlink()
    with pytest.raises(InputError, match="lacks trials"):
        silently(None, {}, folder, resume=True)


def test_a_cpu_budget_ends_the_search_and_a_study_of_divergences_has_no_winner(study_file, tmp_path, monkeypatch):
    (tmp_path / "brittle.py").write_text(BRITTLE)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(RunError, match=r"every trial diverged.*overflow"):
        silently(study_file(SEARCH), {"plant.type": "brittle:Brittle", "tune.cpu_budget": 1e-9}, tmp_path / "study")
    folder = RunFolder(tmp_path / "study")
    assert (folder.summary()["status"], numbers(folder.summary())) == ("faulted", [1])
    assert not (folder.path / "best.yaml").exists()
    write_study_report(folder, folder.report)
    assert "diverged: FloatingPointError" in folder.report.read_text()


def test_a_long_study_writes_its_summary_in_batches_but_tells_of_every_trial(study_file, tmp_path, monkeypatch):
    plan, written, said = Plan(Request.from_file(study_file(SEARCH), {})), [], []
    trials = [Trial(number, {"learner.effort": 1.0}, 0.0, [[Outcome(number, True)]]) for number in range(250)]
    monkeypatch.setattr(search, "_LONGEST", float("inf"))
    folder = RunFolder.create(tmp_path / "study", plan.scenarios[plan.name], "tune")
    running = search.Search(folder, plan, None, said.append)
    for count, final in ((1, False), (2, False), (245, False), (247, False), (248, False), (250, False), (250, True)):
        running._publish(trials[:count], final)
        written.append(len(folder.summary()["trials"]))
    assert written == [1, 2, 245, 245, 248, 248, 250] and len(said) == 250


def test_a_run_that_keeps_killing_its_worker_counts_as_diverged(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import os; os._exit(9)")
    monkeypatch.syspath_prepend(tmp_path)
    with closing(Pool(1)) as pool:
        pool.submit("key", score, "", {}, "tracking", str(tmp_path / "run"), False)
        while not (ended := pool.collect(1.0)):
            pass
    assert ended == [("key", {"reason": "its worker died 3 times, last with status 9"})]


def test_a_worker_drops_an_endless_run_when_its_parent_is_gone(tmp_path):
    values = scenario.values_of("unicycle", {"task.duration": 86_400})[1]
    with closing(Pool(1)) as pool:
        pool.submit("key", score, "", values, "tracking", str(tmp_path / "run"), False)
        (worker,) = pool._workers
        while not (tmp_path / "run").exists():
            assert not pool.collect(0.05)
        worker.jobs.close()  # as the kernel does when the parent is killed
        assert worker.process.wait() == 0 and worker.answers.read() == b""


def test_clashing_settings_count_against_a_trial_but_a_failing_disk_does_not(tmp_path):
    values = scenario.values_of("unicycle", {})[1]
    clash = Outcome(**score("", values | {"task.horizon": 0.1}, "tracking", str(tmp_path / "run"), False))
    assert clash.value is None and "twice task.dt" in clash.reason
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="cannot create"):
        score("", values, "tracking", str(tmp_path / "file" / "run"), False)


def test_pilco_is_scored_by_its_experience(root):
    run = RunFolder(root / "test" / "experiment" / "format_1")
    outcome = measure("experience", run, run.scenario())
    assert outcome.solved and outcome.value == run.summary()["experience_s"]
    assert 0 < outcome.shortfall < run.summary()["trials"][0]["cost"]


def test_a_dqn_is_scored_by_its_best_mean_return(tmp_path):
    random_play = {"experiment.test_every": 0, "experiment.max_episodes": 120, "learner.random_episodes": 120}
    run = score("", scenario.values_of("gym_cartpole_dqn", random_play)[1], "return", str(tmp_path / "run"), True)
    assert 15 < run["value"] == RunFolder(tmp_path / "run").summary()["best_mean_return"] < 30


def test_two_workers_share_one_study_through_postgresql(postgres, study_file, start, tmp_path, monkeypatch):
    path = study_file(f"{SEARCH}\ntrials: 24\nname: {uuid4().hex}x\nstorage: {postgres}")
    server = Server.parse(postgres)
    pair = [start(tmp_path / name, path) for name in "ab"]
    output = "".join(running.finish() for running in pair)
    first, second = (running.summary() for running in pair)
    assert numbers(first) == list(range(1, 25)) and first["trials"] == second["trials"]
    assert (tmp_path / "a" / "best.yaml").read_text() == (tmp_path / "b" / "best.yaml").read_text()
    files = [file.read_bytes() for name in "ab" for file in (tmp_path / name).rglob("*") if file.is_file()]
    assert not any(server.secrets["password"].encode() in data for data in [output.encode(), *files])

    for changes, message in (
        ({"tune.space.learner.effort.high": 9}, "tune.space.learner.effort is .* in the study"),
        ({"task.duration": 5}, "task.duration is 6.0 in the study, and 5.0 here"),
        ({"tune.storage": postgres.replace("@", "wrong@")}, "password authentication failed"),
    ):
        with pytest.raises(InputError, match=message) as refusal:
            silently(path, changes, tmp_path / "c")
        assert server.secrets["password"] not in str(refusal.value) and not (tmp_path / "c").exists()

    monkeypatch.setattr(ledger, "GRACE", 1)
    plan = Plan(Request.from_file(path, {}))
    with closing(ledger.Ledger(plan, server)) as survivor, closing(ledger.Ledger(plan, server)) as silent:
        records = survivor._study.trials
        assert len(records) == 24 and {record.user_attrs["owner"] for record in records} == {first["id"], second["id"]}
        silent._closed.set()  # no more heartbeats
        lost = silent.claim("silent", 25, Proposer(plan).propose)
        while not (taken := survivor.claim("survivor", 25, None)):
            pass
        assert (taken.number, taken.point) == (24, lost.point)
        silent.finish(24, [[Outcome(1.0)]])
        survivor.finish(24, [[Outcome(2.0)]])
        assert [trial.runs for trial in survivor.trials()[24:]] == [[[Outcome(2.0)]]]
