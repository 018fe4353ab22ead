"""Random columns that look like real ones."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

MICROS_PER_SECOND = 1_000_000
START_OF_2024 = 1_704_067_200
VOCABULARY_SIZE = 30_000


@cache
def vocabulary(prose: bool) -> pl.Series:
    """Made-up words, commonest and shortest first. Prose adds what CSV must quote, and UTF-8."""
    rng = np.random.default_rng(0)
    letters = list("etaoinshrdlcumwfgypbvk")
    weights = 1 / np.arange(4, len(letters) + 4)
    stream = "".join(rng.choice(letters, VOCABULARY_SIZE * 12, p=weights / weights.sum()))
    lengths = 2 + np.log10(np.arange(1, VOCABULARY_SIZE + 1)) + rng.uniform(0, 3, VOCABULARY_SIZE)
    words = [stream[12 * i : 12 * i + int(length)] for i, length in enumerate(lengths)]
    if prose:
        marked = ["too,", "it.", "again.\n", "café", '"new"', "naïve", "品質", "👍"]
        for rank, word in zip([3, 7, 18, 35, 55, 80, 120, 200], marked, strict=True):
            words[rank] = word
    return pl.Series(words)


class Draw:
    """Draws columns for `rows` rows, the first of which is number `first` in its file."""

    def __init__(self, rng: np.random.Generator, first: int, rows: int) -> None:
        self.rng = rng
        self.first = first
        self.rows = rows

    def serial(self) -> pl.Series:
        return pl.Series(np.arange(self.first, self.first + self.rows))

    def integers(self, low: int, high: int) -> pl.Series:
        """Uniform, both ends included."""
        return pl.Series(self.rng.integers(low, high, self.rows, endpoint=True))

    def ranks(self, count: int, size: int | None = None) -> NDArray[np.int64]:
        """Numbers below `count`, each about as frequent as the inverse of its rank."""
        return (float(count + 1) ** self.rng.random(size or self.rows)).astype(np.int64) - 1

    def lognormal(self, median: float, sigma: float) -> pl.Series:
        return pl.Series(self.rng.lognormal(np.log(median), sigma, self.rows))

    def normal(self, mean: float, deviation: float) -> pl.Series:
        return pl.Series(self.rng.normal(mean, deviation, self.rows))

    def cents(self, distinct: int) -> pl.Series:
        """Floats with two decimals."""
        return pl.Series(self.rng.integers(0, distinct, self.rows) / 100)

    def flags(self, share_true: float) -> pl.Series:
        return pl.Series(self.rng.random(self.rows) < share_true)

    def pick(self, values: Sequence[object], weights: Sequence[int] | None = None) -> pl.Series:
        shares = None if weights is None else np.array(weights) / sum(weights)
        return pl.Series(values).gather(self.rng.choice(len(values), self.rows, p=shares))

    def dates(self, days: int) -> pl.Series:
        last = START_OF_2024 // 86_400
        return self.integers(last - days, last).cast(pl.Date)

    def seconds(self) -> pl.Series:
        """Unix times within 2024, in no order."""
        return self.integers(START_OF_2024, START_OF_2024 + 366 * 86_400 - 1)

    def labels(self, distinct: int) -> pl.Series:
        return vocabulary(False).gather(self.ranks(distinct))

    def sentences(self, fewest: int, most: int, *, prose: bool = False) -> pl.Series:
        counts = self.integers(fewest, most).to_numpy()
        words = vocabulary(prose).gather(self.ranks(VOCABULARY_SIZE, int(counts.sum())))
        frame = pl.DataFrame({"row": np.repeat(np.arange(self.rows), counts), "word": words})
        return frame.group_by("row", maintain_order=True).agg("word")["word"].list.join(" ")

    def hexadecimal(self, digits: int) -> pl.Series:
        text = self.rng.bytes(self.rows * digits).hex().encode()
        return pl.Series(np.frombuffer(text, f"S{digits}", self.rows)).cast(pl.String)

    def uuids(self) -> pl.Series:
        digits = self.hexadecimal
        version, variant = "-4" + digits(3), "-" + self.pick(list("89ab")) + digits(3)
        return digits(8) + "-" + digits(4) + version + variant + "-" + digits(12)

    def emails(self) -> pl.Series:
        person = self.labels(2_000) + "." + self.labels(VOCABULARY_SIZE)
        return person + self.integers(1, 999).cast(pl.String) + "@" + self.labels(200) + ".example"

    def sparse(self, column: pl.Series, share_null: float) -> pl.Series:
        return column.set(self.flags(share_null), None)


def timestamps(seconds: pl.Series) -> pl.Series:
    return (seconds * MICROS_PER_SECOND).cast(pl.Datetime("us"))


def decimals(numbers: pl.Series, scale: int) -> pl.Series:
    """Written with exactly `scale` fraction digits."""
    return numbers.round(scale).cast(pl.Decimal(38, scale))
