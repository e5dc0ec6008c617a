from benchmarks.adaptive import Scenario, simulate


def test_the_real_runner_is_quiet_on_noise_catches_drops_and_spends_little():
    trials = 20
    tally = simulate(Scenario("test", cases=50, trials=trials), seed=1)
    assert tally["alarms"] <= 1
    assert 3 < tally["calls"] / trials / 50 <= 4
    assert tally["broken"] >= 18
    assert tally["drifted"] >= 18
