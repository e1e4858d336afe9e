// Makes one visitor for std::visit out of several lambdas.
#pragma once

namespace lochan {

template <typename... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};

}  // namespace lochan
