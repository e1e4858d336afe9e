// The events of a run add up: its end need not repeat what its start told. Their gist has the job's name, and
// for each dataset the facets that are of use here.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "governance/lineage/open_lineage.h"

namespace lochan::governance {
namespace {

using nlohmann::json;
using Stage = ForeignEvent::Stage;

constexpr int kMaxDepth = 100;
constexpr std::size_t kMaxDatasets = 1000;
constexpr std::size_t kMaxPairs = 10'000;
constexpr std::size_t kMaxRunIdBytes = 100;

Error Amiss(const std::string& what) {
  return {ErrorCode::kInvalid,
          {.what = "this is no OpenLineage event: " + what, .next = "send one event of release 2, as JSON"}};
}

const json& Member(const json& object, std::initializer_list<const char*> path) {
  static const json kAbsent;
  const json* member = &object;
  for (const char* key : path) member = member->contains(key) ? &member->at(key) : &kAbsent;
  return *member;
}

std::string RequireText(const json& object, const char* key, std::string_view of) {
  const json& member = Member(object, {key});
  if (!member.is_string()) throw Amiss(fmt::format("{} lacks its {}", of, key));
  const auto& text = member.get_ref<const std::string&>();
  if (text.find('\0') != std::string::npos) throw Amiss(fmt::format("the {} of {} holds a NUL", key, of));
  return text;
}

std::string AddressOf(const json& dataset) {
  const std::string space = RequireText(dataset, "namespace", "a dataset");
  const std::string name = RequireText(dataset, "name", "a dataset");
  const bool is_local = space == "file" || space == "file://" || space == "file://localhost";
  return (is_local ? "" : space) + (name.starts_with('/') || space.ends_with('/') ? "" : "/") + name;
}

std::optional<TableName> OwnNameOf(const json& identifier) {
  if (Member(identifier, {"namespace"}) != kOwnNamespace) return std::nullopt;
  std::string name = RequireText(identifier, "name", "a dataset");
  std::erase(name, '`');
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos) return std::nullopt;
  return TableName{name.substr(0, dot), name.substr(dot + 1)};
}

Stage StageOf(const json& event) {
  const json& type = Member(event, {"eventType"});
  if (type == "FAIL" || type == "ABORT") return Stage::kFailed;
  if (type == "COMPLETE" || !event.contains("run")) return Stage::kDone;
  const bool is_endless = Member(event, {"job", "facets", "jobType", "processingType"}) == "STREAMING";
  return is_endless ? Stage::kStreaming : Stage::kUnderWay;
}

void AddDatasets(const json& datasets, json& known) {
  if (!datasets.is_null() && !datasets.is_array()) throw Amiss("its inputs and outputs must be lists");
  for (const json& dataset : datasets) {
    json& gist = known[AddressOf(dataset)];
    gist["namespace"] = dataset.at("namespace");
    gist["name"] = dataset.at("name");
    for (const char* facet : {"version", "columnLineage", "lifecycleStateChange"}) {
      if (const json& told = Member(dataset, {"facets", facet}); told.is_object()) gist[facet] = told;
    }
  }
  if (known.size() > kMaxDatasets)
    throw Error(ErrorCode::kLimit,
                {.what = fmt::format("a run may have {} inputs or outputs", kMaxDatasets)});
}

std::optional<std::int64_t> VersionOf(const json& dataset) {
  const json& text = Member(dataset, {"version", "datasetVersion"});
  const json number = text.is_string() ? json::parse(text.get<std::string>(), nullptr, false) : json();
  return number.is_number_integer() ? std::optional(number.get<std::int64_t>()) : std::nullopt;
}

// Nullopt for a column that only filters, joins or sorts the rows.
std::optional<Bearing> BearingOf(const json& origin) {
  const json& ways = Member(origin, {"transformations"});
  if (!ways.is_array() || ways.empty()) return Bearing::kTransform;
  std::optional<Bearing> bearing;
  for (const json& way : ways) {
    const json& subtype = Member(way, {"subtype"});
    if (subtype == "CONDITIONAL") bearing = std::max(bearing, std::optional(Bearing::kCondition));
    if (Member(way, {"type"}) != "DIRECT") continue;
    const Bearing direct = subtype == "IDENTITY"      ? Bearing::kCopy
                           : subtype == "AGGREGATION" ? Bearing::kAggregate
                                                      : Bearing::kTransform;
    bearing = std::max(bearing, std::optional(direct));
  }
  return bearing;
}

void AddLinks(const json& fields, std::map<std::string, Input>& inputs) {
  if (!fields.is_object() || fields.empty()) return;
  for (auto& [address, input] : inputs) input.tells_columns = true;
  for (const auto& [column, field] : fields.items()) {
    for (const json& origin : Member(field, {"inputFields"})) {
      const auto input = inputs.find(AddressOf(origin));
      const std::optional<Bearing> bearing = BearingOf(origin);
      if (input != inputs.end() && bearing)
        input->second.links.push_back({column, RequireText(origin, "field", "an input field"), *bearing});
    }
  }
}

}  // namespace

