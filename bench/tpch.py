"""The data and the queries of TPC-H."""

import subprocess
import sys
import tempfile
from pathlib import Path

from engines import HERE, Engine

# With their keys.
TABLES = {
    "region": "r_regionkey",
    "nation": "n_nationkey",
    "supplier": "s_suppkey",
    "customer": "c_custkey",
    "part": "p_partkey",
    "partsupp": "ps_partkey,ps_suppkey",
    "orders": "o_orderkey",
    "lineitem": "l_orderkey,l_linenumber",
}


def query_texts() -> list[str]:
    engine = Engine([sys.executable, HERE / "peers/duckdb_peer.py", "tpch"])
    [rows] = engine.launch(["SELECT query FROM tpch_queries() ORDER BY query_nr"]).answers
    return [str(text).strip().removesuffix(";") for [text] in rows]


def generate(scale: float, cache: Path) -> Path:
    """The folder of source files. It gets its name last, so an interrupted run leaves nothing that looks whole."""
    folder = cache / f"tpch-{scale:g}"
    if not folder.exists():
        generator = Path(sys.executable).with_name("tpchgen-cli")
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            output = Path(scratch, "data")
            subprocess.run([generator, "parquet", f"--scale-factor={scale:g}", f"--output-dir={output}"], check=True)
            output.rename(folder)
    return folder
