"""Times Polars on the work of F1-small to F4-small. It needs the polars and scipy packages."""

import statistics
import timeit
from functools import partial

import numpy as np
import polars as pl  # type: ignore[import-not-found]
from scipy.special import ndtr  # type: ignore[import-untyped]

ROWS = 10_000_000


def main() -> None:
    random = np.random.default_rng(1)
    bounds = {"s": (50, 150), "k": (50, 150), "r": (0.01, 0.1), "v": (0.1, 0.6), "t": (0.25, 3)}
    options = pl.LazyFrame({name: random.uniform(*pair, ROWS) for name, pair in bounds.items()})
    s, k, r, v, t = map(pl.col, bounds)
    d1 = ((s / k).log() + (r + v * v / 2) * t) / (v * t.sqrt())
    prices = options.with_columns(d1=d1).select(
        s * ndtr(pl.col("d1")) - k * (-r * t).exp() * ndtr(pl.col("d1") - v * t.sqrt())
    )

    keys = random.uniform(0, 1e9, 100_000)
    table = pl.LazyFrame({"key": keys, "value": random.uniform(0, 100, keys.size)})
    wanted = pl.LazyFrame({"key": random.choice(keys, ROWS)})
    grouped = pl.LazyFrame(
        {"key": random.choice(keys[:1000], ROWS), "x": random.uniform(0, 100, ROWS)}
    )
    x = pl.col("x")
    queries = {
        "F1": prices,
        "F2": grouped.select(a=x.rolling_mean(1000), b=x.rolling_min(1000), c=x.rolling_max(1000)),
        "F3": wanted.join(table, on="key", how="left", maintain_order="left").select("value"),
        "F4": grouped.select(x.sum().over("key")),
    }
    for name, query in queries.items():
        seconds = min(
            statistics.median(
                timeit.repeat(partial(query.collect, engine=engine), number=1, repeat=7)
            )
            for engine in ("in-memory", "streaming")
        )
        print(f"{name}: Polars on {pl.thread_pool_size()} threads, {seconds * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
