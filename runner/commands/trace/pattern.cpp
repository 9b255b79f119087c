#include "runner/commands/trace/pattern.h"

#include <algorithm>
#include <utility>

#include "runner/commands/trace/noise.h"

namespace miscue {
namespace {

constexpr size_t kLongestCommand = 48;
constexpr size_t kLongestData = 24;

/// As a scalar inside YAML's braces, where `${` is a variable.
std::string scalar(const std::string& text) {
  const bool is_plain =
      !text.empty() && !contains("*@-~ ", text.substr(0, 1)) && !text.ends_with(' ') && text != "null" &&
      text != "true" && text != "false" && text != "Null" && text != "NULL" &&
      std::ranges::all_of(text, [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains("_./-*=+@ ", {&letter, 1});
      });
  return is_plain ? text : quote(text);
}

/// The start of what was written, as far as it is plain text.
std::string telling_data(const std::string& data) {
  const auto end = std::ranges::find_if(data, [](char letter) { return letter < ' ' || letter > '~'; });
  const std::string text = std::string(data.begin(), end).substr(0, kLongestData);
  return text.size() >= 2 || text.size() + 1 >= data.size() ? text : "";
}

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

std::string Pattern::filters() const {
  const auto literal = [](const std::string& text) { return scalar(Text::literal(text).source); };
  Strings parts;
  if (family != Family::kOther) parts.push_back("call: " + family_names()[static_cast<size_t>(family)]);
  if (!path.empty()) parts.push_back("path: " + scalar(path));
  if (port != OperationRecord::kNone) parts.push_back(cat("port: ", port));
  if (fd != OperationRecord::kNone) parts.push_back(cat("fd: ", fd));
  if (stream) parts.emplace_back("stream: true");
  if (mode != OpenMode::kRead) parts.emplace_back(mode == OpenMode::kCreate ? "mode: create" : "mode: write");
  if (!data.empty() && family != Family::kOther) parts.push_back("data: " + literal(data));
  Strings texts;
  for (const std::string& part : process) texts.push_back(literal(part));
  if (!texts.empty())
    parts.push_back(texts.size() == 1 ? "process: " + texts[0] : cat("process: [", join(texts, ", "), "]"));
  if (!thread.empty()) parts.push_back("thread: " + literal(thread));
  if (nth != 1) parts.push_back(cat("nth: ", nth));
  return join(parts, ", ");
}

PatternMaker::PatternMaker(const RunRecord& record, const Vocabulary& vocabulary)
    : record_(record), vocabulary_(vocabulary), temporary_(record.folder("TMPDIR")), cwd_(record.folder("PWD")) {}

std::string PatternMaker::lasting_path(const std::string& path) const {
  const auto pattern = [this](const std::string& text) {
    return Text::literal(vocabulary_.masked(Glob::escape(text), "*")).source;
  };
  const auto below = [&](const std::string& folder) { return pattern(path.substr(folder.size() + 1)); };
  if (path.starts_with(temporary_ + "/")) {
    // What lies right in TMPDIR has a random name.
    const size_t end = path.find('/', temporary_.size() + 1);
    return end == std::string::npos ? "${TMPDIR}/*" : below(path.substr(0, end));
  }
  for (const auto& [folder, variable] : record_.folders) {
    if (path == folder) return cat("${", variable, "}");
    if (path.starts_with(folder + "/")) return below(folder);
  }
  const std::vector<std::string_view> parts = split(path, '/');
  if (parts.size() >= 2 && parts[0] == "proc" && is_number(parts[1])) {
    return parts.size() == 2 ? "/proc/*" : "/proc/*/" + below(cat("/proc/", parts[1]));
  }
  // The folders above the working one may be those of the checkout.
  for (std::string above = cwd_; std::ranges::count(above, '/') > 1; above.resize(above.rfind('/'))) {
    if (path.starts_with(above + "/")) return below(above);
  }
  return pattern(path);
}

// The first part is one unbroken stretch: from the name of the program, or of the script that an interpreter was given,
// up to the first argument that will not be the same next time. The second is what follows the last such argument.
Strings PatternMaker::lasting_command(std::string command) const {
  constexpr std::string_view kFolder = "/\x01";
  command = replace_all(command, temporary_.substr(0, temporary_.rfind('/')), kFolder);
  if (cwd_.size() > 1) command = replace_all(command, cwd_, kFolder);
  command = vocabulary_.secrets().mask(command, kFolder);
  const std::vector<std::string_view> words = split(command, ' ');
  if (words.empty()) return {};
  const auto is_passing = [&](std::string_view word) {
    return contains(word, kFolder) || word.starts_with('/') || (word.size() > 3 && is_number(word)) ||
           !vocabulary_.lasts(word);
  };
  const bool runs_script =
      words.size() > 1 && contains(words[1], "/") && (contains(base_name(words[1]), ".") || is_interpreter(words[0])) &&
      !words[1].starts_with('-') && !words[1].starts_with(cat(kFolder, "/tmp/")) && !is_passing(base_name(words[1]));
  size_t next = runs_script ? 1 : 0;
  const std::string_view name = base_name(words[next++]);
  if (!vocabulary_.lasts(name)) return {};
  const auto is_short = [](const char* from, const char* to) {
    return std::cmp_less_equal(to - from, kLongestCommand);
  };
  while (next < words.size() && !is_passing(words[next]) && is_short(name.begin(), words[next].end())) ++next;
  Strings parts = {{name.begin(), words[next - 1].end()}};
  size_t tail = words.size();
  while (tail > next && !is_passing(words[tail - 1]) && is_short(words[tail - 1].begin(), words.back().end())) --tail;
  if (tail > next && tail < words.size() && is_passing(words[tail - 1]))
    parts.emplace_back(words[tail].begin() - 1, words.back().end());
  return parts;
}

Pattern PatternMaker::describe(const Op& op) const {
  const Strings& words = record_.trace.words;
  if (op.family == Family::kOther) return {.data = words[op.data]};
  const auto [command, is_new] = commands_.try_emplace(op.process);
  if (is_new) command->second = lasting_command(words[op.process]);
  Pattern pattern{.family = op.family, .mode = op.mode, .process = command->second};
  if (op.port != OperationRecord::kNone) {
    if (op.port != 0 && vocabulary_.lasts(cat(op.port))) pattern.port = op.port;
  } else if (op.path != 0) {
    const Trace::Word word = op.second_path != 0 ? op.second_path : op.path;
    std::string& path = paths_[word];
    if (path.empty()) path = lasting_path(words[word]);
    pattern.path = path;
  } else {
    pattern.fd = op.fd;
  }
  if (op.family == Family::kWrite) {
    // The run's folder has another name next time.
    std::string data = vocabulary_.masked(words[op.data], {"\0", 1});
    // Only the first bytes were kept, and they may end inside a secret.
    const std::vector<Secrets::Part> cut = vocabulary_.secrets().parts_of(data + "...");
    if (!cut.empty()) data.resize(std::min(data.size(), cut.front().from));
    const std::string run_folder = cat("/", base_name(temporary_.substr(0, temporary_.rfind('/'))));
    pattern.data = telling_data(data.substr(0, std::min(data.find(run_folder), data.find(cwd_))));
  }
  return pattern;
}

PatternFilter::PatternFilter(Pattern pattern, const RunRecord& record)
    : pattern_(std::move(pattern)), words_(record.trace.words) {
  if (!pattern_.path.empty())
    glob_.emplace(Text{pattern_.path}, [&record](const std::string& name) { return Binding{record.folder(name)}; });
}

bool PatternFilter::fits_path(Trace::Word path) {
  if (path == 0) return false;
  const auto [known, is_new] = known_paths_.try_emplace(path);
  if (is_new) known->second = glob_->matches(words_[path]);
  return known->second;
}

bool PatternFilter::fits(const Trace::Op& op) {
  const Pattern& wanted = pattern_;
  if (op.family != wanted.family) return false;
  if (op.family == Family::kOther) return words_[op.data] == wanted.data;
  const auto is_in_command = [&](const std::string& part) { return contains(words_[op.process], part); };
  return (wanted.port == OperationRecord::kNone || op.port == wanted.port) &&
         (wanted.fd == OperationRecord::kNone || op.fd == wanted.fd) && (!wanted.stream || op.channel != 0) &&
         op.mode >= wanted.mode && contains(words_[op.data], wanted.data) &&
         (wanted.thread.empty() || words_[op.thread_name] == wanted.thread) &&
         std::ranges::all_of(wanted.process, is_in_command) &&
         (!glob_ || fits_path(op.path) || fits_path(op.second_path));
}

}  // namespace miscue
