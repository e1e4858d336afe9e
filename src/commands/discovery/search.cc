// SEARCH. A thing is found if each word is somewhere in it. Each word scores by the best place that it is in,
// and by how well it fits there.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>
#include <utility>

#include "commands/discovery/discovery.h"
#include "commands/discovery/inventory.h"
#include "commands/listing.h"
#include "governance/folding.h"

namespace lochan::commands {
namespace {

constexpr std::size_t kMaxSearchWords = 32;
constexpr std::size_t kMaxSearchBytes = 1000;
// A shorter word counts only where it starts one.
constexpr std::size_t kLeastBytesInside = 3;

struct SearchPlace {
  double weight;
  std::string_view label;
};

constexpr SearchPlace kInName{10, "name"};
constexpr SearchPlace kInTag{6, "tag"};
constexpr SearchPlace kInComment{5, "comment"};
constexpr SearchPlace kInColumn{4, "column"};
constexpr SearchPlace kInColumnTag{4, "tag of column"};
constexpr SearchPlace kInSchema{3, "schema"};
constexpr SearchPlace kInColumnComment{2, "comment of column"};
constexpr SearchPlace kInField{2, "field of column"};

// How well a word fits.
constexpr double kAsWholeText = 1;
constexpr double kAsWord = 0.8;
constexpr double kAsOtherNumber = 0.7;  // Singular for plural, or the other way round.
constexpr double kAsStart = 0.5;
constexpr double kInsideWord = 0.2;

bool IsWordByte(char c) { return static_cast<unsigned char>(c) >= 0x80 || std::isalnum(c) != 0; }

std::size_t FindText(std::string_view text, std::string_view wanted, std::size_t from = 0) {
  const void* found = memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

// Folded.
class SearchWord {
 public:
  explicit SearchWord(std::string text)
      : text_(std::move(text)),
        stem_(text_, 0, text_.size() - (text_.size() > 3 && text_.ends_with('s') ? 1 : 0)) {}

  bool MayBeIn(std::string_view folded) const { return FindText(folded, stem_) != std::string_view::npos; }

  double FitIn(std::string_view folded) const {
    if (folded.size() < stem_.size()) return 0;
    if (folded == text_) return kAsWholeText;
    double best = 0;
    for (auto at = FindText(folded, stem_); at != std::string_view::npos;
         at = FindText(folded, stem_, at + 1))
      best = std::max(best, FitAt(folded.substr(at), at == 0 || !IsWordByte(folded[at - 1])));
    return best;
  }

 private:
  double FitAt(std::string_view rest, bool starts_word) const {
    const auto is_word = [&](std::size_t size) {
      return starts_word && (size == rest.size() || !IsWordByte(rest[size]));
    };
    if (!rest.starts_with(text_)) return is_word(stem_.size()) ? kAsOtherNumber : 0;
    if (is_word(text_.size())) return kAsWord;
    if (!starts_word) return text_.size() >= kLeastBytesInside ? kInsideWord : 0;
    return rest[text_.size()] == 's' && is_word(text_.size() + 1) ? kAsOtherNumber : kAsStart;
  }

  std::string text_;
  std::string stem_;
};

// Since `_` folds to a space, order_id stays one word, which also finds "order id".
std::vector<std::string> SplitWords(std::string_view typed) {
  if (typed.size() > kMaxSearchBytes)
    throw Error(ErrorCode::kLimit,
                {.what = fmt::format("a search may have at most {} bytes", kMaxSearchBytes)});
  std::vector<std::string> words;
  while (!typed.empty()) {
    const std::string_view piece = typed.substr(0, typed.find_first_of(" \t\r\n.,;:=\"`*%?!()"));
    typed.remove_prefix(std::min(piece.size() + 1, typed.size()));
    std::string word = governance::Folded(piece);
    word.erase(word.find_last_not_of(' ') + 1);
    word.erase(0, word.find_first_not_of(' '));
    if (!word.empty()) words.push_back(std::move(word));
  }
  if (words.empty()) {
    throw Error(ErrorCode::kInvalid, {.what = "there is no word to search for",
                                      .next = "SELECT * FROM system.tables lists them all"});
  }
  if (words.size() > kMaxSearchWords)
    throw Error(ErrorCode::kLimit,
                {.what = fmt::format("a search may have at most {} words", kMaxSearchWords)});
  return words;
}

struct SearchHit {
  std::string name;
  std::string type;
  std::string comment;
  std::string owner;
  std::string matched;
  double score = 0;

  bool operator<(const SearchHit& other) const {
    return score != other.score ? score > other.score : name < other.name;
  }
};

class Searcher {
 public:
  explicit Searcher(const std::vector<std::string>& words) : required_(words.size()) {
    for (const std::string& word : words) words_.emplace_back(word);
    // Words that stand together, as they were typed, score once more.
    if (words.size() > 1) words_.emplace_back(fmt::to_string(fmt::join(words, " ")));
  }

  void Consider(const TableItem& table) {
    const TableName& name = table.entry.name;
    if (!MayMatch({name.space, name.name, table.profile.words, table.packed_tags})) return;
    const TableContents contents = table.Contents();
    best_.assign(words_.size(), {});
    Look(kInName, name.name);
    Look(kInSchema, name.space);
    Look(kInComment, table.profile.Comment());
    LookAtTags(contents.tags);
    for (const TaggedColumn& column : contents.columns) {
      Look(kInColumn, column.name, column.name);
      Look(kInColumnComment, column.comment, column.name);
      Look(kInField, column.inner_words, column.name);
      for (const governance::Tag& tag : column.tags) {
        Look(kInColumnTag, tag.name, column.name);
        Look(kInColumnTag, tag.value, column.name);
      }
    }
    if (IsFound()) Keep({table.label, table.Type(), std::string(table.profile.Comment()), table.Owner()});
  }

  void Consider(const SchemaItem& schema) {
    best_.assign(words_.size(), {});
    Look(kInName, schema.name);
    Look(kInComment, schema.Comment());
    LookAtTags(schema.tags);
    if (IsFound()) Keep({DisplayName(schema.name), "schema", schema.Comment(), schema.owner});
  }

  std::vector<SearchHit> Best(std::size_t limit) && {
    const auto end = hits_.begin() + static_cast<std::ptrdiff_t>(std::min(limit, hits_.size()));
    std::partial_sort(hits_.begin(), end, hits_.end());
    hits_.erase(end, hits_.end());
    return std::move(hits_);
  }

 private:
  struct Match {
    double score = 0;
    std::string_view place = {};
    std::string_view which = {};  // The column, or the tag.
  };

  // Most tables end here.
  bool MayMatch(std::initializer_list<std::string_view> texts) {
    folded_.clear();
    for (const std::string_view text : texts) governance::AppendFolded(folded_, text);
    return std::ranges::all_of(std::span(words_).first(required_),
                               [&](const SearchWord& word) { return word.MayBeIn(folded_); });
  }

  void Look(const SearchPlace& place, std::string_view text, std::string_view which = {}) {
    if (text.empty()) return;
    folded_.clear();
    governance::AppendFolded(folded_, text);
    for (std::size_t i = 0; i < words_.size(); ++i) {
      const double score = place.weight > best_[i].score ? place.weight * words_[i].FitIn(folded_) : 0;
      if (score > best_[i].score) best_[i] = {score, place.label, which};
    }
  }

  void LookAtTags(const governance::Tags& tags) {
    for (const governance::Tag& tag : tags) {
      Look(kInTag, tag.name, tag.name);
      Look(kInTag, tag.value, tag.name);
    }
  }

  bool IsFound() const {
    return std::ranges::all_of(std::span(best_).first(required_),
                               [](const Match& match) { return match.score > 0; });
  }

  void Keep(SearchHit hit) {
    std::vector<std::string> places;
    for (const auto& [score, place, which] : best_) {
      hit.score += score;
      std::string text(place);
      if (!which.empty()) (text += ' ') += which;
      if (score > 0 && std::ranges::count(places, text) == 0) places.push_back(std::move(text));
    }
    hit.score = std::round(hit.score * 10) / 10;
    hit.matched = fmt::to_string(fmt::join(places, ", "));
    hits_.push_back(std::move(hit));
  }

  std::vector<SearchWord> words_;
  const std::size_t required_;
  std::string folded_;
  std::vector<Match> best_;  // For each word, in the thing at hand.
  std::vector<SearchHit> hits_;
};

}  // namespace

engine::ListedRelation Search(Context& context, const sql::Show& search) {
  using enum TypeKind;
  Searcher searcher(SplitWords(search.argument.value()));
  const auto consider = [&](const auto& item) {
    context.cancellation.ThrowIfRequested();
    searcher.Consider(item);
  };
  Inventory(context.resolver).Visit(Freshness::kQuick, consider, consider);
  const auto hits = std::make_shared<const std::vector<SearchHit>>(std::move(searcher).Best(search.limit));
  return {{Column("name", kString), Column("type", kString), Column("comment", kString),
           Column("owner", kString), Column("matched", kString), Column("score", kDouble)},
          [hits](const RowVisitor& visit) {
            for (const auto& [name, type, comment, owner, matched, score] : *hits)
              visit({Cell{name}, Cell{type}, NullIfEmpty(comment), Cell{owner}, Cell{matched}, Cell{score}});
          }};
}

}  // namespace lochan::commands
