// The engine's JSON reader drops keys that it was not told of and takes every fraction through a DOUBLE, and
// no query can tell that it did. So a survey of JSON always reads every row.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "commands/load/json_records.h"
#include "commands/load/reader.h"
#include "engine/row_writer.h"
#include "table/defaults.h"

namespace lochan::commands::load {
namespace {

namespace json = simdjson::ondemand;

// The engine's default.
constexpr std::size_t kMaxObjectBytes = 16 << 20;
// A DOUBLE keeps this many decimal digits.
constexpr int kExactDigits = 15;

// Of an object or an array, its opening bracket.
std::string_view Token(json::value& value) {
  const std::string_view token = value.raw_json_token();
  return token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
}

// Visits a file's rows, and gives the errors of the visit their line.
class JsonRows {
 public:
  JsonRows(const SourceFile& file, const Options& options, const Cancellation& cancellation)
      : file_(file), records_(file, options, cancellation) {}

  void ForEach(const std::function<void(json::object)>& visit) {
    json::parser parser;
    while (records_.Next(text_)) {
      text_.reserve(text_.size() + simdjson::SIMDJSON_PADDING);
      place_ = text_.data();
      try {
        json::document document = parser.iterate(text_.data(), text_.size(), text_.capacity());
        visit(document.get_object());
      } catch (const simdjson::simdjson_error&) {
        throw Error(ErrorCode::kBadValue,
                    {.what = "bad JSON in or after " + Quoted(place_), .where = file_.At(Line())});
      } catch (const Error& error) {
        throw error.At(file_.At(Line()));
      }
    }
  }

  // The value's token. Errors are placed there from now on.
  std::string_view Reach(json::value& value) {
    const std::string_view token = Token(value);
    place_ = token.data();
    return token;
  }

  const JsonRecords& Records() const { return records_; }

 private:
  std::int64_t Line() const { return records_.Line() + std::count(text_.data(), place_, '\n'); }

  const SourceFile& file_;
  JsonRecords records_;
  std::string text_;
  const char* place_ = nullptr;
};

struct JsonFile {
  SourceFile source;
  Shape row = {};
  std::string engine_arguments = {};
};

class Surveyor {
 public:
  Surveyor(JsonFile& file, const Options& options, const Cancellation& cancellation)
      : file_(file), options_(options), rows_(file.source, options, cancellation) {}

  void Run() {
    rows_.ForEach([&](json::object row) { AddObject(row, file_.row); });
    file_.engine_arguments = rows_.Records().EngineArguments();
  }

 private:
  void AddObject(json::object object, Shape& shape) {
    ++shape.objects;
    std::size_t next = 0;  // Keys mostly come in the same order, which spares a look-up.
    for (json::field member : object) {
      const std::string_view key = member.unescaped_key();
      Shape* field = next < shape.fields.size() && shape.fields[next].name == key ? &shape.fields[next]
                                                                                  : shape.FieldNamed(key);
      if (field == nullptr) {
        Shape unkept;
        Add(member.value(), unkept);
        continue;
      }
      next = field - shape.fields.data() + 1;
      field->irregular |= field->name != key;
      if (std::exchange(field->last_seen_in, shape.objects) == shape.objects) {
        throw Error(ErrorCode::kBadValue,
                    {.what = fmt::format("an object has the key {} twice, in any letter case", Quoted(key))});
      }
      Add(member.value(), *field);
    }
  }

  void Add(json::value value, Shape& shape) {
    const std::string_view token = rows_.Reach(value);
    const std::int64_t line = rows_.Records().Line();
    if (token == "{") return AddObject(value.get_object(), shape);
    if (token == "[") {
      shape.arrays = true;
      shape.element.resize(1);
      for (json::value element : value.get_array()) Add(element, shape.element.front());
    } else if (token.starts_with('"')) {
      shape.strings = true;
      shape.scalars.AddString(value.get_string(), options_.spelling, file_.source, line);
    } else if (token != "null") {
      shape.literals = true;
      if (!shape.scalars.AddLiteral(token)) {
        throw Error(ErrorCode::kBadValue, {.what = "bad JSON: " + Quoted(token) + " is not a value"});
      }
    }
  }

  JsonFile& file_;
  const Options& options_;
  JsonRows rows_;
};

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

// The engine takes the bytes of a JSON string for a binary value.
std::string DefaultText(const Value& value, const Type& type) {
  if (type.kind != TypeKind::kBinary && type.kind != TypeKind::kFixed) return ToText(value, type);
  if (simdjson::validate_utf8(std::get<std::string>(value))) return std::get<std::string>(value);
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("a load of JSON cannot store the default X'{}', which is not text",
                                   ToText(value, type)),
               .next = "give that column a value, or null, in each object"});
}

