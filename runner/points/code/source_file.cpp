#include "runner/points/code/source_file.h"

#include <algorithm>
#include <filesystem>

#include "runner/points/code/go_syntax.h"

namespace miscue {

SourceFile::SourceFile(std::string path, std::string text)
    : path_(std::move(path)),
      text_(std::move(text)),
      language_(language_of(path_)),
      tokens_(text_, language_),
      functions_(find_functions(tokens_, language_)) {
  for (std::string_view rest = text_; !rest.empty();
       rest.remove_prefix(std::min(lines_.back().size() + 1, rest.size())))
    lines_.push_back(rest.substr(0, rest.find('\n')));
  if (language_ != Language::kGo) {
    for (size_t token = 0; token < tokens_.size(); ++token) code_lines_.emplace(tokens_[token].line, token);
    return;
  }
  for (const GoFunction& function : parse_go(tokens_)) {
    for (const size_t token : function.statements) code_lines_.emplace(tokens_[token].line, token);
    for (const size_t token : function.lists) code_lines_.emplace(tokens_[token].line, token);
    for (const GoSelect& select : function.selects) code_lines_.emplace(tokens_[select.keyword].line, select.keyword);
  }
}

bool SourceFile::is_generated() const {
  if (language_ == Language::kNative) return contains(text_, "\n# 1 \"") || contains(text_, "\n#line ");
  return contains(text_, "\n//# sourceMappingURL=");
}

std::string_view SourceFile::line(int number) const {
  constexpr std::string_view kBlank = " \t\r\f\v";
  std::string_view text = number >= 1 && number <= std::ssize(lines_) ? lines_[number - 1] : "";
  text.remove_prefix(std::min(text.find_first_not_of(kBlank), text.size()));
  return text.substr(0, text.find_last_not_of(kBlank) + 1);
}

int SourceFile::column_of(size_t token) const {
  if (token >= tokens_.size()) return 0;
  return static_cast<int>(count_characters({lines_[tokens_[token].line - 1].begin(), tokens_[token].text.begin()}));
}

LineRange SourceFile::lines_of(const Function& function) const {
  return {function.first_line, tokens_[std::min(function.last, tokens_.size() - 1)].last_line};
}

std::string SourceFile::package() const {
  if (language_ != Language::kJava && language_ != Language::kGo) return std::filesystem::path(path_).stem();
  std::string name;
  for (size_t at = 1; tokens_[0].is("package") && at < tokens_.size() && !tokens_[at].is(";"); ++at)
    name += tokens_[at].text;
  return name;
}

}  // namespace miscue
