#include "table/contract_keys.h"

namespace lochan {

Properties ContractOf(const Properties& properties) {
  Properties contract;
  for (const auto& property : properties) {
    if (property.first.starts_with(kContractPrefix)) contract.insert(property);
  }
  return contract;
}

void ImposeContract(const Properties& source, Properties& properties) {
  std::erase_if(properties, [](const auto& property) { return property.first.starts_with(kContractPrefix); });
  properties.merge(ContractOf(source));
}

}  // namespace lochan