// Writes rows as JSON Lines with the table's names, and each value as a string that casts to its type.
class Rewriter {
 public:
  Rewriter(const JsonFile& file, const Destination& destination, const Options& options,
           const Cancellation& cancellation)
      : file_(file),
        destination_(destination),
        options_(options),
        rows_(file.source, options, cancellation) {}

  // Returns the length of the longest line.
  std::size_t WriteTo(ScratchFile& out) {
    std::size_t longest = 0;
    rows_.ForEach([&](json::object row) {
      line_.clear();
      WriteStruct(row, destination_.columns, file_.row, "");
      out.Append(line_ += '\n');
      longest = std::max(longest, line_.size());
    });
    return longest;
  }

 private:
  // Ends a list whose items were each followed by a comma.
  void Close(char bracket) {
    if (line_.back() == ',') line_.pop_back();
    line_ += bracket;
  }

  void WriteStruct(json::object object, const std::vector<Field>& fields, const Shape& shape,
                   const std::string& prefix) {
    std::vector<std::optional<bool>> filled(fields.size());  // Nullopt for an absent key.
    line_ += '{';
    for (json::field member : object) {
      const std::string_view key = member.unescaped_key();
      rows_.Reach(member.value());
      const Field* field = FindByKey(fields, key);
      if (field == nullptr) throw UnknownColumn(prefix + std::string(key));
      if (prefix.empty()) origin_ = destination_.origins.at(field->name);
      AppendJsonString(field->name, line_);
      line_ += ':';
      filled[field - fields.data()] =
          Write(member.value(), field->type, shape.Seen(key), prefix + field->name);
      line_ += ',';
    }
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const Field& field = fields[i];
      if (!filled[i] && field.write_default) {
        WriteMember({field.name}, {}, DefaultOf(field, DefaultKind::kWrite), field.type);
      } else if (field.required && filled[i] != true) {
        throw MissingValue(prefix + field.name);
      }
    }
    Close('}');
  }

  void WriteMember(const Cell& key, const Type& key_type, const Cell& value, const Type& type) {
    WriteDefault(key, key_type);
    line_ += ':';
    WriteDefault(value, type);
    line_ += ',';
  }

  void WriteDefault(const Cell& cell, const Type& type) {
    if (!cell.items) {
      if (!IsNull(cell.value)) return AppendJsonString(DefaultText(cell.value, type), line_);
      line_ += "null";
      return;
    }
    const std::vector<Field>& parts = type.children;
    line_ += type.kind == TypeKind::kList ? '[' : '{';
    for (std::size_t i = 0; i < cell.items->size(); ++i) {
      const Cell& item = (*cell.items)[i];
      if (type.kind == TypeKind::kStruct) {
        WriteMember({parts[i].name}, {}, item, parts[i].type);
      } else if (type.kind == TypeKind::kMap) {
        WriteMember(item.items.value()[0], parts[0].type, item.items.value()[1], parts[1].type);
      } else {
        WriteDefault(item, parts[0].type);
        line_ += ',';
      }
    }
    Close(type.kind == TypeKind::kList ? ']' : '}');
  }

  void WriteMap(json::object object, const Type& type, const Shape& shape, const std::string& column) {
    line_ += '{';
    for (json::field member : object) {
      const std::string_view key = member.unescaped_key();
      WriteScalar(key, type.children.front().type, kDecimalPoint | kDateReadings, column);
      line_ += ':';
      Write(member.value(), type.children.back().type, shape.Seen(key), column);
      line_ += ',';
    }
    Close('}');
  }

  void WriteList(json::array array, const Type& type, const Shape& shape, const std::string& column) {
    line_ += '[';
    for (json::value element : array) {
      Write(element, type.children.front().type, shape.element.empty() ? shape : shape.element.front(),
            column);
      line_ += ',';
    }
    Close(']');
  }

  void WriteScalar(std::string_view text, const Type& type, Readings readings, const std::string& column) {
    AppendJsonString(Convert(text, {column, type, origin_, readings, options_.spelling}), line_);
  }

  // Returns whether it is other than NULL.
  bool Write(json::value value, const Type& type, const Shape& shape, const std::string& column) {
    const std::string_view token = rows_.Reach(value);
    if (type.kind == TypeKind::kVariant && token != "null") {
      AppendJsonString(value.raw_json().value(), line_);
      return true;
    }
    const bool quoted = token.starts_with('"');
    const std::string_view text = quoted ? value.get_string().value() : token;
    if (token == "null" || (type.kind != TypeKind::kString && Trim(text).empty())) {
      line_ += "null";
      return false;
    }
    if (token == "{" && type.kind == TypeKind::kStruct) {
      WriteStruct(value.get_object(), type.children, shape, column + ".");
    } else if (token == "{" && type.kind == TypeKind::kMap) {
      WriteMap(value.get_object(), type, shape, column);
    } else if (token == "[" && type.kind == TypeKind::kList) {
      WriteList(value.get_array(), type, shape, column);
    } else if (token == "{" || token == "[") {
      const std::string minified = Minified(value.raw_json());
      if (type.kind != TypeKind::kString) throw DoesNotFit(minified, column, type);
      AppendJsonString(minified, line_);
    } else if (type.IsNested()) {
      throw DoesNotFit(text, column, type);
    } else {
      const bool comma = quoted && (options_.spelling.readings & kDecimalPoint) == 0;
      WriteScalar(text, type,
                  (comma ? kDecimalComma : kDecimalPoint) | (shape.scalars.OpenReadings() & kDateReadings),
                  column);
    }
    return true;
  }

  static std::string Minified(std::string_view text) {
    std::string minified(text.size() + simdjson::SIMDJSON_PADDING, '\0');
    std::size_t size = 0;
    if (const auto error = simdjson::minify(text.data(), text.size(), minified.data(), size)) {
      throw simdjson::simdjson_error(error);
    }
    minified.resize(size);
    return minified;
  }

  const JsonFile& file_;
  const Destination& destination_;
  const Options& options_;
  JsonRows rows_;
  Origin origin_ = Origin::kUser;  // Of the column that is being written.
  std::string line_;
};

