"""Looks at and changes the `_delta_log` of the table in a folder."""

import json
import os
import time

DAY_S = 86_400


def log_file(place, version, suffix="json"):
    return place / "_delta_log" / f"{version:020}.{suffix}"


def versions(place, suffix="json"):
    """The versions that have a file of this kind."""
    return sorted(int(path.name[:20]) for path in (place / "_delta_log").glob(f"{'[0-9]' * 20}.{suffix}"))


def actions(place, version, kind):
    lines = map(json.loads, log_file(place, version).read_text().splitlines())
    return [line[kind] for line in lines if kind in line]


def drop_commits_before(place, version):
    for earlier in range(version):
        log_file(place, earlier).unlink(missing_ok=True)


def age(place, days):
    """Makes every file of the log that many days old."""
    then = time.time() - days * DAY_S
    for path in (place / "_delta_log").rglob("*"):
        os.utime(path, (then, then))


def inserts(table, ids):
    """A script that commits each id by itself."""
    return "".join(f"INSERT INTO {table} VALUES ({i});" for i in ids)
