#include "formats/iceberg/statistics_file.h"

#include "formats/iceberg/json_reader.h"

namespace lochan::iceberg {
namespace {

// Statistics are optional, so a table is not refused for what an entry leaves out.
BlobMetadata ParseBlob(const Json& json) {
  BlobMetadata blob{.type = json.TextOf("type"),
                    .snapshot_id = json.FindLong("snapshot-id").value_or(0),
                    .sequence_number = json.FindLong("sequence-number").value_or(0),
                    .properties = json.TextMapOf("properties")};
  for (const Json& field : json.ItemsOf("fields")) blob.fields.push_back(field.Int());
  return blob;
}

std::string BlobJson(const BlobMetadata& blob) {
  JsonObject properties;
  for (const auto& [key, value] : blob.properties) properties.Text(key, value);
  return JsonObject()
      .Text("type", blob.type)
      .Number("snapshot-id", blob.snapshot_id)
      .Number("sequence-number", blob.sequence_number)
      .Raw("fields", JsonArray(blob.fields, [](std::int32_t id) { return std::to_string(id); }))
      .Raw("properties", properties.Finish())
      .Finish();
}

}  // namespace

StatisticsFile ParseStatisticsFile(const Json& json) {
  StatisticsFile file{.snapshot_id = json.FindLong("snapshot-id").value_or(0),
                      .path = json.At("statistics-path").Text(),
                      .size_bytes = json.FindLong("file-size-in-bytes").value_or(0),
                      .footer_bytes = json.FindLong("file-footer-size-in-bytes").value_or(0),
                      .json = json.Raw()};
  for (const Json& blob : json.ItemsOf("blob-metadata")) file.blobs.push_back(ParseBlob(blob));
  return file;
}

std::string StatisticsFileJson(const StatisticsFile& file) {
  if (!file.json.empty()) return file.json;
  return JsonObject()
      .Number("snapshot-id", file.snapshot_id)
      .Text("statistics-path", file.path)
      .Number("file-size-in-bytes", file.size_bytes)
      .Number("file-footer-size-in-bytes", file.footer_bytes)
      .Raw("blob-metadata", JsonArray(file.blobs, BlobJson))
      .Finish();
}

}  // namespace lochan::iceberg
