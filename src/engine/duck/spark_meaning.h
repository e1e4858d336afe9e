// The functions that sql::TranslateSparkQuery writes where Spark's meaning depends on a value's type.
//
//   spark_operand(value, 'kinds', 'operation')  The value, if it is of one of the kinds; else binding fails.
//   spark_quotient(a, b)                        Fails for a zero, and for what Spark would divide as
//   decimals. spark_mean(sum, count)                      Of decimals, exact to four more places.
//
// The kinds are i integer, d decimal, f double, w float (which becomes a double), s string, b boolean, B
// boolean (which becomes an integer), D date, t timestamp, I interval, x bytes and L array.
#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace lochan::engine {

void RegisterSparkMeaning(duckdb::DatabaseInstance& database);

}  // namespace lochan::engine
