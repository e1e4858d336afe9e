// Arrow Flight SQL. A statement runs when its FlightInfo is asked for, and its rows stream when they are.
#include <arrow/flight/sql/server.h>
#include <arrow/util/byte_size.h>
#include <grpcpp/server_builder.h>

#include <fstream>
#include <sstream>

#include "browsing.h"
#include "prepared.h"
#include "sign_in.h"

namespace lochan::flight {
namespace {

namespace af = arrow::flight;
namespace fs = arrow::flight::sql;
using Context = const af::ServerCallContext&;
using Descriptor = const af::FlightDescriptor&;
using Info = arrow::Result<std::unique_ptr<af::FlightInfo>>;
using Stream = arrow::Result<std::unique_ptr<af::FlightDataStream>>;
using Columns = arrow::Result<std::unique_ptr<af::SchemaResult>>;
using Count = arrow::Result<std::int64_t>;
using fs::SqlSchema;

constexpr auto kGrace = std::chrono::seconds(30);
constexpr std::size_t kMaxValueSets = 100'000;

Info InfoOf(Descriptor descriptor, const std::shared_ptr<arrow::Schema>& schema, const std::string& ticket) {
  std::vector<af::FlightEndpoint> endpoints(ticket.empty() ? 0 : 1);
  if (!ticket.empty()) endpoints[0].ticket = af::Ticket{ticket};
  ARROW_ASSIGN_OR_RAISE(auto info, af::FlightInfo::Make(*schema, descriptor, endpoints, -1, -1));
  return std::make_unique<af::FlightInfo>(std::move(info));
}

// A listing is made when its command comes back as a ticket.
Info ListingInfo(Descriptor descriptor, const std::shared_ptr<arrow::Schema>& schema) {
  return InfoOf(descriptor, schema, descriptor.cmd);
}

Stream StreamOf(const Batch& batch) {
  return std::make_unique<af::RecordBatchStream>(OrThrow(arrow::RecordBatchReader::Make({batch})));
}

Stream Nothing(const std::shared_ptr<arrow::Schema>& schema) {
  return StreamOf(OrThrow(arrow::RecordBatch::MakeEmpty(schema)));
}

std::string ReadFile(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

class SqlServer final : public fs::FlightSqlServerBase, public server::Listener {
 public:
  SqlServer(const server::ServeOptions& options, server::SqlService& service)
      : service_(service), max_bytes_(options.max_body_bytes) {
    Introduce();
    const server::Endpoint& endpoint = options.flight.value();
    af::FlightServerOptions settings(
        OrThrow(af::Location::Parse((options.tls.IsOn() ? "grpc+tls://" : "grpc://") + endpoint.ToString())));
    if (options.tls.IsOn())
      settings.tls_certificates.push_back(
          {ReadFile(options.tls.certificate_file), ReadFile(options.tls.key_file)});
    RequireSignIn(settings, service);
    settings.builder_hook = [&](void* builder) {
      static_cast<grpc::ServerBuilder*>(builder)->SetMaxReceiveMessageSize(static_cast<int>(max_bytes_));
    };
    if (Init(settings).ok()) return;
    throw Error(ErrorCode::kIo, {.what = "cannot listen on " + endpoint.ToString(),
                                 .next = "stop what is using the port, or choose another with --flight"});
  }

  ~SqlServer() override {
    const auto deadline = std::chrono::system_clock::now() + kGrace;
    Shutdown(&deadline).Warn();
  }

  int Port() const override { return port(); }

  Info GetFlightInfoStatement(Context context, const fs::StatementQuery& command,
                              Descriptor descriptor) override {
    return Guarded([&] { return Start(context, {command.query}, descriptor); });
  }

  Columns GetSchemaStatement(Context context, const fs::StatementQuery& command,
                             Descriptor /*unused*/) override {
    return Guarded(
        [&] { return af::SchemaResult::Make(*TrySchema(service_, ClientOf(context), command.query)); });
  }

  Stream DoGetStatement(Context context, const fs::StatementQueryTicket& ticket) override {
    return Guarded([&]() -> Stream {
      return std::make_unique<af::RecordBatchStream>(
          ReaderOf(service_, ClientOf(context), ticket.statement_handle));
    });
  }

  Count DoPutCommandStatementUpdate(Context context, const fs::StatementUpdate& command) override {
    return Guarded([&] { return Update(context, {command.query}); });
  }

  // A ticket ends with its handle.
  arrow::Result<af::CancelFlightInfoResult> CancelFlightInfo(
      Context context, const af::CancelFlightInfoRequest& request) override {
    return Guarded([&]() -> arrow::Result<af::CancelFlightInfoResult> {
      const std::size_t size = service_.NewHandle().size();
      for (const af::FlightEndpoint& endpoint : request.info->endpoints()) {
        const std::string& ticket = endpoint.ticket.ticket;
        service_.Cancel(ClientOf(context).user, ticket.substr(ticket.size() - std::min(size, ticket.size())));
      }
      return af::CancelFlightInfoResult{af::CancelStatus::kCancelled};
    });
  }

  arrow::Result<fs::ActionCreatePreparedStatementResult> CreatePreparedStatement(
      Context context, const fs::ActionCreatePreparedStatementRequest& request) override {
    return Guarded([&]() -> arrow::Result<fs::ActionCreatePreparedStatementResult> {
      const server::SqlClient client = ClientOf(context);
      arrow::FieldVector parameters;
      for (const Type& type : service_.PlaceholderTypes(client, request.query))
        parameters.push_back(arrow::field(std::to_string(parameters.size()), ParameterType(type)));
      fs::ActionCreatePreparedStatementResult result{TrySchema(service_, client, request.query),
                                                     arrow::schema(parameters), service_.NewHandle()};
      prepared_.Add(client.user, result.prepared_statement_handle, request.query);
      return result;
    });
  }

  arrow::Status ClosePreparedStatement(Context context,
                                       const fs::ActionClosePreparedStatementRequest& request) override {
    prepared_.Close(ClientOf(context).user, request.prepared_statement_handle);
    return arrow::Status::OK();
  }

  arrow::Status DoPutPreparedStatementQuery(Context context, const fs::PreparedStatementQuery& command,
                                            af::FlightMessageReader* reader,
                                            af::FlightMetadataWriter* /*writer*/) override {
    return Guarded([&] {
      Values values = ReadValues(*reader);
      if (values.size() > 1) return arrow::Status::Invalid("a query takes one row of parameters");
      prepared_.Bind(ClientOf(context).user, command.prepared_statement_handle, std::move(values));
      return arrow::Status::OK();
    });
  }

  Info GetFlightInfoPreparedStatement(Context context, const fs::PreparedStatementQuery& command,
                                      Descriptor descriptor) override {
    return Guarded(
        [&] { return Start(context, Find(context, command.prepared_statement_handle), descriptor); });
  }

  Columns GetSchemaPreparedStatement(Context context, const fs::PreparedStatementQuery& command,
                                     Descriptor descriptor) override {
    return Guarded([&] {
      return GetSchemaStatement(context, {Find(context, command.prepared_statement_handle).script},
                                descriptor);
    });
  }

  Count DoPutPreparedStatementUpdate(Context context, const fs::PreparedStatementUpdate& command,
                                     af::FlightMessageReader* reader) override {
    return Guarded([&] {
      return Update(context, {Find(context, command.prepared_statement_handle).script, ReadValues(*reader)});
    });
  }

  // JDBC's driver sets the catalog of its URL, and then closes that session. There is only one catalog.
  arrow::Result<af::SetSessionOptionsResult> SetSessionOptions(
      Context /*context*/, const af::SetSessionOptionsRequest& request) override {
    using enum af::SetSessionOptionErrorValue;
    af::SetSessionOptionsResult result;
    for (const auto& [name, value] : request.session_options) {
      const auto* text = std::get_if<std::string>(&value);
      if (name != "catalog") {
        result.errors[name] = {kInvalidName};
      } else if (text == nullptr || *text != kCatalog) {
        result.errors[name] = {kInvalidValue};
      }
    }
    return result;
  }
  arrow::Result<af::CloseSessionResult> CloseSession(Context /*context*/,
                                                     const af::CloseSessionRequest& /*request*/) override {
    return af::CloseSessionResult(af::CloseSessionStatus::kClosed);
  }

  Info GetFlightInfoCatalogs(Context /*context*/, Descriptor descriptor) override {
    return ListingInfo(descriptor, SqlSchema::GetCatalogsSchema());
  }
  Stream DoGetCatalogs(Context /*context*/) override { return StreamOf(Catalogs()); }

  Info GetFlightInfoTableTypes(Context /*context*/, Descriptor descriptor) override {
    return ListingInfo(descriptor, SqlSchema::GetTableTypesSchema());
  }
  Stream DoGetTableTypes(Context /*context*/) override { return StreamOf(TableTypes()); }

  Info GetFlightInfoSchemas(Context /*context*/, const fs::GetDbSchemas& /*command*/,
                            Descriptor descriptor) override {
    return ListingInfo(descriptor, SqlSchema::GetDbSchemasSchema());
  }
  Stream DoGetDbSchemas(Context context, const fs::GetDbSchemas& command) override {
    return Guarded([&] { return StreamOf(Schemas(service_, ClientOf(context), command)); });
  }

  Info GetFlightInfoTables(Context /*context*/, const fs::GetTables& command,
                           Descriptor descriptor) override {
    return ListingInfo(descriptor, SchemaOfTables(command));
  }
  Stream DoGetTables(Context context, const fs::GetTables& command) override {
    return Guarded([&] { return StreamOf(Tables(service_, ClientOf(context), command)); });
  }

  // No table has keys that anything enforces, but BI tools ask.
  Info GetFlightInfoPrimaryKeys(Context /*context*/, const fs::GetPrimaryKeys& /*command*/,
                                Descriptor descriptor) override {
    return ListingInfo(descriptor, SqlSchema::GetPrimaryKeysSchema());
  }
  Stream DoGetPrimaryKeys(Context /*context*/, const fs::GetPrimaryKeys& /*command*/) override {
    return Nothing(SqlSchema::GetPrimaryKeysSchema());
  }
  Info GetFlightInfoImportedKeys(Context /*context*/, const fs::GetImportedKeys& /*command*/,
                                 Descriptor descriptor) override {
    return ListingInfo(descriptor, SqlSchema::GetImportedKeysSchema());
  }
  Stream DoGetImportedKeys(Context /*context*/, const fs::GetImportedKeys& /*command*/) override {
    return Nothing(SqlSchema::GetImportedKeysSchema());
  }
  Info GetFlightInfoExportedKeys(Context /*context*/, const fs::GetExportedKeys& /*command*/,
                                 Descriptor descriptor) override {
    return ListingInfo(descriptor, SqlSchema::GetExportedKeysSchema());
  }
  Stream DoGetExportedKeys(Context /*context*/, const fs::GetExportedKeys& /*command*/) override {
    return Nothing(SqlSchema::GetExportedKeysSchema());
  }
  Info GetFlightInfoCrossReference(Context /*context*/, const fs::GetCrossReference& /*command*/,
                                   Descriptor descriptor) override {
    return ListingInfo(descriptor, SqlSchema::GetCrossReferenceSchema());
  }
  Stream DoGetCrossReference(Context /*context*/, const fs::GetCrossReference& /*command*/) override {
    return Nothing(SqlSchema::GetCrossReferenceSchema());
  }

 private:
  void Introduce() {
    using Id = fs::SqlInfoOptions;
    RegisterSqlInfo(Id::FLIGHT_SQL_SERVER_NAME, std::string("Lochan"));
    RegisterSqlInfo(Id::FLIGHT_SQL_SERVER_VERSION, std::string(LOCHAN_VERSION));
    RegisterSqlInfo(Id::FLIGHT_SQL_SERVER_ARROW_VERSION, std::string(ARROW_VERSION_STRING));
    RegisterSqlInfo(Id::FLIGHT_SQL_SERVER_READ_ONLY, false);
    RegisterSqlInfo(Id::FLIGHT_SQL_SERVER_SQL, true);
    RegisterSqlInfo(Id::FLIGHT_SQL_SERVER_CANCEL, true);
    RegisterSqlInfo(Id::FLIGHT_SQL_SERVER_TRANSACTION, std::int32_t{Id::SQL_SUPPORTED_TRANSACTION_NONE});
    RegisterSqlInfo(Id::SQL_IDENTIFIER_QUOTE_CHAR, std::string("\""));
    RegisterSqlInfo(Id::SQL_SEARCH_STRING_ESCAPE, std::string("\\"));
    RegisterSqlInfo(Id::SQL_EXTRA_NAME_CHARACTERS, std::string());
    RegisterSqlInfo(Id::SQL_CATALOG_TERM, std::string("catalog"));
    RegisterSqlInfo(Id::SQL_SCHEMA_TERM, std::string("schema"));
    RegisterSqlInfo(Id::SQL_PROCEDURE_TERM, std::string("procedure"));

    // JDBC's driver throws if it is asked for a flag or a number that the server has left out.
    for (const int id : {Id::SQL_SUPPORTS_COLUMN_ALIASING, Id::SQL_NULL_PLUS_NULL_IS_NULL,
                         Id::SQL_SUPPORTS_TABLE_CORRELATION_NAMES, Id::SQL_SUPPORTS_EXPRESSIONS_IN_ORDER_BY,
                         Id::SQL_SUPPORTS_ORDER_BY_UNRELATED, Id::SQL_SUPPORTS_LIKE_ESCAPE_CLAUSE,
                         Id::SQL_SUPPORTS_NON_NULLABLE_COLUMNS, Id::SQL_CATALOG_AT_START,
                         Id::SQL_CORRELATED_SUBQUERIES_SUPPORTED, Id::SQL_BATCH_UPDATES_SUPPORTED})
      RegisterSqlInfo(id, true);
    for (const int id :
         {Id::SQL_SUPPORTS_DIFFERENT_TABLE_CORRELATION_NAMES, Id::SQL_SUPPORTS_INTEGRITY_ENHANCEMENT_FACILITY,
          Id::SQL_SELECT_FOR_UPDATE_SUPPORTED, Id::SQL_STORED_PROCEDURES_SUPPORTED,
          Id::SQL_TRANSACTIONS_SUPPORTED, Id::SQL_DATA_DEFINITION_CAUSES_TRANSACTION_COMMIT,
          Id::SQL_DATA_DEFINITIONS_IN_TRANSACTIONS_IGNORED, Id::SQL_SAVEPOINTS_SUPPORTED,
          Id::SQL_NAMED_PARAMETERS_SUPPORTED, Id::SQL_LOCATORS_UPDATE_COPY,
          Id::SQL_STORED_FUNCTIONS_USING_CALL_SYNTAX_SUPPORTED})
      RegisterSqlInfo(id, false);
    // Zero stands for no known limit, and for no isolation, which the driver reads as 64 bits too.
    for (int id = Id::SQL_MAX_BINARY_LITERAL_LENGTH; id <= Id::SQL_DEFAULT_TRANSACTION_ISOLATION; ++id)
      RegisterSqlInfo(id, std::int64_t{0});
    RegisterSqlInfo(Id::SQL_MAX_ROW_SIZE_INCLUDES_BLOBS, false);
    // A bit for each value of the protocol's enum.
    const std::initializer_list<std::pair<int, std::int32_t>> masks = {
        {Id::SQL_SUPPORTED_GROUP_BY, 0b11},         {Id::SQL_SUPPORTED_GRAMMAR, 0b1},
        {Id::SQL_ANSI92_SUPPORTED_LEVEL, 0b1},      {Id::SQL_OUTER_JOINS_SUPPORT_LEVEL, 0b110},
        {Id::SQL_SCHEMAS_SUPPORTED_ACTIONS, 0b100}, {Id::SQL_CATALOGS_SUPPORTED_ACTIONS, 0},
        {Id::SQL_SUPPORTED_POSITIONED_COMMANDS, 0}, {Id::SQL_SUPPORTED_SUBQUERIES, 0b1111},
        {Id::SQL_SUPPORTED_UNIONS, 0b11},           {Id::SQL_SUPPORTED_TRANSACTIONS_ISOLATION_LEVELS, 0b1},
        {Id::SQL_SUPPORTED_RESULT_SET_TYPES, 0b10}};
    for (const auto& [id, mask] : masks) RegisterSqlInfo(id, mask);
  }

  Prepared Find(Context context, const std::string& handle) {
    return prepared_.Get(ClientOf(context).user, handle);
  }

  Info Start(Context context, const Prepared& statement, Descriptor descriptor) {
    const server::SqlClient client = ClientOf(context);
    const std::string handle = service_.Run(client, statement.script, statement.values).handle;
    return InfoOf(descriptor, SchemaOf(service_, client.user, handle),
                  handle.empty() ? "" : OrThrow(fs::CreateStatementQueryTicket(handle)));
  }

  Count Update(Context context, const Prepared& statement) {
    const server::SqlClient client = ClientOf(context);
    const server::SqlOutcome outcome = service_.Run(client, statement.script, statement.values);
    if (!outcome.handle.empty()) service_.Cancel(client.user, outcome.handle);
    return outcome.changed_rows;
  }

  // A statement with no parameters runs once.
  Values ReadValues(af::FlightMessageReader& reader) const {
    Values values;
    std::int64_t bytes = 0;
    bool has_columns = false;
    while (const Batch batch = OrThrow(reader.Next()).data) {
      bytes += arrow::util::TotalBufferSize(*batch);
      if (std::cmp_greater(bytes, max_bytes_) || values.size() + batch->num_rows() > kMaxValueSets)
        throw Error(ErrorCode::kLimit,
                    {.what = "there are too many parameters", .next = "send them in parts"});
      has_columns = batch->num_columns() > 0;
      AppendValues(*batch, values);
    }
    return has_columns ? values : Values(1);
  }

  server::SqlService& service_;
  const std::size_t max_bytes_;
  PreparedStatements prepared_;
};

}  // namespace
}  // namespace lochan::flight

extern "C" lochan::server::Listener* LochanListenForFlight(const lochan::server::ServeOptions& options,
                                                           lochan::server::SqlService& service) {
  return new lochan::flight::SqlServer(options, service);
}
