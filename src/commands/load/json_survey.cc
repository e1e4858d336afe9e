#include "commands/load/json_survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "commands/load/json_rows.h"
#include "commands/load/scratch_rows.h"

namespace lochan::commands::load {
namespace {

class Surveyor {
 public:
  Surveyor(JsonRows& rows, const Options& options) : rows_(rows), options_(options) {}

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

 private:
  void Add(json::value value, Shape& shape) {
    const std::string_view token = rows_.Reach(value);
    if (token == "{" || token == "[") {
      if (value.current_depth() > kMaxTypeDepth / 2 + 1) {
        throw Error(ErrorCode::kBadValue,
                    {.what = fmt::format("a JSON object may have at most {} levels", kMaxTypeDepth / 2)});
      }
      if (token == "{") return AddObject(value.get_object(), shape);
      shape.arrays = true;
      shape.element.resize(1);
      for (json::value element : value.get_array()) Add(element, shape.element.front());
    } else if (token.starts_with('"')) {
      shape.strings = true;
      shape.scalars.AddString(value.get_string(), options_.spelling, rows_.Source(), rows_.Records().Line());
    } else if (token != "null") {
      shape.literals = true;
      if (!shape.scalars.AddLiteral(token)) {
        throw Error(ErrorCode::kBadValue, {.what = "bad JSON: " + Quoted(token) + " is not a value"});
      }
    }
  }

  JsonRows& rows_;
  const Options& options_;
};

// Passes over the rows that are known to be bad, and marks others.
void SurveyOnce(JsonFile& file, const Options& options, const Cancellation& cancellation) {
  file.row = {};
  JsonRows rows(file, options, cancellation);
  Surveyor surveyor(rows, options);
  const std::function add = [&](json::object row) { surveyor.AddObject(row, file.row); };
  while (rows.Next()) {
    try {
      if (!file.IsBad(rows.Index())) rows.Visit(add);
    } catch (const Error& error) {
      if (!IsForQuarantine(error, options)) throw;
      file.bad.resize(std::max(file.bad.size(), rows.Index() + 1));
      file.bad[rows.Index()] = true;
    }
  }
  file.engine_arguments = file.bad.empty() && !file.is_by_lines ? rows.Records().EngineArguments() : "";
}

// Whether it starts as a document that is spread over lines, none of which is a row.
bool IsSpread(const SourceFile& file, const Options& options, const Cancellation& cancellation) {
  JsonRecords records(file, options, cancellation);
  std::string line;
  std::string next;
  records.NextLine(line);
  records.NextLine(next);
  const std::string_view first = Trim(line);
  if (first.starts_with('{')) return first == "{" || (!first.ends_with('}') && next.starts_with('"'));
  return first == "[" ||
         (first.starts_with('[') && Trim(first.substr(1)).starts_with('{') && !first.ends_with(']'));
}

}  // namespace

bool JsonRows::Next() {
  ++count_;
  return file_.is_by_lines ? records_.NextLine(text_) : records_.Next(text_);
}

void JsonRows::Visit(const std::function<void(json::object)>& visit) {
  text_.reserve(text_.size() + simdjson::SIMDJSON_PADDING);
  place_ = text_.data();
  try {
    json::document document = parser_.iterate(text_.data(), text_.size(), text_.capacity());
    visit(document.get_object());
    if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
  } catch (const simdjson::simdjson_error&) {
    throw Error(ErrorCode::kBadValue, {.what = "bad JSON in or after " + Quoted(place_), .where = Place()});
  } catch (const Error& error) {
    throw error.At(Place());
  }
}

std::string_view JsonRows::Reach(json::value& value) {
  const std::string_view token = Token(value);
  place_ = token.data();
  return token;
}

std::string JsonRows::Place() const {
  return Source().At(records_.Line() + std::count(text_.data(), place_, '\n'));
}

void CheckRow(JsonRows& rows, json::object row, const Options& options) {
  Shape unkept;
  Surveyor(rows, options).AddObject(row, unkept);
}

void SurveyJson(JsonFile& file, const Options& options, const Cancellation& cancellation) {
  try {
    SurveyOnce(file, options, cancellation);
  } catch (const Error& error) {
    // Lines that are never closed add up to an object that is past the limits.
    const bool of_brackets = error.Code() == ErrorCode::kBadValue || error.Code() == ErrorCode::kLimit;
    if (!options.quarantine || !of_brackets || IsSpread(file.source, options, cancellation)) throw;
    file.is_by_lines = true;
    file.bad.clear();
    SurveyOnce(file, options, cancellation);
  }
  // The start of a bad row has left its keys and values in the shape.
  if (!file.bad.empty()) SurveyOnce(file, options, cancellation);
}

}  // namespace lochan::commands::load
