// read_lines(paths): a row for each line of text files, plain or compressed, with the file's name.
#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace lochan::engine {

void RegisterLineFunction(duckdb::DatabaseInstance& database);

}  // namespace lochan::engine
