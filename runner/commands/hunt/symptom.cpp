#include "runner/commands/hunt/symptom.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "fixture/base/json.h"

namespace miscue {
namespace {

/// A shorter text turns up in any output, and a longer one would not fit on its line of the file.
constexpr size_t kShortestSign = 4;
constexpr size_t kLongestSign = 72;
constexpr int kNearlyAsTelling = 1;

/// The parts of a line between those that will differ in another run, checkout or revision.
Strings lasting_pieces(std::string line, const RunRecord& run) {
  static const RE2 changing(R"(\x1b\[[\d;]*m|[\x00-\x1f])"           // colours and control characters
                            R"(|\S*\x01\S*|(^|[\s'"(=])/[^\s'")]+)"  // the run's folders, and absolute paths
                            R"(|\w*\d{3}\w*)"                        // ids and ports
                            R"(|\d+(\.\d+)? ?m?s\b|\d+\.\d+)"        // times
                            R"(|: ?\d+:(\d+)?|:\d+|line \d+)"        // places in source
                            R"(|\S*tmp\w*[.\w]{6}\S*|REDACTED)",     // temporary names, and secrets
                            RE2::Latin1);
  for (const auto& [folder, variable] : run.folders) {
    if (folder.size() > 1) line = replace_all(line, folder, "/\x01");
  }
  RE2::GlobalReplace(&line, changing, "\n");
  Strings pieces;
  // The telling part of a long one is as often at its end.
  std::string clauses;
  for (const std::string_view piece : split(line, '\n'))
    clauses +=
        cat(piece.size() > kLongestSign ? replace_all(replace_all(piece, ", ", "\n"), ": ", "\n") : std::string(piece),
            "\n");
  for (std::string_view piece : split(clauses, '\n')) {
    constexpr std::string_view kEdges = " :,'\"()[]-";
    piece.remove_prefix(std::min(piece.find_first_not_of(kEdges), piece.size()));
    if (piece.size() > kLongestSign) piece = piece.substr(0, std::min(piece.rfind(' ', kLongestSign), kLongestSign));
    piece = piece.substr(0, piece.find_last_not_of(kEdges) + 1);
    if (piece.size() >= kShortestSign && is_utf8(std::string(piece))) pieces.emplace_back(piece);
  }
  return pieces;
}

/// The longest part of a piece that has no number in it, if it has one.
std::string part_without_numbers(std::string piece) {
  static const RE2 number(R"([ :=]*\b\d+\b[ ,]*)", RE2::Latin1);
  if (RE2::GlobalReplace(&piece, number, "\n") == 0) return {};
  const std::vector<std::string_view> parts = split(piece, '\n');
  return parts.empty() ? "" : std::string(std::ranges::max(parts, {}, &std::string_view::size));
}

/// An error's own name outweighs a word of complaint, and a line of code or of mere signs outweighs both the other way.
int weight_of(const std::string& piece) {
  static const RE2 names_error(R"(\b(E[A-Z]{3,}|\w+(Error|Exception))\b)");
  static const RE2 complains(
      R"((?i)error|fail|fatal|panic|assert|cannot|unable|not |no such|busy|refused|timed out|exists)");
  // A stack, or a line of source that a runtime quotes.
  static const RE2 is_code(
      R"(^(at |File |throw |raise |Traceback|Node\.js|note: |called `)|[;{]$|\.(rs|py|m?js|c|cpp|go)$)");
  static const RE2 has_word(R"(\pL{2})");
  // What a test runner says of every failure.
  static const RE2 is_label(R"(^(name|code|failureType|operator): )");
  if (RE2::PartialMatch(piece, is_label)) return 0;
  return (RE2::PartialMatch(piece, names_error) ? 4 : 0) + (RE2::PartialMatch(piece, complains) ? 2 : 0) -
         (RE2::PartialMatch(piece, is_code) ? 6 : 0) - (RE2::PartialMatch(piece, has_word) ? 0 : 8);
}

}  // namespace

std::string without_digits(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return text;
}

Symptom::Symptom(const RunRecord& failed, const std::string& usual, Secrets secrets)
    : is_hang_(failed.timed_out), exit_(failed.exit) {
  for (const Output& output : failed.outputs) {
    if (is_hang_ || (output.label != "stdout" && output.label != "stderr")) continue;
    secrets.find_in(output.tail);
    // The first line of a tail is only part of one.
    const std::string text =
        secrets.mask(output.tail.substr(output.tail.size() < output.size ? output.tail.find('\n') + 1 : 0));
    for (const std::string_view line : split(text, '\n')) {
      for (const std::string& piece : lasting_pieces(std::string(line), failed)) {
        if (contains(usual, piece)) continue;
        signs_.push_back({output.label, piece, weight_of(piece)});
        const std::string part = part_without_numbers(piece);
        if (part.size() >= kShortestSign && !contains(usual, part))
          signs_.push_back({output.label, part, weight_of(part)});
      }
    }
  }
  std::ranges::stable_sort(signs_, std::greater(), &Sign::weight);
}

bool Symptom::Sign::is_in(const RunRecord& run) const {
  return std::ranges::any_of(
      run.outputs, [this](const Output& output) { return output.label == stream && contains(output.tail, text); });
}

bool Symptom::ends_like(const RunRecord& run) const {
  return run.timed_out == is_hang_ && (is_hang_ || run.exit == exit_);
}

bool Symptom::is_in(const RunRecord& failed) const {
  const auto has_sign = [this](const Output& output) {
    return output.label == signs_.front().stream &&
           contains(without_digits(output.tail), without_digits(signs_.front().text));
  };
  return ends_like(failed) && (signs_.empty() || std::ranges::any_of(failed.outputs, has_sign));
}

// Every failure of one test runner has much the same words, so most of the signs must be there.
bool Symptom::is_like(const std::string& output) const {
  static const RE2 tells_of_hang("(?i)timed? ?out|deadlock|deadline|hang|killed|cancel", RE2::Latin1);
  if (is_hang_) return RE2::PartialMatch(output, tells_of_hang);
  const std::string text = without_digits(output);
  std::set<std::string> all;
  for (const Sign& sign : signs_) {
    if (sign.weight >= 0 && sign.weight + kNearlyAsTelling >= signs_.front().weight)
      all.insert(without_digits(sign.text));
  }
  return 2 * std::ranges::count_if(all, std::bind_front(contains, text)) > std::ssize(all) || all.empty();
}

bool Symptom::narrow(const RunRecord& failed) {
  if (!ends_like(failed)) return false;
  std::erase_if(signs_, [&failed](const Sign& sign) { return !sign.is_in(failed); });
  return true;
}

std::optional<Checks> Symptom::shows() const {
  if (is_hang_) return Checks{.timed_out = true};
  if (signs_.empty()) return exit_ == 0 ? std::nullopt : std::optional(Checks{.exit = ExitCheck{exit_}});
  const Matcher sign = Matcher::containing({signs_.front().text});
  return signs_.front().stream == "stdout" ? Checks{.out = sign} : Checks{.err = sign};
}

}  // namespace miscue
