import pytest

from tfcap.compute import threads


@pytest.mark.parametrize(
    ("rows", "options", "sizes"),
    [
        (16, {}, [4, 4, 4, 4]),
        (9, {"fewest": 4}, [5, 4]),
        (7, {"fewest": 4}, [7]),
        (6, {"most": 1}, [1] * 6),
        (0, {}, [0]),
    ],
)
def test_the_parts_cover_the_rows_in_order(monkeypatch, rows, options, sizes):
    monkeypatch.setattr(threads, "COUNT", 4)
    parts = threads.in_parts(lambda part: list(range(rows))[part], rows, **options)
    assert list(map(len, parts)) == sizes
    assert [row for part in parts for row in part] == list(range(rows))
