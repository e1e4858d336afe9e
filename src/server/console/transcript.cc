#include "server/console/transcript.h"

#include <fmt/format.h>

#include "base/amounts.h"
#include "base/json_string.h"
#include "formats/iceberg/json_writer.h"
#include "server/rest/refusal.h"

namespace lochan::server {
namespace {

constexpr std::size_t kMaxPageRows = 1000;
constexpr std::size_t kMaxPageBytes = 8 * kMebibyte;
constexpr std::size_t kMaxMessageBytes = kMebibyte;
constexpr std::size_t kMaxDownloadBytes = 64 * kMebibyte;

// The failures that the console shows in ways of their own.
std::string_view KindOf(ErrorCode code) {
  switch (code) {
    case ErrorCode::kDenied: return "denied";
    case ErrorCode::kNotFound: return "absent";
    case ErrorCode::kUnsupported: return "unsupported";
    case ErrorCode::kReadOnly: return "read-only";
    case ErrorCode::kCancelled: return "cancelled";
    case ErrorCode::kBusy: return "busy";
    default: return "failed";
  }
}

}  // namespace

void Transcript::Record(api::Runner& runner, std::string_view script) {
  try {
    runner.Execute(script, *this, {}, [this] { is_last_statement_ = true; });
  } catch (const Error& error) {
    if (!result_.is_cut || !result_.can_stop || error.Code() != ErrorCode::kLimit) {
      if (runner.InTransaction() && error.Code() != ErrorCode::kCommitUnknown)
        Warning("the transaction was rolled back");
      throw;
    }
  }
  if (form_ == Form::kDownload && result_.is_cut) {
    throw Error(ErrorCode::kLimit,
                {.what = "the rows pass the limit of " + BytesText(kMaxDownloadBytes) + " for a download",
                 .next = "ask for fewer, or write them to a file with COPY ... TO"});
  }
}

void Transcript::Begin(const std::vector<ResultColumn>& columns) {
  result_ = {.columns = columns, .can_stop = is_last_statement_};
  if (form_ == Form::kPage) return;
  result_.lines.emplace(columns, api::CsvLines::Reader::kSpreadsheet).AppendHeader(result_.csv);
}

void Transcript::BeginOutcome(const std::vector<ResultColumn>& columns) {
  Begin(columns);
  result_.can_stop = false;
}

void Transcript::Rows(const RowBatch& batch) {
  for (std::size_t row = 0; row < batch.RowCount() && !result_.is_cut; ++row)
    result_.is_cut = !Keep(batch, row);
  if (result_.is_cut && result_.can_stop) throw Error(ErrorCode::kLimit, {.what = "no more rows are wanted"});
}

bool Transcript::Keep(const RowBatch& batch, std::size_t row) {
  if (form_ != Form::kDownload) {
    if (result_.row_count == kMaxPageRows) return false;
    std::string json = result_.row_count == 0 ? "[" : ",[";
    for (std::size_t column = 0; column < result_.columns.size(); ++column) {
      if (result_.json.size() + json.size() + batch.Text(row, column).size() > kMaxPageBytes) return false;
      if (column > 0) json += ',';
      if (batch.IsNull(row, column)) {
        json += "null";
      } else {
        AppendJsonString(batch.Text(row, column), json);
      }
    }
    result_.json += json + ']';
  }
  ++result_.row_count;
  if (result_.lines) result_.lines->AppendRow(batch, row, result_.csv);
  return result_.csv.size() <= kMaxDownloadBytes;
}

void Transcript::Say(std::string_view kind, std::string_view text) {
  if (messages_.size() > kMaxMessageBytes) {
    ++unsaid_;
    return;
  }
  messages_ +=
      fmt::format(R"({}{{"kind":"{}","text":{}}})", messages_.empty() ? "" : ",", kind, Quoted(text));
}

std::string Transcript::Messages() const {
  if (unsaid_ == 0) return '[' + messages_ + ']';
  return fmt::format(R"([{},{{"kind":"warning","text":"later messages left out: {}"}}])", messages_, unsaid_);
}

std::string Transcript::Page() const {
  const std::string columns = iceberg::JsonArray(result_.columns, [](const ResultColumn& column) {
    return fmt::format(R"({{"name":{},"type":{},"numeric":{}}})", Quoted(column.name), Quoted(column.type),
                       column.numeric);
  });
  std::string csv;
  AppendJsonString(result_.is_cut ? std::string_view() : result_.csv, csv);
  return fmt::format(R"({{"columns":{},"rows":[{}],"isCut":{},"csv":{},"messages":{}}})", columns,
                     result_.json, result_.is_cut, csv, Messages());
}

std::string Transcript::Failure(const Error& error) const {
  const ErrorText& text = error.Text();
  return fmt::format(R"({{"error":{{"kind":"{}","message":{},"where":{},"next":{}}},"messages":{}}})",
                     KindOf(error.Code()), Quoted(text.what), Quoted(text.where), Quoted(text.next),
                     Messages());
}

}  // namespace lochan::server
