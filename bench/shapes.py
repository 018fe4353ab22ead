"""The shapes of CSV file that the benchmark loads."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import polars as pl

from draw import MICROS_PER_SECOND, START_OF_2024, Draw, decimals, timestamps

Columns = dict[str, pl.Series]


@dataclass(frozen=True)
class Shape:
    columns: Callable[[Draw], Columns]
    quote_style: Literal["necessary", "always"] = "necessary"
    line_end: str = "\n"
    timestamp_format: str = "%Y-%m-%d %H:%M:%S"


def taxi(draw: Draw) -> Columns:
    """Short numbers and two timestamps, with the columns of New York's yellow-cab records."""
    start = draw.seconds()
    miles = draw.lognormal(1.8, 0.9).round(2)
    minutes = 1 + miles * draw.lognormal(4, 0.3)
    fare = (5 + 4 * miles + 0.4 * minutes).round() / 2
    extra = draw.pick([0.0, 0.5, 1.0], [5, 3, 2])
    tip = (fare * draw.pick([0.0, 0.15, 0.2, 0.25], [7, 2, 8, 3])).round(2)
    tolls = draw.pick([0.0, 6.12, 12.5], [95, 4, 1])
    return {
        "vendor_id": draw.integers(1, 2),
        "pickup_datetime": timestamps(start),
        "dropoff_datetime": timestamps(start + (60 * minutes).cast(pl.Int64)),
        "passenger_count": draw.pick([1, 2, 3, 4, 5, 6], [71, 14, 4, 2, 6, 3]),
        "trip_distance": miles,
        "rate_code": draw.pick([1, 2, 3, 5], [96, 2, 1, 1]),
        "store_and_fwd_flag": draw.pick(["N", "Y"], [199, 1]),
        "payment_type": draw.pick([1, 2, 3, 4], [68, 30, 1, 1]),
        "fare_amount": fare,
        "extra": extra,
        "mta_tax": draw.pick([0.5]),
        "tip_amount": tip,
        "tolls_amount": tolls,
        "imp_surcharge": draw.pick([0.3]),
        "total_amount": (fare + extra + tip + tolls + 0.8).round(2),
        "pickup_location_id": draw.integers(1, 265),
        "dropoff_location_id": draw.integers(1, 265),
    }


def reviews(draw: Draw) -> Columns:
    """Long text with commas, quotes, line breaks and multi-byte characters."""
    return {
        "review_id": draw.serial(),
        "product": "B" + pl.Series(draw.ranks(400_000)).cast(pl.String).str.zfill(8),
        "stars": draw.pick([1, 2, 3, 4, 5], [2, 1, 2, 4, 11]),
        "verified": draw.flags(0.85),
        "posted": draw.dates(3_650),
        "title": draw.sentences(1, 7, prose=True),
        "body": draw.sentences(4, 80, prose=True),
    }


def nulls(draw: Draw) -> Columns:
    """An id and 40 columns of mixed types, each 60% to 90% empty."""
    kinds: list[Callable[[], pl.Series]] = [
        lambda: draw.integers(0, 100),
        lambda: draw.lognormal(40, 1).round(2),
        lambda: draw.labels(50),
        lambda: draw.dates(2_000),
        lambda: draw.flags(0.5),
        lambda: draw.integers(0, 10_000_000),
        lambda: timestamps(draw.seconds()),
        lambda: draw.sentences(1, 5),
    ]
    sparse = {f"c{i}": draw.sparse(kinds[i % 8](), 0.6 + 0.3 * i / 39) for i in range(40)}
    return {"id": draw.serial(), **sparse}


def wide(draw: Draw) -> Columns:
    """300 columns, from two distinct values to nearly all distinct."""
    kinds: list[Callable[[], pl.Series]] = [
        lambda: draw.integers(0, 9),
        lambda: draw.cents(1_000),
        lambda: draw.labels(12),
        lambda: draw.integers(-500, 500),
        lambda: draw.cents(10_000),
        lambda: draw.flags(0.3),
        lambda: draw.integers(0, 5_000_000),
        lambda: draw.normal(0, 50).round(4),
        lambda: draw.labels(5_000),
        lambda: draw.dates(1_500),
    ]
    return {f"c{i}": kinds[i % 10]() for i in range(300)}


