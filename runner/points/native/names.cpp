#include "runner/points/native/names.h"

// Or else libiberty declares it again, and differently.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <algorithm>
#include <array>
#include <memory>

namespace miscue {
namespace {

/// Empty if the symbol is not mangled in that way.
std::string demangled(char* (*demangle)(const char*, int), const std::string& symbol, int options) {
  const std::unique_ptr<char, void (*)(void*)> name(demangle(symbol.c_str(), options), free);
  if (!name) return {};
  std::string text = replace_all(name.get(), "(anonymous namespace)::", "");
  for (size_t tag = 0; (tag = text.find("[abi:")) != std::string::npos;) text.erase(tag, text.find(']', tag) - tag + 1);
  return text;
}

size_t closing_bracket(std::string_view name, size_t open) {
  size_t at = open;
  for (int depth = 0; at < name.size(); ++at) {
    if (name[at] == '<') ++depth;
    if (name[at] == '>' && name[at - 1] != '-' && --depth == 0) break;
  }
  return std::min(at, name.size() - 1);
}

std::string without_generics(std::string_view name, bool keeps_trait = false) {
  std::string plain;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name[at] != '<' || plain.ends_with("operator") || plain.ends_with("operator<")) {
      plain += name[at];
      continue;
    }
    const size_t close = closing_bracket(name, at);
    std::string inner = without_generics(name.substr(at + 1, close - at - 1));
    // Rust names a method's type as <Type>, <Type as Trait>, module::<impl Type> or module::<impl Trait for Type>.
    if (at == 0 || inner.starts_with("impl ")) {
      if (!keeps_trait) inner = inner.substr(0, inner.find(" as "));
      plain = keeps_trait ? inner : inner.substr(inner.rfind(' ') + 1);
    } else if (plain.ends_with("::")) {
      plain.resize(plain.size() - 2);
    }
    at = close;
  }
  return plain;
}

std::string without_spaces(std::string_view text) { return replace_all(text, " ", ""); }

bool is_identifier_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

}  // namespace

SourceName::SourceName(std::string_view symbol) {
  constexpr std::array kSuffixes = {".cold",  ".part.",     ".constprop.", ".isra.",      ".specialized.",
                                    ".llvm.", ".lto_priv.", ".__uniq.",    ".localalias", "@"};
  size_t end = symbol.size();
  for (const char* suffix : kSuffixes) {
    // Rust writes "::" as "..", so such a dot starts no suffix.
    const size_t at = symbol.find(suffix);
    if (at > 0 && at < end && symbol[at - 1] != '.') end = at;
  }
  is_clone = end < symbol.size();
  is_fragment = contains(symbol.substr(end), ".cold") || contains(symbol.substr(end), ".part.");
  const std::string base(symbol.substr(0, end));

  // Rust's older mangling is also valid C++, with a hash for its last name.
  full = path = demangled(rust_demangle, base, 0);
  is_rust = !full.empty();
  if (!is_rust) {
    full = demangled(cplus_demangle_v3, base, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
    path = demangled(cplus_demangle_v3, base, DMGL_ANSI);
    // A thunk only passes its call on to the function itself.
    is_fragment = is_fragment || base.starts_with("_ZT");
  }
  if (full.empty()) full = path = base;
  plain = without_generics(path);
  identity = is_rust ? without_generics(path, true) : plain == path ? full : plain;
}

FunctionName::FunctionName(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon != std::string::npos && text.substr(colon, 2) != "::") {
    file_ = base_name(text.substr(0, colon));
    text.remove_prefix(colon + 1);
  }
  text_ = without_spaces(replace_all(text, "(anonymous namespace)::", ""));
  if (text_.starts_with("::")) text_.erase(0, 2);
  // An operator or a closure has no name of its own in a symbol.
  if (contains(text_, "operator") || contains(text_, "{")) return;
  word_ = last_name(without_generics(text_.substr(0, text_.find('('))));
  std::erase_if(word_, [](char letter) { return letter == '~'; });
  word_.erase(std::ranges::find_if_not(word_, is_identifier_letter), word_.end());
}

Fit FunctionName::fit(std::string_view symbol, const SourceName& name) const {
  if (symbol == text_) return Fit::kWhole;
  Fit best = Fit::kNone;
  const auto consider = [&](std::string_view form, Fit whole, Fit end) {
    const std::string tight = without_spaces(form);
    best = std::max(best, tight == text_ ? whole : tight.ends_with("::" + text_) ? end : Fit::kNone);
  };
  for (const std::string* form : {&name.full, &name.path, &name.plain}) consider(*form, Fit::kWhole, Fit::kEnd);
  consider(name.full.substr(0, name.full.rfind(')') + 1), Fit::kWholeButForConst, Fit::kEndButForConst);
  return best;
}

std::string_view last_name(std::string_view path) {
  const size_t colons = path.rfind("::");
  return colons == std::string::npos ? path : path.substr(colons + 2);
}

}  // namespace miscue
