#include "runner/stage/transcript.h"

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
    if (window_.size() == limit) slide(questions_.empty() ? kTail : kOverlap);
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

std::string Transcript::tail(size_t most) const {
  size_t start = window_.size() - std::min(window_.size(), most);
  while (start > 0 && start < window_.size() && continues_character(window_[start])) ++start;
  return window_.substr(start);
}

}  // namespace miscue
