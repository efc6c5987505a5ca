from gazeward_agent.daemon.pace import Pace


def follow(moments):
    """(unseen seconds, doubted) for each (stream, tracker's seconds, ours), a verdict each."""
    pace, results = Pace(), []
    for stream, tracker_s, sent_s in moments:
        results.append((pace.unseen_s(stream, tracker_s * 1000, sent_s), pace.doubts(sent_s)))
        pace.settle()
    return results


def test_drift_pauses_fast_replays_and_new_streams_raise_no_doubt():
    drifting = [("a", step / 2, 100 + step * 0.501) for step in range(5000)]
    paused = [("a", 0, 0), ("a", 20, 20)]
    fast = [("a", 0, 0), ("a", 50, 1), ("a", 3, 2)]
    renewed = [("a", 0, 0), ("b", 0, 500)]
    for moments in (drifting, paused, fast, renewed):
        assert set(follow(moments)) == {(0, False)}


def test_a_backlog_is_reported_once_and_doubted_while_it_drains():
    moments = [("a", 0, 0), ("a", 0.5, 10), ("a", 5, 10.01), ("a", 10, 10.02), ("a", 11, 11)]
    assert follow(moments) == [(0, False), (9.5, True), (0, True), (0, True), (0, False)]


def test_a_trickle_of_samples_cannot_hide_the_time_that_passes():
    pace = Pace()
    unseen_s = sum(pace.unseen_s("a", second, second) for second in range(61))
    assert 58 < unseen_s < 60
    assert pace.doubts(60)
