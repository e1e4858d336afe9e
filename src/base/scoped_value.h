// Gives a variable another value until the end of a scope.
#pragma once

#include <utility>

namespace lochan {

template <typename Value>
class ScopedValue {
 public:
  ScopedValue(Value& place, Value value) : place_(place), before_(std::exchange(place, std::move(value))) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { place_ = std::move(before_); }

 private:
  Value& place_;
  Value before_;
};

}  // namespace lochan
