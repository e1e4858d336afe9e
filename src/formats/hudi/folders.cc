#include "formats/hudi/folders.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace lochan::hudi {
namespace {

constexpr std::string_view kNullText = "__HIVE_DEFAULT_PARTITION__";
constexpr std::string_view kOldNullText = "default";
constexpr std::size_t kMaxNameBytes = 255;

std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_special =
        byte < ' ' || std::string_view("\"#%'*/:=?\\\x7F{[]^").find(letter) != std::string_view::npos;
    escaped += is_special ? fmt::format("%{:02X}", byte) : std::string(1, letter);
  }
  return escaped;
}

bool IsSafe(const std::string& step) {
  return !step.empty() && step.size() <= kMaxNameBytes && !step.starts_with('.') && step != kOwnFolder &&
         step != "_delta_log" && step.find('\0') == std::string::npos;
}

}  // namespace

Folders::Folders(const Config& config, const TableDefinition& definition)
    : is_hive_style_(config.IsOn(kHiveStyleKey)), escapes_(config.IsOn(kEscapesKey)) {
  for (const PartitionField& field : definition.partitioning)
    columns_.push_back(*definition.schema.FindField(field.source));
}

std::string Folders::PathOf(const PartitionValues& values) const {
  std::string path;
  for (std::size_t i = 0; i < columns_.size(); ++i)
    path += (i == 0 ? "" : "/") + Spell(values.at(i), columns_[i]);
  return path;
}

std::string Folders::Spell(const Value& value, const Field& column) const {
  const std::string text = IsNull(value) ? "" : ToText(value, column.type);
  std::string path = is_hive_style_ ? column.name + "=" : "";
  path += text.empty() ? std::string(kNullText) : (escapes_ ? Escaped(text) : text);
  const std::vector<std::string> steps = SplitAt(path, '/');
  if (std::ranges::all_of(steps, IsSafe) && (steps.size() == 1 || columns_.size() == 1)) return path;
  throw Error(
      ErrorCode::kBadValue,
      {.what = fmt::format("the value '{:.80}' of {} cannot name a folder of this Hudi table", text,
                           DisplayName(column.name)),
       .next = fmt::format("a name has at most {} bytes, and only {} makes a slash or a first dot safe",
                           kMaxNameBytes, kEscapesKey)});
}

std::optional<Folders::Reading> Folders::Read(const std::string& path) const {
  if (columns_.empty()) return Reading();
  const std::vector<std::string> steps = columns_.size() == 1 ? std::vector{path} : SplitAt(path, '/');
  if (steps.size() != columns_.size()) return std::nullopt;
  Reading reading;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Field& column = columns_[i];
    const std::string start = is_hive_style_ ? column.name + "=" : "";
    if (!steps[i].starts_with(start)) return std::nullopt;
    const std::string text = steps[i].substr(start.size());
    std::optional<Value> value = FromText(escapes_ ? PercentDecode(text) : text, column.type);
    if (text == kNullText || (!value && text == kOldNullText)) value = Value();
    if (!value) return std::nullopt;
    if (IsNull(*value) && column.type.kind == TypeKind::kString) reading.doubted.push_back(i);
    reading.values.push_back(*std::move(value));
  }
  return reading;
}

}  // namespace lochan::hudi
