// The engine's JSON reader drops keys that it was not told of and takes every fraction through a DOUBLE, and
// no query can tell that it did. So every row is looked at first: quickly, if it fits the columns that
// there are, or else by a survey.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "commands/load/column_names.h"
#include "commands/load/json_rewriter.h"
#include "commands/load/reader.h"
#include "engine/row_writer.h"

namespace lochan::commands::load {
namespace {

// The engine's default.
constexpr std::size_t kMaxObjectBytes = 16 << 20;

bool IsTidy(const Shape& shape, const Type& type);

bool AreTidy(const Shape& shape, const std::vector<Field>& fields) {
  // The engine does not tell a key that is absent from one that is null.
  if (std::ranges::any_of(fields, [](const Field& field) { return field.write_default.has_value(); }))
    return false;
  return !shape.too_wide && std::ranges::all_of(shape.fields, [&](const Shape& member) {
    const auto field = std::ranges::find(fields, member.name, &Field::name);
    return field != fields.end() && !member.irregular && IsTidy(member, field->type);
  });
}

// Whether the engine's reader gets all of `shape` into `type` unchanged.
bool IsTidy(const Shape& shape, const Type& type) {
  if (type.kind == TypeKind::kVariant) return false;
  const bool scalars = shape.strings || shape.literals;
  if (type.kind == TypeKind::kStruct) return !scalars && !shape.arrays && AreTidy(shape, type.children);
  if (shape.objects > 0) return false;
  if (type.kind == TypeKind::kList) {
    return !scalars && (!shape.arrays || IsTidy(shape.element.front(), type.children.front().type));
  }
  if (shape.arrays || (type.kind == TypeKind::kString && shape.literals)) return false;
  if (type.kind == TypeKind::kDecimal && shape.scalars.WholeDigits() + type.scale > kExactDigits)
    return false;
  return shape.scalars.CastsTo(type, kDecimalPoint);
}

// A variant is rewritten as a string that holds its JSON, which keeps its numbers exact. The engine's reader
// takes a time with no zone for UTC, so in other zones an instant is left to a cast, which is slower.
Type AsRead(Type type, bool is_in_utc) {
  if (type.kind == TypeKind::kTimestampTz && !is_in_utc) return {TypeKind::kString};
  if (type.kind == TypeKind::kVariant || type.IsSpatial() || type.HasNanoseconds())
    return {TypeKind::kString};
  for (Field& child : type.children) child.type = AsRead(std::move(child.type), is_in_utc);
  return type;
}

// Casts such strings. Those of variants are marked as JSON, so that storing them parses them.
std::string ValueOf(const Field& column, bool is_in_utc) {
  std::string name = sql::QuoteName(column.name);
  if (AsRead(column.type, is_in_utc) == column.type) return name;
  return fmt::format("cast_to_type({0}, lochan_portable(NULL::{1})) AS {0}", name,
                     engine::EngineTypeName(column.type));
}

class JsonReader final : public Reader {
 public:
  JsonReader(const Cancellation& cancellation, std::vector<SourceFile> files, const Options& options,
             const std::vector<Field>& existing)
      : cancellation_(cancellation), options_(options) {
    for (SourceFile& file : files) files_.push_back({.source = std::move(file)});
    ParallelFor(files_.size(), [&](std::size_t i) {
      JsonFile& file = files_[i];
      // Only a survey can tell which columns it lacks.
      if (file.source.folder_keys.empty())
        file.engine_arguments = PlainlyFits(file.source, existing, options, cancellation);
      file.only_fitted = !file.engine_arguments.empty();
      if (!file.only_fitted) SurveyJson(file, options, cancellation);
    });
  }

  void Survey(Care care, Shape& row) override {
    ParallelFor(care == Care::kSample ? 0 : files_.size(), [&](std::size_t i) {
      if (std::exchange(files_[i].only_fitted, false)) SurveyJson(files_[i], options_, cancellation_);
    });
    for (const JsonFile& file : files_) row.Merge(file.row);
  }

  bool Lacks(std::size_t file, std::string_view column) const override {
    const Shape& row = files_[file].row;
    return row.objects > 0 && !row.field_by_key.contains(ColumnKey(column));
  }

  std::vector<Rows> Read(Care care, const Destination& destination) override {
    std::vector<std::string> columns;
    std::vector<std::string> types;
    std::vector<std::string> values;
    for (const Field& column : destination.columns) {
      columns.push_back(column.name);
      types.push_back(sql::QuoteName(column.name) + ": " +
                      sql::QuoteString(engine::EngineTypeName(AsRead(column.type, destination.is_in_utc))));
      values.push_back(ValueOf(column, destination.is_in_utc));
    }
    const auto select = [&](const char* source) {
      return fmt::format("SELECT {}{} FROM read_json(", fmt::join(values, ", "),
                         destination.numbers_files ? std::string(", ") + source : "");
    };
    const auto arguments = [&] {
      return fmt::format(", records = true, hive_partitioning = false, columns = {{{}}}",
                         fmt::join(types, ", "));
    };

    RowsBuilder tidy(destination);
    const std::string before = select(kFileIndex);
    const std::string after = arguments();
    const bool hides_index =
        destination.numbers_files && FindByKey(destination.columns, kFileIndex) != nullptr;
    std::shared_ptr<ScratchFile> rewritten;
    std::size_t longest = kMaxObjectBytes;
    for (const JsonFile& file : files_) {
      if (file.IsEmpty()) continue;
      if (care != Care::kRewrite && !file.engine_arguments.empty() && !hides_index &&
          EngineCanName(file.source) && AreTidy(file.row, destination.columns)) {
        tidy.Add(file.source, before, after + file.engine_arguments + ")", columns);
        continue;
      }
      if (!rewritten) rewritten = std::make_shared<ScratchFile>();
      longest = std::max(longest, RewriteJson(file, destination, options_, cancellation_, *rewritten));
    }
    std::vector<Rows> rows = tidy.Finish();
    if (rewritten) {
      if (destination.numbers_files) types.push_back(fmt::format("{}: 'BIGINT'", kFileNumber));
      rows.push_back(
          {.query = fmt::format("{}{}{}, format = 'newline_delimited', maximum_object_size = {})",
                                select(kFileNumber), PathLiteral(rewritten->Finish()), arguments(), longest),
           .columns = columns,
           .source = files_.size() == 1 ? files_.front().source.name : "one of the JSON files",
           .rewritten = rewritten});
    }
    return rows;
  }

  std::vector<std::string> Warnings() const override {
    std::vector<std::string> warnings;
    for (const JsonFile& file : files_) {
      if (file.IsEmpty()) warnings.push_back(file.source.name + " is empty");
    }
    return warnings;
  }

 private:
  const Cancellation& cancellation_;
  const Options& options_;
  std::vector<JsonFile> files_;
};

}  // namespace

std::unique_ptr<Reader> MakeJsonReader(const Cancellation& cancellation, std::vector<SourceFile> files,
                                       const Options& options, const std::vector<Field>& existing) {
  return std::make_unique<JsonReader>(cancellation, std::move(files), options, existing);
}

}  // namespace lochan::commands::load
