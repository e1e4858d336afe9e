#include "codec/arrow_stream.h"

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lochan/error.h"

namespace lochan {
namespace {

// Schemas and arrays are trees of the same shape.
template <typename Node>
std::shared_ptr<const Node> OwnNode(Node& given) {
  const std::shared_ptr<Node> owned(new Node(given), [](Node* node) {
    if (node->release != nullptr) node->release(node);
    delete node;
  });
  given.release = nullptr;
  return owned;
}

// A consumer may move a child out and release its parent, so each node is an owner of the whole.
template <typename Node>
Node ShareNode(const std::shared_ptr<const Node>& whole, const Node& node) {
  struct Parts {
    std::shared_ptr<const Node> whole;
    std::vector<Node> nodes;  // The children, and then the dictionary.
    std::vector<Node*> children;
  };
  auto parts = std::make_unique<Parts>(whole);
  parts->nodes.reserve(node.n_children + 1);
  for (std::int64_t i = 0; i < node.n_children; ++i)
    parts->children.push_back(&parts->nodes.emplace_back(ShareNode(whole, *node.children[i])));
  Node copy = node;
  copy.children = parts->children.data();
  if (node.dictionary != nullptr)
    copy.dictionary = &parts->nodes.emplace_back(ShareNode(whole, *node.dictionary));
  copy.private_data = parts.release();
  copy.release = [](Node* self) {
    const std::unique_ptr<Parts> held(static_cast<Parts*>(self->private_data));
    for (Node& part : held->nodes) {
      if (part.release != nullptr) part.release(&part);
    }
    self->release = nullptr;
  };
  return copy;
}

template <typename Offset>
std::size_t SpanOf(const ArrowArray& array) {
  const auto* offsets = static_cast<const Offset*>(array.buffers[1]) + array.offset;
  return offsets[array.length] - offsets[0];
}

std::size_t TextBytes(std::string_view format, const ArrowArray& array) {
  if (array.n_buffers < 3) return 0;
  if (format == "u" || format == "z") return SpanOf<std::int32_t>(array);
  if (format == "U" || format == "Z") return SpanOf<std::int64_t>(array);
  if (format != "vu" && format != "vz") return 0;
  // After the validity and the views come the texts, and last their sizes.
  const auto* sizes = static_cast<const std::int64_t*>(array.buffers[array.n_buffers - 1]);
  std::size_t bytes = 0;
  for (std::int64_t i = 0; i + 3 < array.n_buffers; ++i) bytes += sizes[i];
  return bytes;
}

class ImportedStream final : public ArrowSource {
 public:
  explicit ImportedStream(ArrowArrayStream& stream) : stream_(stream) { stream.release = nullptr; }
  ~ImportedStream() override { stream_.release(&stream_); }

  void ReadSchema() {
    ArrowSchema schema = {};
    Check(stream_.get_schema(&stream_, &schema));
    schema_ = Own(schema);
  }

  SharedSchema GetSchema() const override { return schema_; }

  ArrowBatch Next() override {
    ArrowArray array = {};
    Check(stream_.get_next(&stream_, &array));
    return array.release == nullptr ? nullptr : Own(array);
  }

 private:
  void Check(int status) {
    if (status == 0) return;
    const char* reason = stream_.get_last_error(&stream_);
    throw Error(ErrorCode::kIo, {.what = std::string("the Arrow stream failed: ") +
                                         (reason != nullptr ? reason : std::strerror(status))});
  }

  ArrowArrayStream stream_;
  SharedSchema schema_;
};

struct ExportedStream {
  static ExportedStream& Of(ArrowArrayStream* stream) {
    return *static_cast<ExportedStream*>(stream->private_data);
  }

  int Next(ArrowArray& out) {
    try {
      const ArrowBatch batch = source->Next();
      out = batch ? Share(batch) : ArrowArray{};
      return 0;
    } catch (const std::exception& error) {
      failure = error.what();
      return EIO;
    }
  }

  std::unique_ptr<ArrowSource> source;
  std::string failure = {};
};

}  // namespace

SharedSchema Own(ArrowSchema& schema) { return OwnNode(schema); }
ArrowBatch Own(ArrowArray& array) { return OwnNode(array); }
ArrowArray Share(const ArrowBatch& batch) { return ShareNode(batch, *batch); }

std::size_t BytesOf(const ArrowSchema& schema, const ArrowArray& array) {
  constexpr std::size_t kUsualWidth = 8;
  // A batch may belie its schema. Whoever reads its values says so.
  if (array.length == 0 || array.n_children != schema.n_children) return 0;
  std::size_t bytes = (array.length * kUsualWidth) + TextBytes(schema.format, array);
  for (std::int64_t i = 0; i < array.n_children; ++i)
    bytes += BytesOf(*schema.children[i], *array.children[i]);
  return bytes + (array.dictionary != nullptr && schema.dictionary != nullptr
                      ? BytesOf(*schema.dictionary, *array.dictionary)
                      : 0);
}

std::unique_ptr<ArrowSource> ImportStream(ArrowArrayStream& stream) {
  if (stream.release == nullptr) throw Error(ErrorCode::kInvalid, {.what = "the Arrow stream was used up"});
  auto source = std::make_unique<ImportedStream>(stream);
  source->ReadSchema();
  if (std::string_view(source->GetSchema()->format) != "+s" || source->GetSchema()->n_children == 0) {
    throw Error(ErrorCode::kInvalid, {.what = "the Arrow stream has no columns",
                                      .next = "give a table or a data frame, not a single series"});
  }
  return source;
}

ArrowArrayStream ExportStream(std::unique_ptr<ArrowSource> source) {
  return {
      .get_schema =
          [](ArrowArrayStream* stream, ArrowSchema* out) {
            const SharedSchema schema = ExportedStream::Of(stream).source->GetSchema();
            *out = ShareNode(schema, *schema);
            return 0;
          },
      .get_next = [](ArrowArrayStream* stream,
                     ArrowArray* out) { return ExportedStream::Of(stream).Next(*out); },
      .get_last_error = [](ArrowArrayStream* stream) { return ExportedStream::Of(stream).failure.c_str(); },
      .release =
          [](ArrowArrayStream* stream) {
            delete &ExportedStream::Of(stream);
            stream->release = nullptr;
          },
      .private_data = new ExportedStream{std::move(source)}};
}

}  // namespace lochan
