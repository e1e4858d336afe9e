#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "commands/load/byte_input.h"
#include "commands/load/legacy_dates.h"
#include "commands/load/reader.h"
#include "engine/row_writer.h"

namespace lochan::commands::load {
namespace {

constexpr std::string_view kArguments = ", hive_partitioning = false)";

struct ParquetFile {
  SourceFile source;
  std::vector<Field> columns = {};
};

std::string Scan(const SourceFile& file) {
  return fmt::format("read_parquet({}{}", PathLiteral(file.path), kArguments);
}

// Parquet is read from its end, so one that was compressed as a whole must first be expanded.
void Expand(SourceFile& file, const Cancellation& cancellation) {
  ByteInput input(file.path, file.name, cancellation);
  if (input.Compression() == "uncompressed") return;
  file.copy = CopyOf(input);
  file.path = file.copy->Finish();
}

// A cast between structs drops the fields that its target lacks.
void CheckFields(const Type& from, const Type& to, const std::string& column) {
  if (from.kind != to.kind) return;
  for (std::size_t i = 0; i < from.children.size(); ++i) {
    const Field& child = from.children[i];
    const auto same_name = [&](const Field& other) { return EqualsIgnoreCase(other.name, child.name); };
    const auto target = from.kind == TypeKind::kStruct ? std::ranges::find_if(to.children, same_name)
                                                       : to.children.begin() + i;
    if (target == to.children.end()) throw UnknownColumn(column + "." + child.name);
    CheckFields(child.type, target->type, column + "." + child.name);
  }
}

// When `value` survives its cast to `to`. Empty if the cast cannot round or cut it, or if that is its
// purpose.
std::string SurvivalTest(const std::string& value, const Type& from, const Type& to) {
  const bool long_integer =
      from.kind == TypeKind::kLong || (from.kind == TypeKind::kDecimal && from.scale == 0);
  if (from == to || to.kind == TypeKind::kString || to.kind == TypeKind::kFloat) return {};
  if (to.kind == TypeKind::kDouble && !long_integer) return {};
  if (from.kind == TypeKind::kList && to.kind == TypeKind::kList) {
    const std::string test = SurvivalTest("item", from.children.front().type, to.children.front().type);
    return test.empty() ? test
                        : fmt::format("len(list_filter({}, lambda item: NOT ({}))) = 0 OR {} IS NULL", value,
                                      test, value);
  }
  if (from.kind == TypeKind::kStruct && to.kind == TypeKind::kStruct) {
    std::vector<std::string> tests;
    for (const Field& field : from.children) {
      const std::string test =
          SurvivalTest(fmt::format("struct_extract({}, {})", value, sql::QuoteString(field.name)), field.type,
                       FindByKey(to.children, field.name)->type);
      if (!test.empty()) tests.push_back("(" + test + ")");
    }
    return fmt::format("{}", fmt::join(tests, " AND "));
  }
  std::string common = engine::EngineTypeName(from);
  if (from.kind == TypeKind::kString) {
    // Text has many spellings for one value, so it is compared as the widest type of its kind.
    if (to.kind > TypeKind::kDate || to.kind == TypeKind::kBoolean) return {};
    common = to.kind == TypeKind::kDate ? "TIMESTAMP" : "DOUBLE";
  }
  return fmt::format(
      "{0} IS NULL OR coalesce(TRY_CAST(TRY_CAST({0} AS {1}) AS {2}) = TRY_CAST({0} AS {2}), false)", value,
      engine::EngineTypeName(to), common);
}

// Pandas writes every timestamp in nanoseconds, which Spark cannot read. A value that has any does not fit.
Type InMicroseconds(Type type) {
  if (type.kind == TypeKind::kTimestampNs) type.kind = TypeKind::kTimestamp;
  for (Field& child : type.children) child.type = InMicroseconds(std::move(child.type));
  return type;
}

class ParquetReader final : public Reader {
 public:
  ParquetReader(Context& context, std::vector<SourceFile> files) : engine_(context.engine) {
    for (SourceFile& source : files) {
      ParquetFile& file = files_.emplace_back(std::move(source));
      Expand(file.source, context.cancellation);
      try {
        file.columns = engine_.DescribeAsFields("FROM " + Scan(file.source));
        RefuseLegacyDates(context, file.source.path, Scan(file.source), file.columns);
      } catch (const Error& error) {
        throw error.At(file.source.name);
      }
    }
  }

  void Survey(Care /*care*/, Shape& row) override {
    for (const ParquetFile& file : files_) {
      for (const Field& field : file.columns) {
        Shape* column = row.FieldNamed(field.name);
        if (column != nullptr)
          column->given_type =
              InMicroseconds(CommonType(column->given_type.value_or(field.type), field.type));
      }
    }
  }

  bool Lacks(std::size_t file, std::string_view column) const override {
    return FindByKey(files_[file].columns, column) == nullptr;
  }

  std::vector<Rows> Read(Care care, const Destination& destination) override {
    RowsBuilder rows;
    for (const ParquetFile& file : files_) {
      std::vector<std::string> columns;
      std::vector<std::string> values;
      for (const Field& field : file.columns) {
        const Field* column = FindByKey(destination.columns, field.name);
        try {
          if (column == nullptr) throw UnknownColumn(field.name);
          CheckFields(field.type, column->type, field.name);
          values.push_back(Value(care, file.source, field, *column));
        } catch (const Error& error) {
          throw error.At(file.source.name);
        }
        columns.push_back(column->name);
      }
      rows.Add(file.source, fmt::format("SELECT {} FROM read_parquet(", fmt::join(values, ", ")),
               std::string(kArguments), std::move(columns));
    }
    return rows.Finish();
  }

 private:
  Type CommonType(const Type& a, const Type& b) const {
    if (a == b) return a;
    const std::string query = fmt::format("SELECT NULL::{} AS c UNION ALL BY NAME SELECT NULL::{} AS c",
                                          engine::EngineTypeName(a), engine::EngineTypeName(b));
    return engine_.DescribeAsFields(query).front().type;
  }

  // An expression that fails on a value that does not fit. With the most care, that value is looked for now.
  std::string Value(Care care, const SourceFile& file, const Field& field, const Field& column) const {
    std::string value = sql::QuoteName(field.name);
    std::string test = SurvivalTest(value, field.type, column.type);
    if (care == Care::kRewrite && (!test.empty() || column.required)) {
      const auto bad =
          engine_.Fetch(fmt::format("SELECT {0}::VARCHAR, __lochan_row FROM (SELECT {0}, row_number() OVER "
                                    "() AS __lochan_row FROM {1}) "
                                    "WHERE NOT ({2}) OR ({3} AND {0} IS NULL) LIMIT 1",
                                    value, Scan(file), test.empty() ? "true" : test, column.required));
      if (!bad.empty()) {
        const engine::TextRow& row = bad.front();
        throw(row[0] ? DoesNotFit(*row[0], column.name, column.type) : MissingValue(column.name))
            .At(file.name + ", row " + *row[1]);
      }
    }
    return test.empty() ? value
                        : fmt::format("CASE WHEN {} THEN {} ELSE error('inexact value') END", test, value);
  }

  engine::Connection& engine_;
  std::vector<ParquetFile> files_;
};

}  // namespace

std::unique_ptr<Reader> MakeParquetReader(Context& context, std::vector<SourceFile> files) {
  return std::make_unique<ParquetReader>(context, std::move(files));
}

}  // namespace lochan::commands::load
