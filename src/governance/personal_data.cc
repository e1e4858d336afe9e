#include "governance/personal_data.h"

#include <algorithm>
#include <array>

#include "governance/folding.h"
#include "governance/identifiers.h"

namespace lochan::governance {
namespace {

constexpr std::int64_t kLeastPercent = 60;
// Of values that each pass one time in ten, so many seldom do.
constexpr std::int64_t kBeyondChance = 5;

struct Detector {
  std::string_view kind;
  std::string_view plural;
  Likeness (*like)(std::string_view);
  // What the names of such columns hold, between bars. A space stands for the edge of a word.
  std::string_view names = {};
};

// Of two that match as many values, the first counts.
constexpr auto kDetectors = std::to_array<Detector>({
    {"email", "e-mail addresses", LikeEmail},
    {"iban", "IBANs", LikeIban},
    {"national_id", "national ids", LikeNationalId,
     " ssn | sin | bsn | nino | dni | nie | nif | nir | cpf "
     "|pesel|aadhaar|personnummer|national|social|fiscal|"
     " tax id|taxid|citizen|resident|insurance"},
    {"card_number", "card numbers", LikeCardNumber, "card| cc | ccn | pan |tarjeta|targeta|carte|karte"},
    {"phone", "phone numbers", LikePhoneNumber, " phone|phone |telef| tel |mobil|movil| fax |msisdn|celular"},
});

bool HoldsAny(std::string_view text, std::string_view choices) {
  while (!choices.empty()) {
    const std::string_view choice = choices.substr(0, choices.find('|'));
    if (text.find(choice) != std::string_view::npos) return true;
    choices.remove_prefix(std::min(choice.size() + 1, choices.size()));
  }
  return false;
}

// As phone_id and mobile_bytes do.
bool NamesOtherNumber(const Detector& detector, std::string_view name) {
  return (detector.kind != "national_id" && name.ends_with(" id ")) ||
         HoldsAny(name,
                  " key | count | date | at | time | bytes | users | sales | total | amount | followers ");
}

std::int64_t CountMatches(const Detector& detector, std::string_view name,
                          const std::set<std::string>& values) {
  const bool is_named = HoldsAny(name, detector.names) && !NamesOtherNumber(detector, name);
  std::int64_t matches = 0;
  bool is_sure = is_named;
  for (const std::string& value : values) {
    const Likeness likeness = detector.like(value);
    matches += likeness >= (is_named ? Likeness::kIfNamed : Likeness::kByChance) ? 1 : 0;
    is_sure |= likeness == Likeness::kUnmistakable;
  }
  return is_sure || matches >= kBeyondChance ? matches : 0;
}

}  // namespace

std::optional<PersonalData> FindPersonalData(std::string_view column_name,
                                             const std::set<std::string>& values) {
  std::string name = ' ' + Folded(column_name) + ' ';
  std::ranges::replace(name, '.', ' ');
  PersonalData best;
  for (const Detector& detector : kDetectors) {
    const std::int64_t matches = CountMatches(detector, name, values);
    if (matches > best.matches) best = {detector.kind, detector.plural, matches};
  }
  if (best.matches == 0 || best.matches * 100 < std::ssize(values) * kLeastPercent) return std::nullopt;
  return best;
}

}  // namespace lochan::governance
