#include "runner/commands/trace/pattern.h"

#include <algorithm>
#include <utility>

#include "fixture/base/json.h"

namespace miscue {
namespace {

/// With both, a point still fits on one line of its file.
constexpr size_t kLongestCommand = 48;
constexpr size_t kLongestData = 24;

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

Point Pattern::point() const {
  // A scenario file is UTF-8, and a trial must match only what the file would.
  const auto in_utf8 = [](const std::string& text) {
    return is_utf8(text) ? text : parse_json(quote(text)).get<std::string>();
  };
  Point point{.nth = static_cast<int64_t>(nth)};
  if (family == Family::kOther) {
    point.name = data;
    return point;
  }
  SyscallSelector& call = point.selector.emplace<SyscallSelector>(SyscallSelector{family});
  if (!path.empty()) call.path = Text{in_utf8(path)};
  if (port != OperationRecord::kNone) call.port = Text{cat(port)};
  if (fd != OperationRecord::kNone) call.fd = fd;
  if (stream) call.stream = true;
  if (mode != OpenMode::kRead) call.mode = mode;
  if (!data.empty()) call.data = Matcher::containing({data});
  Strings parts(process.size());
  std::ranges::transform(process, parts.begin(), in_utf8);
  if (!parts.empty()) point.process = Matcher::containing(parts);
  if (!thread.empty()) point.thread = Text::literal(in_utf8(thread));
  return point;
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

// The first part runs without a gap from the name of the program, or of the script that an interpreter was given,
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

Pattern PatternMaker::describe(const Trace::Op& op) const {
  const Strings& words = record_.trace.words;
  if (op.family == Family::kOther) return {.data = words[op.data]};
  const auto [command, is_new] = commands_.try_emplace(op.process);
  if (is_new) command->second = lasting_command(words[op.process]);
  Pattern pattern{.family = op.family, .mode = op.mode, .process = command->second};
  if (op.port != OperationRecord::kNone) {
    // On a port that the kernel picked, only the descriptor tells one connection from the process's other files.
    const bool lasts = op.port != 0 && vocabulary_.lasts(cat(op.port));
    if (lasts) pattern.port = op.port;
    if (!lasts && is_among(op.family, {Family::kRead, Family::kWrite, Family::kClose})) pattern.fd = op.fd;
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
