#include "runner/model/phrases.h"

#include <algorithm>

namespace miscue {

std::string Phrases::text(std::string text) const {
  for (const auto& [folder, variable] : record_.folders) {
    if (variable == "PWD") continue;
    for (size_t at = text.find(folder); at != std::string::npos; at = text.find(folder, at)) {
      text.replace(at, folder.size(), "$" + variable);
    }
  }
  return text;
}

std::string Phrases::process(const std::string& command, const std::string& thread) const {
  // With this and the data below, a row of a timeline fits on one line.
  constexpr size_t kLongest = 40;
  Strings words;
  for (const std::string_view word : split(command, ' '))
    words.emplace_back(word.starts_with('/') ? base_name(word) : word);
  const std::string name = command.empty() ? "(the runner's shell)" : shorten(text(join(words, " ")), kLongest);
  return printable(thread.empty() ? name : cat(name, " [", thread, "]"));
}

std::string Phrases::operation(const OperationRecord& seen) const {
  constexpr size_t kDataShown = 32;
  constexpr size_t kCodeShown = 72;
  Strings words = {seen.call};
  for (const std::string& path : seen.paths) words.push_back(text(path));
  if (seen.port != OperationRecord::kNone) words.push_back(cat("port ", seen.port));
  if (words.size() == 1 && seen.fd != OperationRecord::kNone) words.push_back(cat("fd ", seen.fd));
  if (!seen.mode.empty() && seen.mode != "read") words.push_back("(" + seen.mode + ")");
  if (!seen.data.empty())
    words.push_back(seen.is_in_code() ? " " + shorten(seen.data, kCodeShown) : quote(shorten(seen.data, kDataShown)));
  if (!seen.result.empty() && seen.result != "ok") words.push_back("= " + seen.result);
  return printable(join(words, " "));
}

std::string table(const std::vector<Strings>& rows, std::string_view indent) {
  std::vector<size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], count_characters(row[i]));
  }
  std::string text;
  for (const Strings& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      line += row[i];
      if (i + 1 < row.size()) line.append(widths[i] - count_characters(row[i]) + 2, ' ');
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string shell_words(const Strings& words) {
  Strings quoted;
  for (const std::string& word : words) {
    const bool is_plain = !word.empty() && std::ranges::all_of(word, [](char letter) {
      return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains("_./-=+:,@%", {&letter, 1});
    });
    quoted.push_back(is_plain ? word : cat("'", replace_all(word, "'", R"('\'')"), "'"));
  }
  return join(quoted, " ");
}

std::string indented(std::string_view text, std::string_view indent) {
  std::string lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = text.substr(0, end > 0 && text[end - 1] == '\r' ? end - 1 : end);
    lines += cat(line.empty() ? "" : indent, printable(line), "\n");
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

}  // namespace miscue