ForeignEvent ReadEvent(std::string_view text,
                       const std::function<std::optional<std::string>(const std::string&)>& earlier) {
  const auto check_depth = [](int depth, json::parse_event_t /*event*/, const json& /*parsed*/) {
    if (depth > kMaxDepth) throw Amiss(fmt::format("it nests deeper than {}", kMaxDepth));
    return true;
  };
  const json event = json::parse(text, check_depth, false);
  if (!event.is_object()) throw Amiss("it is no JSON object");
  // Such an event only describes one.
  if (!event.contains("job") && event.contains("dataset")) return {.gist = "{}"};

  ForeignEvent read{StageOf(event)};
  if (event.contains("run")) read.run_id = RequireText(event.at("run"), "runId", "the run");
  if (read.run_id.size() > kMaxRunIdBytes) throw Amiss("its runId is no UUID");
  json gist = json::parse(read.run_id.empty() ? "{}" : earlier(read.run_id).value_or("{}"));
  const json& job = Member(event, {"job"});
  gist["job"] =
      fmt::format("job {}/{}", RequireText(job, "namespace", "the job"), RequireText(job, "name", "the job"));
  for (const char* side : {"inputs", "outputs"}) AddDatasets(Member(event, {side}), gist[side]);
  if (gist["inputs"].size() * gist["outputs"].size() > kMaxPairs)
    throw Error(ErrorCode::kLimit, {.what = fmt::format("a run may link {} pairs of datasets", kMaxPairs)});
  read.gist = gist.dump();
  return read;
}

std::vector<Making> MakingsOf(const ForeignEvent& event,
                              const std::function<Dataset(const ForeignName&)>& identify) {
  const json gist = json::parse(event.gist);
  const auto dataset_of = [&](const json& dataset) {
    return identify({AddressOf(dataset), OwnNameOf(dataset)});
  };
  std::map<std::string, Input> read;
  for (const json& input : Member(gist, {"inputs"}))
    read.emplace(AddressOf(input), Input{dataset_of(input), VersionOf(input), false});

  std::vector<Making> makings;
  for (const json& output : Member(gist, {"outputs"})) {
    Making& making = makings.emplace_back(dataset_of(output));
    making.statement = gist.at("job");
    making.version = VersionOf(output);
    const json& change = Member(output, {"lifecycleStateChange", "lifecycleStateChange"});
    if (change == "OVERWRITE" || change == "TRUNCATE") making.effect = Making::Effect::kReplaces;
    std::map<std::string, Input> inputs = read;
    AddLinks(Member(output, {"columnLineage", "fields"}), inputs);
    for (auto& [address, input] : inputs) making.inputs.push_back(std::move(input));
  }
  return makings;
}

}  // namespace lochan::governance