def floats(draw: Draw) -> Columns:
    """Doubles with all their digits; the last columns need signs and exponents."""
    return {
        "id": draw.serial(),
        "latitude": draw.normal(40.7, 0.1),
        "longitude": draw.normal(-74, 0.1),
        "share": pl.Series(draw.rng.random(draw.rows)),
        "mass": draw.lognormal(1_000, 2),
        **{axis: draw.normal(0, 1) for axis in "xyz"},
        "residual": draw.normal(0, 1e-7),
        "flux": draw.normal(0, 1) * draw.lognormal(1, 25),
    }


def numeric(draw: Draw) -> Columns:
    """A ledger of amounts and rates."""
    quantity = draw.integers(1, 50)
    price = draw.lognormal(25, 1.2).round(2)
    return {
        "entry_id": draw.serial(),
        "booked": draw.dates(730),
        "currency": draw.pick(["USD", "EUR", "GBP", "JPY"], [6, 3, 1, 1]),
        "quantity": quantity,
        "unit_price": decimals(price, 2),
        "amount": decimals(price * quantity, 2),
        "tax_rate": decimals(draw.pick([0.0, 0.055, 0.0825, 0.2]), 4),
        "exchange_rate": decimals(draw.lognormal(1.1, 0.1), 6),
        "interest_rate": decimals(draw.lognormal(0.03, 0.4), 9),
        "balance": decimals(draw.normal(20_000, 250_000), 2),
    }


def orders(draw: Draw) -> Columns:
    """An ordinary business export, with a few empty fields."""
    return {
        "order_id": draw.serial(),
        "customer_id": draw.integers(1, 800_000),
        "ordered_at": timestamps(START_OF_2024 + draw.serial() * 3 + draw.integers(0, 2)),
        "due": draw.dates(365),
        "status": draw.pick(["delivered", "shipped", "pending", "returned"], [14, 3, 2, 1]),
        "city": draw.labels(3_000).str.to_titlecase(),
        "address": draw.integers(1, 999).cast(pl.String) + ", " + draw.sentences(1, 3),
        "items": draw.integers(1, 12),
        "total": draw.lognormal(60, 0.9).round(2),
        "discount": draw.sparse(draw.cents(2_000), 0.3),
        "gift": draw.pick(["no", "yes"], [9, 1]),  # ClickHouse cannot read a quoted BOOLEAN.
        "note": draw.sparse(draw.sentences(2, 6), 0.7),
    }


def ids(draw: Draw) -> Columns:
    """Values that never repeat, so that no dictionary helps."""
    return {
        "uuid": draw.uuids(),
        "account_id": draw.integers(0, 2**63 - 1),
        "fingerprint": draw.integers(-(2**63), 2**63 - 1),
        "email": draw.emails(),
        "sha1": draw.hexadecimal(40),
    }


def events(draw: Draw) -> Columns:
    """A web log in time order."""
    millis = draw.serial() * 40 + draw.integers(0, 39)
    sent = START_OF_2024 * MICROS_PER_SECOND + 1_000 * millis
    path = draw.labels(30) + "/" + draw.labels(20_000)
    item = draw.integers(1, 99_999).cast(pl.String)
    return {
        "sent_at": sent.cast(pl.Datetime("us")),
        "received_at": (sent + 1_000 * draw.integers(5, 900)).cast(pl.Datetime("us")),
        "user_id": pl.Series(draw.ranks(2_000_000)),
        "kind": draw.pick(["page_view", "click", "search", "purchase"], [12, 6, 2, 1]),
        "url": "https://shop.example/" + path + "?item=" + item,
        "city": draw.pick(["London", "New York", "São Paulo", "Zürich", "東京", "Київ", "Lagos"]),
        "signed_in": draw.flags(0.6),
        "mobile": draw.flags(0.55),
        "duration_ms": draw.lognormal(180, 1).cast(pl.Int64),
    }


SHAPES = {
    "taxi": Shape(taxi),
    "reviews": Shape(reviews),
    "nulls": Shape(nulls),
    "wide": Shape(wide),
    "floats": Shape(floats),
    "numeric": Shape(numeric),
    "quoted": Shape(orders, quote_style="always"),
    "crlf": Shape(orders, line_end="\r\n"),
    "ids": Shape(ids),
    "events": Shape(events, timestamp_format="%Y-%m-%dT%H:%M:%S%.3fZ"),
}
