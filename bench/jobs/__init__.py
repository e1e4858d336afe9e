"""The jobs of compare.py. Each gives an entry for every engine and format, and does its set-up in untimed steps."""

from . import merging, planning, querying, upkeep, writing

JOBS = [
    writing.LOAD,
    querying.QUERIES,
    querying.DELETES,
    planning.PLANNING,
    merging.COPY_ON_WRITE,
    merging.MERGE_ON_READ,
    writing.COMMITS,
    upkeep.COMPACTION,
    upkeep.Z_ORDER,
    querying.START,
    querying.REMOTE,
]
