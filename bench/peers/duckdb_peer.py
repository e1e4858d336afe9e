"""DuckDB with the manners of `lochan sql --format jsonl`: a script in, an object a row out.

The arguments name the extensions to load, each from its Python package.

Decimals and dates are printed as strings, so any JSON number with a point is a floating-point value. Rows are
printed after the last statement, so that Python's slow JSON is not counted in DuckDB's times.
"""

import json
import sys
from pathlib import Path

import duckdb


def main() -> None:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    for name in sys.argv[1:]:
        [file] = Path(duckdb.__file__).parents[1].glob(f"duckdb_extension_{name}/**/{name}.duckdb_extension")
        connection.load_extension(str(file))
    answers = []
    for statement in connection.extract_statements(sys.stdin.read()):
        result = connection.execute(statement)
        if statement.type.name == "SELECT":
            answers.append(([column[0] for column in result.description], result.fetchall()))
    for names, rows in answers:
        for row in rows:
            print(json.dumps(dict(zip(names, row, strict=True)), default=str))


if __name__ == "__main__":
    main()
