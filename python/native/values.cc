#include "values.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "codec/arrow_reader.h"
#include "lochan/error.h"

namespace lochan::python {
namespace {

__extension__ using Wide = __int128;

struct Interval {
  std::int32_t months;
  std::int32_t days;
  std::int64_t nanoseconds;
};

// Knows the types that a query's result can have.
class Converter {
 public:
  nb::object Convert(const ArrowValue& value) const {
    const std::string_view format = value.Format();
    if (format == "n" || value.IsNull()) return nb::none();
    switch (format[0]) {
      case 'b': return nb::bool_(value.Flag());
      case 'c': return nb::int_(value.Fixed<std::int8_t>());
      case 'C': return nb::int_(value.Fixed<std::uint8_t>());
      case 's': return nb::int_(value.Fixed<std::int16_t>());
      case 'S': return nb::int_(value.Fixed<std::uint16_t>());
      case 'i': return nb::int_(value.Fixed<std::int32_t>());
      case 'I': return nb::int_(value.Fixed<std::uint32_t>());
      case 'l': return nb::int_(value.Fixed<std::int64_t>());
      case 'L': return nb::int_(value.Fixed<std::uint64_t>());
      case 'f': return nb::float_(value.Fixed<float>());
      case 'g': return nb::float_(value.Fixed<double>());
      case 'u': return nb::str(value.Text().data(), value.Text().size());
      case 'z': return nb::bytes(value.Text().data(), value.Text().size());
      case 'd': return Decimal(value, format);
      case 't': return Moment(value, format);
      default: return Nested(value, format);
    }
  }

 private:
  // The format is "d:PRECISION,SCALE,128".
  nb::object Decimal(const ArrowValue& value, std::string_view format) const {
    const std::string_view rest = format.substr(format.find(',') + 1);
    return decimal_(fmt::format("{}e-{}", value.Fixed<Wide>(), rest.substr(0, rest.find(','))).c_str());
  }

  nb::object Moment(const ArrowValue& value, std::string_view format) const {
    if (format == "tdD") return first_day_ + timedelta_(value.Fixed<std::int32_t>());
    if (format == "tin") {
      const auto [months, days, nanoseconds] = value.Fixed<Interval>();
      return timedelta_((std::int64_t{months} * 30) + days, 0, nanoseconds / 1000);
    }
    const auto ticks = value.Fixed<std::int64_t>();
    const nb::object since = format[2] == 's'   ? timedelta_(0, ticks)
                             : format[2] == 'm' ? timedelta_(0, 0, 0, ticks)
                             : format[2] == 'u'
                                 ? timedelta_(0, 0, ticks)
                                 : timedelta_(0, 0, (ticks / 1000) - (ticks % 1000 < 0 ? 1 : 0));
    if (format[1] == 't') return (epoch_ + since).attr("time")();
    return (format.ends_with(':') ? epoch_ : utc_epoch_) + since;
  }

  nb::object Nested(const ArrowValue& value, std::string_view format) const {
    if (format == "+s") {
      nb::dict fields;
      for (const auto& [name, field] : value.Fields())
        fields[nb::str(name.data(), name.size())] = Convert(field);
      return fields;
    }
    nb::list items;
    bool is_hashable = format == "+m";
    for (const ArrowValue& item : value.Items()) {
      if (format != "+m") {
        items.append(Convert(item));
        continue;
      }
      is_hashable = !item.FieldAt(0).Format().starts_with('+');
      items.append(nb::make_tuple(Convert(item.FieldAt(0)), Convert(item.FieldAt(1))));
    }
    return is_hashable ? nb::dict().type()(items) : items;
  }

  nb::object decimal_ = nb::module_::import_("decimal").attr("Decimal");
  nb::module_ datetime_ = nb::module_::import_("datetime");
  nb::object timedelta_ = datetime_.attr("timedelta");
  nb::object first_day_ = datetime_.attr("date")(1970, 1, 1);
  nb::object epoch_ = datetime_.attr("datetime")(1970, 1, 1);
  nb::object utc_epoch_ =
      datetime_.attr("datetime")(1970, 1, 1, 0, 0, 0, 0, datetime_.attr("timezone").attr("utc"));
};

nb::object ValueOf(const Converter& converter, const ArrowValue& value, const ArrowSchema& column) {
  try {
    return converter.Convert(value);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_OverflowError)) throw;
    throw Error(
        ErrorCode::kBadValue,
        {.what = fmt::format("column {} has a date or time outside Python's years, 1 to 9999", column.name),
         .next = "cast it to STRING, or read the result with to_arrow()"});
  }
}

}  // namespace

nb::list RowReader::Take(std::int64_t count, nb::handle show) {
  nb::list rows;
  if (!batch_ || next_row_ == batch_->length) {
    ArrowBatch next = rows_.At(next_batch_, show);
    if (!next) return rows;
    batch_ = std::move(next);
    ++next_batch_;
    next_row_ = 0;
  }
  const Converter converter;
  const ArrowSchema& schema = *rows_.Replay()->GetSchema();
  const std::int64_t end = next_row_ + std::min(count, batch_->length - next_row_);
  for (std::int64_t place = next_row_; place < end; ++place) {
    const ArrowValue row(schema, *batch_, place);
    const auto values = nb::steal(PyTuple_New(schema.n_children));
    for (std::int64_t i = 0; i < schema.n_children; ++i)
      PyTuple_SET_ITEM(values.ptr(), i,
                       ValueOf(converter, row.FieldAt(i), *schema.children[i]).release().ptr());
    rows.append(values);
  }
  next_row_ = end;
  return rows;
}

}  // namespace lochan::python
