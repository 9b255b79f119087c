#include "runner/run/transcript.h"

#include "runner/secrets/guess.h"

namespace miscue {

void Transcript::watch(const Matcher& matcher, const Lookup& lookup) {
  Question& question = questions_[&matcher] = {matcher.bind(lookup)};
  question.bound.combine([&question](const Matcher&) {
    question.found.push_back(false);
    return false;
  });
  // Growing by steps would for a moment need twice the room. Pages that are never touched cost nothing.
  window_.reserve(kWindow);
}

void Transcript::append(std::string_view bytes) {
  const size_t limit = questions_.empty() ? 16 * kTail : kWindow;
  while (!bytes.empty()) {
    if (window_.size() == limit) slide(questions_.empty() ? 2 * kTail : kOverlap);
    const std::string_view piece = bytes.substr(0, limit - window_.size());
    window_ += piece;
    size_ += piece.size();
    bytes.remove_prefix(piece.size());
  }
}

void Transcript::slide(size_t keep) {
  const Excerpt excerpt{window_, size_ == window_.size(), false};
  for (auto& entry : questions_) {
    auto found = entry.second.found.begin();
    entry.second.bound.combine([&](const Matcher& simple) {
      *found = *found || simple.found_in(excerpt);
      return *found++;
    });
  }
  window_.erase(0, window_.size() - keep);
}

bool Transcript::matches(const Matcher& matcher) const {
  const Question& question = questions_.at(&matcher);
  const Excerpt excerpt{window_, size_ == window_.size(), true};
  auto found = question.found.begin();
  return question.bound.combine([&](const Matcher& simple) { return *found++ || simple.found_in(excerpt); });
}

bool Transcript::wants_absence(const Matcher& matcher) const {
  // The work doubles with each.
  constexpr size_t kMostTried = 10;
  const Question& question = questions_.at(&matcher);
  const Excerpt excerpt{window_, size_ == window_.size(), true};
  std::vector<bool> answers;
  question.bound.combine([&](const Matcher& simple) {
    answers.push_back(question.found[answers.size()] || simple.found_in(excerpt));
    return false;
  });
  // Each bit of `gone` takes away one text, and the last bit all that remain.
  for (size_t gone = 1; gone < size_t{1} << std::min(answers.size(), kMostTried); ++gone) {
    size_t index = 0;
    const auto without = [&](const Matcher&) {
      const bool is_gone = (gone >> std::min(index, kMostTried - 1) & 1U) != 0;
      return answers[index++] && !is_gone;
    };
    if (question.bound.combine(without)) return true;
  }
  return false;
}

std::string Transcript::tail(size_t most) const {
  size_t start = safe_cut(window_, window_.size() - std::min(window_.size(), most));
  while (start > 0 && start < window_.size() && continues_character(window_[start])) ++start;
  return cat(window_.size() - start < size_ ? "..." : "", std::string_view(window_).substr(start));
}

}  // namespace miscue
