#include "runner/commands/trace/vocabulary.h"

#include <algorithm>

namespace miscue {
namespace {

/// Calls `take` with each run of letters, digits and underscores, and with each run of anything else.
template <typename Take>
void for_each_part(std::string_view text, Take take) {
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  while (!text.empty()) {
    const bool is_word = is_letter(text.front());
    const size_t size =
        std::ranges::find_if(text, [&](char letter) { return is_letter(letter) != is_word; }) - text.begin();
    take(text.substr(0, size), is_word);
    text.remove_prefix(size);
  }
}

/// A run that goes wrong has words that no other had. mkstemp(3) gives six small letters once in 180 times.
bool looks_like_a_word(std::string_view part) {
  // Most words are no longer than this, and random ids mostly are.
  constexpr size_t kLongest = 9;
  return part.size() <= kLongest &&
         std::ranges::all_of(part, [](unsigned char letter) { return std::islower(letter); });
}

}  // namespace

void Vocabulary::learn(const Trace& run) {
  std::unordered_set<size_t> common;
  const auto note = [&](std::string_view part, bool is_word) {
    const size_t hash = std::hash<std::string_view>()(part);
    if (is_word && (runs_ == 0 || common_.contains(hash))) common.insert(hash);
  };
  for (const std::string& text : run.words) for_each_part(text, note);
  secrets_.find_in(join(run.words, "\n"));
  for (const Trace::Op& op : run.ops) {
    if (op.port != OperationRecord::kNone) note(cat(op.port), true);
  }
  common_ = std::move(common);
  ++runs_;
}

std::string Vocabulary::masked(std::string_view whole, std::string_view stand_in) const {
  std::string text = secrets_.mask(whole, stand_in);
  if (runs_ < 2) return text;
  std::string kept;
  for_each_part(text, [&](std::string_view part, bool is_word) {
    kept +=
        !is_word || looks_like_a_word(part) || common_.contains(std::hash<std::string_view>()(part)) ? part : stand_in;
  });
  return kept;
}

}  // namespace miscue
