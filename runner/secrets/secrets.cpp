#include "runner/secrets/secrets.h"

#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "fixture/base/surroundings.h"
#include "runner/log/log.h"
#include "runner/secrets/forms.h"
#include "runner/secrets/guess.h"

namespace miscue {
namespace {

/// Two different texts seldom share this many bytes by chance.
constexpr size_t kPieceOfSecret = 12;
/// Base64 shares nothing with ordinary text, and is often broken into lines.
constexpr size_t kPieceOfBase64 = 8;
/// Less than this beside a cut says nothing of the value, and would mask the ends of ordinary words.
constexpr size_t kShortestRest = 4;
constexpr std::string_view kCutMark = "...";
/// A regex for more would be slow to make, and its pieces are known anyway.
constexpr size_t kLongestEscaped = 256;

bool is_letter_or_digit(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

std::string longest_word_in(std::string_view text) {
  std::string_view longest;
  for (auto from = text.begin(); from != text.end();) {
    const auto to = std::find_if_not(from, text.end(), is_letter_or_digit);
    if (to - from > std::ssize(longest)) longest = {from, to};
    from = std::find_if(to, text.end(), is_letter_or_digit);
  }
  return std::string(longest);
}

/// Other long values, such as a branch's name or a sentence, share pieces with what a report needs to say.
bool looks_generated(std::string_view value) {
  const std::string word = longest_word_in(value);
  return value.size() > kLongestEscaped ||
         (word.size() >= kPieceOfSecret && word.find_first_of("0123456789") != std::string::npos);
}

}  // namespace

Secrets Secrets::of_environment() {
  Secrets secrets;
  for (const auto& [name, value] : inherited_environment()) secrets.find_in_variable(name, value);
  return secrets;
}

void Secrets::find_in(std::string_view text) {
  for (const Telltale& secret : telltales_in(text)) {
    if (!secret.may_be_word) add(secret.value, true);
  }
}

void Secrets::find_in_variable(const std::string& name, const std::string& value) {
  variables_.emplace_back(name, value);
}

void Secrets::find_in_settings(const std::string& text) {
  if (text.empty()) return;
  static const RE2 setting(R"(\b([A-Z][A-Z0-9_]+)["']?\s*:\s*["']?([^\n"',}\]]+))", RE2::Latin1);
  re2::StringPiece rest(text);
  for (std::string name, value; RE2::FindAndConsume(&rest, setting, &name, &value);) find_in_variable(name, value);
}

void Secrets::look_at_variables() const {
  for (const auto& [name, value] : std::exchange(variables_, {})) {
    for (const Telltale& secret : telltales_in(value)) add(secret.value, true);
    const Secrecy secrecy = secrecy_of_variable(name, value);
    if (secrecy != Secrecy::kNone) add(value, secrecy == Secrecy::kSure || looks_generated(value));
    // As in "user:password".
    if (secrecy == Secrecy::kSure && contains(value, ":")) add(value.substr(value.find(':') + 1), true);
  }
}

void Secrets::add(std::string_view value, bool is_sure) const {
  add_line(value, is_sure);
  // A program may print it as it uses it.
  add_line(boost::algorithm::trim_copy(std::string(value)), is_sure);
  if (contains(value, "%")) add_line(percent_decoded(value), is_sure);
  // Some texts are masked a line at a time.
  for (const std::string_view line : contains(value, "\n") ? split(value, '\n') : std::vector<std::string_view>()) {
    if (is_sure || line.size() >= kPieceOfSecret) add_line(line, is_sure);
  }
}

void Secrets::add_line(std::string_view line, bool is_sure) const {
  if (line.size() < kShortestSecret || line == kStandIn) return;
  const auto [entry, is_new] = values_.try_emplace(std::string(line));
  Value& value = entry->second;
  if (is_new) {
    const std::string quoted = quote(line);
    value = {{std::string(line), quoted.substr(1, quoted.size() - 2)}, 0, longest_word_in(line)};
    if (value.forms[0] == value.forms[1]) value.forms.pop_back();
    value.plain_forms = value.forms.size();
    std::ranges::move(base64_forms(line), std::back_inserter(value.forms));
  }
  for (size_t i = is_sure ? 0 : value.plain_forms; i < value.forms.size(); ++i) {
    const std::string_view form = value.forms[i];
    const size_t size = i < value.plain_forms ? kPieceOfSecret : kPieceOfBase64;
    for (size_t at = 0; at + size <= form.size(); ++at)
      pieces_.insert(std::hash<std::string_view>()(form.substr(at, size)));
  }
}

void Secrets::find_whole(const Value& value, std::string_view text, std::vector<Part>& parts) {
  for (size_t i = 0; i < value.forms.size(); ++i) {
    const std::string& form = value.forms[i];
    for (size_t at = text.find(form); at != std::string::npos; at = text.find(form, at + form.size())) {
      Part& part = parts.emplace_back(Part{at, at + form.size()});
      if (i < value.plain_forms) continue;
      // The letter on each side has some of its bits.
      if (part.from > 0 && is_base64_letter(text[part.from - 1])) --part.from;
      if (part.to < text.size() && is_base64_letter(text[part.to])) ++part.to;
    }
  }
  const std::string& plain = value.forms.front();
  if (plain == value.core || plain.size() > kLongestEscaped || !contains(text, value.core)) return;
  if (!value.escaped) value.escaped = std::make_shared<RE2>(escaped_pattern(plain), RE2::Latin1);
  const re2::StringPiece all(text.data(), text.size());
  re2::StringPiece found;
  for (size_t at = 0; value.escaped->Match(all, at, all.size(), RE2::UNANCHORED, &found, 1); at = parts.back().to)
    parts.push_back({static_cast<size_t>(found.begin() - all.begin()), static_cast<size_t>(found.end() - all.begin())});
}

void Secrets::find_at_cuts(const Value& value, std::string_view text, const std::vector<size_t>& marks,
                           std::vector<Part>& parts) {
  for (const std::string_view form : value.forms) {
    for (const size_t mark : marks) {
      for (size_t size = std::min(form.size(), mark); size >= kShortestRest; --size) {
        if (text.substr(0, mark).ends_with(form.substr(0, size))) parts.push_back({mark - size, mark});
      }
      const size_t start = std::min(mark + kCutMark.size(), text.size());
      for (size_t size = std::min(form.size(), text.size() - start); size >= kShortestRest; --size) {
        if (form.ends_with(text.substr(start, size))) parts.push_back({start, start + size});
      }
    }
  }
}

std::vector<Secrets::Part> Secrets::parts_of(std::string_view text) const {
  look_at_variables();
  std::vector<size_t> marks;
  for (size_t at = text.find(kCutMark); at != std::string::npos; at = text.find(kCutMark, at + 1)) {
    // Of a row of dots, such as a test runner's progress, only the ends can be ours.
    if (at == 0 || text[at - 1] != '.' || text.substr(at + kCutMark.size(), 1) != ".") marks.push_back(at);
  }
  std::vector<Part> found;
  for (const auto& [plain, value] : values_) {
    find_whole(value, text, found);
    find_at_cuts(value, text, marks, found);
  }
  for (const size_t size : {kPieceOfBase64, kPieceOfSecret}) {
    for (size_t at = 0; !pieces_.empty() && at + size <= text.size(); ++at) {
      if (pieces_.contains(std::hash<std::string_view>()(text.substr(at, size)))) found.push_back({at, at + size});
    }
  }
  for (const Telltale& secret : text.size() > kShortestSecret ? telltales_in(text) : std::vector<Telltale>()) {
    const auto from = static_cast<size_t>(secret.value.data() - text.data());
    if (secret.may_be_word && secret.value.size() >= kShortestSecret)
      found.push_back({from, from + secret.value.size()});
  }
  std::ranges::sort(found, {}, &Part::from);
  std::vector<Part> parts;
  for (const Part part : found) {
    if (parts.empty() || parts.back().to < part.from) parts.push_back(part);
    parts.back().to = std::max(parts.back().to, part.to);
  }
  return parts;
}

std::string Secrets::mask(std::string_view text, std::string_view stand_in) const {
  std::string masked;
  size_t done = 0;
  for (const Part part : parts_of(text)) {
    masked.append(text.substr(done, part.from - done)).append(stand_in);
    done = part.to;
  }
  return masked.append(text.substr(done));
}

void Secrets::mask_all(const std::vector<std::string*>& texts) const {
  look_at_variables();
  Secrets all = *this;
  std::string joined;
  // With spaces, so that an option's value is seen after it.
  for (const std::string* text : texts) joined.append(*text).append(" ");
  all.find_in(joined);
  for (std::string* text : texts) *text = all.mask(*text);
}

bool Secrets::spans(std::string_view text, size_t offset) const {
  const size_t before = std::min(offset, kLongestSecret);
  return std::ranges::any_of(parts_of(text.substr(offset - before, before + kLongestSecret)),
                             [before](Part part) { return part.from < before && before < part.to; });
}

void start_debugging(Secrets secrets) {
  log::start_debugging([secrets = std::move(secrets)](std::string_view message) mutable {
    secrets.find_in(message);
    return secrets.mask(message);
  });
}

}  // namespace miscue
