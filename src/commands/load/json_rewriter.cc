#include "commands/load/json_rewriter.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json_string.h"
#include "commands/load/column_names.h"
#include "commands/load/json_rows.h"
#include "table/defaults.h"

namespace lochan::commands::load {
namespace {

// The engine takes the bytes of a JSON string for a binary value.
std::string DefaultText(const Value& value, const Type& type) {
  if (type.kind != TypeKind::kBinary && type.kind != TypeKind::kFixed) return ToText(value, type);
  if (simdjson::validate_utf8(std::get<std::string>(value))) return std::get<std::string>(value);
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("a load of JSON cannot store the default X'{}', which is not text",
                                   ToText(value, type)),
               .next = "give that column a value, or null, in each object"});
}

class Rewriter {
 public:
  Rewriter(const JsonFile& file, const Destination& destination, const Options& options,
           const Cancellation& cancellation)
      : file_(file), destination_(destination), options_(options), rows_(file, options, cancellation) {}

  std::size_t WriteTo(ScratchFile& out) {
    std::size_t longest = 0;
    const auto write = [&](json::object row) {
      if (file_.IsBad(rows_.Index())) return CheckRow(rows_, row, options_);
      line_.clear();
      WriteStruct(row, destination_.columns, file_.row, "");
    };
    const auto keep = [&] {
      if (destination_.numbers_files) {
        line_.pop_back();
        line_ += fmt::format(R"({}"{}":{}}})", line_.size() > 1 ? "," : "", kFileNumber, file_.source.number);
      }
      out.Append(line_ += '\n');
      longest = std::max(longest, line_.size());
    };
    while (rows_.Next()) {
      try {
        rows_.Visit(write);
        keep();
      } catch (const Error& error) {
        if (!IsForQuarantine(error, options_)) throw;
        destination_.rejects->Add(error, rows_.Text());
      }
    }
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

}  // namespace

std::size_t RewriteJson(const JsonFile& file, const Destination& destination, const Options& options,
                        const Cancellation& cancellation, ScratchFile& out) {
  return Rewriter(file, destination, options, cancellation).WriteTo(out);
}

}  // namespace lochan::commands::load
