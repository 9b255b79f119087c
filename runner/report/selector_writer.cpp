#include "runner/report/selector_writer.h"

#include <algorithm>
#include <utility>

#include "runner/trace/glob.h"

namespace miscue {
namespace {

constexpr size_t kLongestCommand = 48;
constexpr size_t kLongestData = 24;

/// As a scalar inside YAML's braces, where `${` is a variable.
std::string scalar(const std::string& text) {
  const bool is_plain =
      !text.empty() && !contains("*@-~ ", text.substr(0, 1)) && !text.ends_with(' ') && text != "null" &&
      text != "Null" && text != "NULL" && std::ranges::all_of(text, [](char letter) {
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

SelectorWriter::SelectorWriter(const RunRecord& record) : record_(record), temporary_(record.folder("TMPDIR")) {
  for (size_t index = 0; index < record.sightings.size(); ++index) {
    const Sighting& seen = record.sightings[index];
    by_kind_[seen.call].push_back(index);
    for (const std::string& path : seen.paths) {
      std::vector<size_t>& same_name = by_kind_[cat(seen.call, "/", base_name(path))];
      if (same_name.empty() || same_name.back() != index) same_name.push_back(index);
    }
  }
}

std::string SelectorWriter::lasting_path(const std::string& path) const {
  const auto below = [&path](const std::string& folder) {
    return Text::literal(Glob::escape(path.substr(folder.size() + 1))).source;
  };
  if (path.starts_with(temporary_ + "/")) {
    // What lies right in TMPDIR has a random name.
    const size_t end = path.find('/', temporary_.size() + 1);
    return end == std::string::npos ? "${TMPDIR}/*" : below(path.substr(0, end));
  }
  for (const auto& [folder, variable] : record_.folders) {
    if (path == folder && variable != "PWD") return cat("${", variable, "}");
    if (path.starts_with(folder + "/")) return below(folder);
  }
  const std::vector<std::string_view> parts = split(path, '/');
  if (parts.size() >= 2 && parts[0] == "proc" && is_number(parts[1])) {
    return parts.size() == 2 ? "/proc/*" : "/proc/*/" + below(cat("/proc/", parts[1]));
  }
  return Text::literal(Glob::escape(path)).source;
}

// It must be a part of the command line, so it is one unbroken stretch: from the name of the program, or of the script
// that an interpreter was given, up to the first argument that will not be the same next time.
std::string SelectorWriter::lasting_command(const std::string& command) const {
  const std::vector<std::string_view> words = split(command, ' ');
  if (words.empty()) return {};
  const auto is_passing = [this](std::string_view word) {
    const std::string run_folder = temporary_.substr(0, temporary_.rfind('/'));
    return contains(word, run_folder) || (word.size() > 3 && is_number(word));
  };
  size_t first = 0;
  if (words.size() > 1 && contains(words[1], "/") && contains(base_name(words[1]), ".") &&
      !contains(words[1], temporary_))
    first = 1;
  const std::string_view name = base_name(words[first]);
  const char* end = name.end();
  for (size_t i = first + 1; i < words.size() && !is_passing(words[i]) && !words[i].starts_with('/'); ++i) {
    if (std::cmp_greater(words[i].end() - name.begin(), kLongestCommand)) break;
    end = words[i].end();
  }
  return {name.begin(), end};
}

SelectorWriter::Selector SelectorWriter::write(size_t index) {
  const Sighting& seen = record_.sightings[index];
  const std::string path = seen.paths.empty() || seen.port != Sighting::kNone ? "" : lasting_path(seen.paths.back());
  const bool by_fd = path.empty() && seen.port == Sighting::kNone && seen.fd != Sighting::kNone;
  const std::string mode = seen.mode == "read" ? "" : seen.mode;
  // The run's folder has another name next time.
  const std::string lasting_data = seen.data.substr(0, seen.data.find("/miscue-"));
  const std::string data = path.empty() ? telling_data(lasting_data) : "";
  const std::string command = lasting_command(seen.process);

  std::string filters = "call: " + seen.call;
  if (!path.empty()) filters += ", path: " + scalar(path);
  if (seen.port != Sighting::kNone) filters += cat(", port: ", seen.port);
  if (by_fd) filters += cat(", fd: ", seen.fd);
  if (!mode.empty()) filters += ", mode: " + mode;
  if (!data.empty()) filters += ", data: " + scalar(Text::literal(data).source);
  if (!command.empty()) filters += ", process: " + scalar(Text::literal(command).source);

  const Glob glob(Text{path}, [this](const std::string& name) { return Binding{record_.folder(name)}; });
  const auto fits = [&](const Sighting& other) {
    return (path.empty() ||
            std::ranges::any_of(other.paths, [&glob](const std::string& one) { return glob.matches(one); })) &&
           (seen.port == Sighting::kNone || other.port == seen.port) && (!by_fd || other.fd == seen.fd) &&
           (mode.empty() || other.mode == mode || (mode == "write" && other.mode == "create")) &&
           contains(other.data, data) && contains(other.process, command);
  };
  const bool has_fixed_name = !path.empty() && !path.ends_with('*');
  const std::vector<size_t>& candidates =
      by_kind_[has_fixed_name ? cat(seen.call, "/", base_name(seen.paths.back())) : seen.call];
  Count& count = counts_[filters];
  for (; count.next < candidates.size() && candidates[count.next] <= index; ++count.next) {
    if (fits(record_.sightings[candidates[count.next]])) ++count.fitting;
  }
  return {filters, count.fitting};
}

}  // namespace miscue
