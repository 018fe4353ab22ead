"""How hard the tests try, and the seed of their choices."""

import os

LONG = os.environ.get("LOADBAY_FAULTS") == "long"
SEED = int(os.environ.get("LOADBAY_FAULTS_SEED", "1"))


def effort(short: int, long: int) -> int:
    return long if LONG else short
