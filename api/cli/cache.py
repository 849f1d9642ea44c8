"""Show the place and the size of the disk cache, or empty it."""

import argparse

from hloom.cache import keys, store
from hloom.dialect.errors import Error
from hloom.explain import text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clear", action="store_true", help="remove every entry")


def execute(given: argparse.Namespace) -> int:
    place = store.place()
    try:
        if given.clear:
            store.clear()
        sizes = store.sizes()
    except OSError as error:
        raise Error(f"cannot use the cache in {place}: {error.strerror}") from None
    print(place)
    entries = "1 entry" if len(sizes) == 1 else f"{len(sizes):,} entries"
    print(f"{entries}, {text.size(sum(sizes))} of at most {text.size(store.MAX_BYTES)}")
    if not keys.is_enabled():
        print("HLOOM_CACHE=0, so it is neither read nor written")
    return 0
