#include "runner/secrets/forms.h"

#include <cctype>

#include "fixture/base/encodings.h"

namespace miscue {

std::string escaped_pattern(std::string_view value) {
  std::string pattern;
  for (size_t at = 0; at < value.size();) {
    if (std::isalnum(static_cast<unsigned char>(value[at])) != 0) {
      pattern += value[at++];
      continue;
    }
    std::string plain;
    std::string in_url;
    const char first = value[at];
    do {
      const std::string code = hex(static_cast<unsigned char>(value[at]), 2);
      plain += cat("\\x", code);
      in_url += cat("(?:%(?:25)?|\\\\+x)", code);
    } while (++at < value.size() && continues_character(value[at]));
    const bool is_control = std::iscntrl(static_cast<unsigned char>(first)) != 0;
    pattern += cat(R"((?:\\*)", plain, "|(?i:", in_url, R"()|(?:\\+u[[:xdigit:]]{4}){1,2}|&#?\w+;)",
                   first == ' ' ? R"(|\+)" : "", is_control ? R"(|\\+[bfnrt])" : "", ")");
  }
  return pattern;
}

Strings base64_forms(std::string_view value) {
  Strings forms;
  for (size_t offset = 0; offset < 3; ++offset) {
    const std::string bytes = std::string(offset, '\0').append(value);
    const std::string whole = base64(bytes);
    // The letters at both ends also have bits of what stands around the value.
    const size_t from = (offset * 8 + 5) / 6;
    const std::string form = forms.emplace_back(whole.substr(from, bytes.size() * 8 / 6 - from));
    if (form.find_first_of("+/") == std::string::npos) continue;
    forms.push_back(replace_all(replace_all(form, "+", "-"), "/", "_"));
    forms.push_back(replace_all(replace_all(form, "+", "%2B"), "/", "%2F"));
  }
  return forms;
}

bool is_base64_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains("+/-_", {&letter, 1});
}

}  // namespace miscue