// A variant is rewritten as a string that holds its JSON, which keeps its numbers exact.
Type AsRead(Type type) {
  if (type.kind == TypeKind::kVariant || type.IsSpatial() || type.HasNanoseconds())
    return {TypeKind::kString};
  for (Field& child : type.children) child.type = AsRead(std::move(child.type));
  return type;
}

// Marks such strings as JSON, so that storing them parses them.
std::string ValueOf(const Field& column) {
  std::string name = sql::QuoteName(column.name);
  if (AsRead(column.type) == column.type) return name;
  return fmt::format("cast_to_type({0}, lochan_portable(NULL::{1})) AS {0}", name,
                     engine::EngineTypeName(column.type));
}

class JsonReader final : public Reader {
 public:
  JsonReader(const Cancellation& cancellation, std::vector<SourceFile> files, const Options& options)
      : cancellation_(cancellation), options_(options) {
    for (SourceFile& file : files) files_.push_back({.source = std::move(file)});
    ParallelFor(files_.size(), [&](std::size_t i) { Surveyor(files_[i], options, cancellation_).Run(); });
  }

  void Survey(Care /*care*/, Shape& row) override {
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
                      sql::QuoteString(engine::EngineTypeName(AsRead(column.type))));
      values.push_back(ValueOf(column));
    }
    const std::string select = fmt::format("SELECT {} FROM read_json(", fmt::join(values, ", "));
    const std::string arguments =
        fmt::format(", records = true, hive_partitioning = false, columns = {{{}}}", fmt::join(types, ", "));

    RowsBuilder tidy;
    std::shared_ptr<ScratchFile> rewritten;
    std::size_t longest = kMaxObjectBytes;
    for (const JsonFile& file : files_) {
      if (file.row.objects == 0) continue;
      if (care != Care::kRewrite && !file.engine_arguments.empty() &&
          AreTidy(file.row, destination.columns)) {
        tidy.Add(file.source, select, arguments + file.engine_arguments + ")", columns);
        continue;
      }
      if (!rewritten) rewritten = std::make_shared<ScratchFile>();
      longest = std::max(longest, Rewriter(file, destination, options_, cancellation_).WriteTo(*rewritten));
    }
    std::vector<Rows> rows = tidy.Finish();
    if (rewritten) {
      rows.push_back({.query = fmt::format("{}{}{}, format = 'newline_delimited', maximum_object_size = {})",
                                           select, PathLiteral(rewritten->Finish()), arguments, longest),
                      .columns = columns,
                      .source = files_.size() == 1 ? files_.front().source.name : "one of the JSON files",
                      .rewritten = rewritten});
    }
    return rows;
  }

  std::vector<std::string> Warnings() const override {
    std::vector<std::string> warnings;
    for (const JsonFile& file : files_) {
      if (file.row.objects == 0) warnings.push_back(file.source.name + " is empty");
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
                                       const Options& options) {
  return std::make_unique<JsonReader>(cancellation, std::move(files), options);
}

}  // namespace lochan::commands::load
