#include "commands/pipelines/streams/queues/schema_registry.h"

#include <fmt/format.h>

#include "base/text.h"
#include "catalog/foreign/web_service.h"
#include "commands/pipelines/streams/queues/queue_arguments.h"

namespace lochan::commands {
namespace {

// A wrong address also answers 404, but must not make every message a bad one.
bool SaysNoSuchSchema(const WebAnswer& answer) {
  constexpr int kSchemaNotFound = 40403;
  const auto body = nlohmann::json::parse(answer.body, nullptr, false);
  return answer.status == 404 && body.contains("error_code") && body.at("error_code") == kSchemaNotFound;
}

}  // namespace

SchemaRegistry::SchemaRegistry(std::string url, std::optional<std::string> credential)
    : url_(std::move(url)), credential_(std::move(credential)) {
  if (!url_.starts_with("http://") && !url_.starts_with("https://"))
    throw Error(ErrorCode::kInvalid, {.what = "schemaRegistry must start with http:// or https://"});
  if (url_.ends_with('/')) url_.pop_back();
}

SchemaRegistry::~SchemaRegistry() = default;

std::string SchemaRegistry::AvroSchema(Context& context, std::uint32_t id) {
  if (!client_) client_ = NewWebClient();
  WebRequest request{.method = "GET", .url = fmt::format("{}/schemas/ids/{}", url_, id)};
  if (credential_) {
    const Login login = LoginOf(context, *credential_);
    request.headers.push_back("Authorization: Basic " + ToBase64(login.user + ':' + login.password));
  }
  const std::string label = "the schema registry at " + url_;
  WebAnswer answer;
  try {
    answer = client_->Send(request);
  } catch (const Error& error) {
    throw Error(error.Code(), {.what = label + ": " + error.Text().what, .next = error.Text().next});
  }
  const auto refusal = [](std::string what) {
    return Error(ErrorCode::kBadValue, {.what = std::move(what)});
  };
  if (id > INT32_MAX || SaysNoSuchSchema(answer)) throw refusal("the registry does not have it");
  return Reply{answer.status, answer.body, label}.Parse([&](const nlohmann::json& body) {
    if (const std::string type = TextIn(body, "schemaType"); !type.empty() && type != "AVRO")
      throw refusal(fmt::format("it is {}, not Avro", type));
    if (const nlohmann::json references = ItemsIn(body, "references"); !references.empty())
      throw refusal(
          fmt::format("it refers to {}, and references are not supported", TextIn(references[0], "name")));
    return body.at("schema").get<std::string>();
  });
}

}  // namespace lochan::commands
