#include "commands/pipelines/spark/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands/rows/columns.h"
#include "formats/iceberg/iceberg_snapshot.h"
#include "sql/metadata_tables.h"
#include "sql/spark_step.h"
#include "sql/spark_text.h"

namespace lochan::commands {

Resolved SparkInputs::Resolve(const sql::Name& name) const {
  Resolver& resolver = context_.resolver;
  const sql::Name own = sql::EngineName(name);
  if (name.parts.size() > 1 && sql::IsMetadataTable(name.parts.back()) &&
      !resolver.Find(own, Privilege::kSelect) &&
      resolver.Find({{name.parts.begin(), name.parts.end() - 1}}, Privilege::kSelect)) {
    throw Error(ErrorCode::kUnsupported, {.what = "a step for Spark cannot read a metadata table",
                                          .where = resolver.Locate(name),
                                          .next = "read it in a step before this one"});
  }
  return resolver.Resolve(own, Privilege::kSelect);
}

std::string SparkInputs::Add(const sql::Name& name) {
  const Resolved resolved = Resolve(name);
  const auto* table = std::get_if<OpenTable>(&resolved);
  SparkInput input{.label = table != nullptr ? table->label : std::get<OpenView>(resolved).name.ToString()};
  if (const auto known = std::ranges::find(inputs_, input.label, &SparkInput::label); known != inputs_.end())
    return known->name;
  if (table != nullptr) {
    RequireNoPolicy(*table);
    input.source = *table;
  } else if (std::ranges::count(open_views_, input.label) > 0) {
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("the view {} reads itself", input.label)});
  } else {
    open_views_.push_back(input.label);
    try {
      input.source = Translate(std::get<OpenView>(resolved));
    } catch (const Error& error) {
      // Places in the view's text mean nothing in the running script.
      throw Error(error.Code(), {error.Text().what, "the view " + input.label, error.Text().next});
    }
    open_views_.pop_back();
  }
  input.name = fmt::format("__lochan_input_{}", inputs_.size());
  return inputs_.emplace_back(std::move(input)).name;
}

SparkView SparkInputs::Translate(const OpenView& view) {
  const ViewDefinition& definition = view.definition;
  const bool is_temporary = view.name.space == engine::kSessionNamespace;
  const auto add = [&](sql::Name name) {
    if (name.parts.size() == 1 && !(is_temporary && context_.resolver.IsTemporaryView(name))) {
      const std::string& space = definition.default_namespace;
      name = FullName(TableName{space.empty() ? view.name.space : space, name.parts[0]});
    }
    return Add(name);
  };
  if (definition.dialect == kSparkDialect && definition.default_catalog.empty()) {
    return {sql::WithStandIns(sql::WithoutEscapedQuotes(definition.sql), {.table = add}),
            ColumnNames(definition.columns)};
  }
  if (definition.dialect != kOwnDialect) {
    throw Error(ErrorCode::kUnsupported,
                {.what = "a step for Spark cannot read a view of another dialect or catalog",
                 .next = "name the tables that it reads"});
  }
  std::string query = sql::WithSparkQuotes(sql::WithStandIns(definition.sql, {.table = add}));
  std::vector<std::string> columns = definition.query_columns;
  std::ranges::transform(columns, columns.begin(), sql::SparkName);
  if (!columns.empty()) query = fmt::format("SELECT {} FROM ({})", fmt::join(columns, ", "), query);
  return {std::move(query), definition.column_names};
}

void SparkInputs::RequireNoPolicy(const OpenTable& table) const {
  const std::optional<Subject> subject = table.name ? context_.catalog.Examine(*table.name) : std::nullopt;
  if (!subject || !context_.gate.Own().TermsOf(*subject).HasPolicies()) return;
  throw governance::Denied(table.label + " has a mask or a row filter, which Spark would pass over",
                           "let a local step take from it what Spark may see");
}

std::optional<SparkAddress> AddressOf(Context& context, const OpenTable& table) {
  const std::optional<VersionId> version = table.snapshot->Version();
  if (table.is_selected || !version) return std::nullopt;
  if (&table.table->GetFormat() == &context.formats.delta)
    return SparkAddress{
        "delta", table.table->Location(), {{"versionAsOf", fmt::to_string(fmt::underlying(*version))}}};
  // A metadata file fixes the columns as well as the rows. That of a moved table names its old files.
  const auto* iceberg = dynamic_cast<const iceberg::IcebergSnapshot*>(table.snapshot.get());
  if (iceberg == nullptr || iceberg->GetDestination().branch != kMainRef ||
      iceberg->Metadata()->file.empty() || !table.name ||
      context.catalog.StandingOf(*table.name) == Standing::kMoved)
    return std::nullopt;
  return SparkAddress{"iceberg", iceberg->Metadata()->file};
}

}  // namespace lochan::commands
