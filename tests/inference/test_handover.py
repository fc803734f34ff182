import random

from tfcap.inference import handover
from tfcap.inference.handover import Draft
from tfcap.schema.results import Result


def run(doubtful, count=200):
    drafts = [Draft(Result(str(n)), object() if n in doubtful else None) for n in range(count)]
    calls = []

    def revise(own):
        calls.append([int(one.result.image) for one in own])
        for one in own:
            one.result = Result(one.result.image, "revised")

    batches = (drafts[start : start + 16] for start in range(0, count, 16))
    return list(handover.revised(batches, revise)), calls


def test_doubtful_photos_of_several_batches_go_together():
    assert run({3, 20, 63, 64, 199})[1] == [[3, 20, 63], [64], [199]]


def test_rows_keep_their_order_and_a_resumed_job_has_the_same_company():
    chance = random.Random(0)
    for share in (0, 0.15, 0.5, 1):
        doubtful = {n for n in range(200) if chance.random() < share}
        results, calls = run(doubtful)
        assert results == [Result(str(n), "revised" if n in doubtful else None) for n in range(200)]
        resumed = run({n - 64 for n in doubtful}, 136)[1]
        assert [[n + 64 for n in call] for call in resumed] == [c for c in calls if c[0] >= 64]
        assert all(len(call) <= 16 for call in calls)
