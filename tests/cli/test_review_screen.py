"""What `mind review` shows."""

from mind_dag.admin.projects import run_demo


def test_each_line_has_its_kind_and_says_who_spoke(world, monkeypatch):
    monkeypatch.setenv("MIND_HOME", str(run_demo(world.home / "demo").home))
    shown = " ".join(world.mind("review", input="s\n" * 20).stdout.split())
    decision = shown.partition("Agreed: storing deposits")[2].partition("[q]uit")[0]
    assert "Decision in toolshed, said in 1 conversation" in shown
    assert "the agent: “" in decision and "you: “yes do that”" in decision
    trap = shown.partition("Gotcha in toolshed, observed in 3 conversations")[2].partition("[q]uit")[0]
    assert "a command that failed: “" in trap and "told it already" in trap
