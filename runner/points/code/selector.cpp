#include "runner/points/code/selector.h"

#include <cerrno>

#include "fixture/base/json.h"
#include "fixture/base/units.h"
#include "runner/points/code/language.h"

namespace miscue {
namespace {

/// Nothing if only a run can tell, because the selector has no file or a variable hides its ending.
std::optional<Language> language_named_by(const CodeSelector& selector) {
  const std::string& name = selector.name.source;
  if (selector.kind != CodeSelector::Kind::kFunction)
    return name.ends_with('}') ? std::nullopt : std::optional(language_of(name));
  const size_t colon = name.find(':');
  if (colon == std::string::npos || selector.name.has_variables()) return std::nullopt;
  return language_of(name.substr(0, colon));
}

void read_line_number(const Field& field, CodeSelector& selector) {
  std::string& name = selector.name.source;
  const size_t colon = name.rfind(':');
  const int64_t number = colon == std::string::npos ? 0 : parse_integer(name.substr(colon + 1)).value_or(0);
  if (selector.code && number != 0) {
    field.fail(R"(a point has a line number or "code", not both)", "take the number away, since a fix moves it");
  } else if (name.empty() || colon == 0 || (!selector.code && (number < 1 || number > kLargestCount))) {
    field.expected(R"(a file and a line, such as queue.cpp:42, or a file with "code" beside it)");
  } else if (number != 0) {
    name.resize(colon);
    selector.line = static_cast<int>(number);
  }
}

std::variant<int64_t, double> read_returned(const Field& field) {
  if (field.is_null() || field.is("false")) return int64_t{0};
  if (field.is("true")) return int64_t{1};
  const std::string text = field.string();
  if (const auto whole = parse_integer(text)) return *whole;
  char* end = nullptr;
  errno = 0;
  std::variant<int64_t, double> value;
  if (text.starts_with("0x")) {
    value = static_cast<int64_t>(std::strtoull(text.c_str(), &end, 16));
  } else if (contains(text, ".")) {
    value = std::strtod(text.c_str(), &end);
  }
  if (field.is_scalar() && (end == nullptr || *end != '\0' || errno != 0))
    field.expected("a whole number, true, false, null, or a number with a point for a double");
  return value;
}

Matcher exactly(std::string_view line) {
  Problems none;
  const Node tree = Node::map("is", Node::string(Text::literal(line).source));
  return Matcher(Field(tree, "code", none));
}

}  // namespace

const char* key_of(CodeSelector::Kind kind) {
  return std::array{"function", "line", "await"}[static_cast<size_t>(kind)];
}

CodeSelector CodeSelector::of(const SourcePlace& place) {
  CodeSelector it{place.is_result ? Kind::kAwait : Kind::kLine, Text::literal(place.file)};
  if (place.code.empty()) it.line = place.line;
  if (!place.code.empty()) it.code = place.is_whole_text ? exactly(place.code) : Matcher::containing({place.code});
  if (!place.within.empty()) it.within = Text::literal(place.within);
  return it;
}

CodeSelector CodeSelector::read(Fields& point, const std::vector<Link>& /*links*/) {
  CodeSelector it{point.find("function") ? Kind::kFunction : point.find("line") ? Kind::kLine : Kind::kAwait};
  const Field place = *point.find(key_of(it.kind));
  const auto code = point.find("code");
  const auto within = point.find("in");
  const auto library = point.find("library");
  it.name = place.text();
  if (code) it.code.emplace(*code);
  if (within) it.within = within->text();
  if (library) it.library = library->path();
  if (it.kind == Kind::kFunction && place.is("")) place.expected("the name of a function");
  if (it.kind != Kind::kFunction && place.is_scalar()) read_line_number(place, it);

  if (code && it.kind == Kind::kFunction)
    code->fail(R"("code" is for "line" and "await")", R"(write {line: FILE, in: FUNCTION, code: TEXT})");
  if (code && code->is("")) code->expected("some of the text of the line");
  if (within && !code) within->fail(R"("in" narrows "code", which this point does not have)");
  const std::optional<Language> language = language_named_by(it);
  if (library && language.value_or(Language::kNative) != Language::kNative)
    library->fail(R"("library" is for C, C++ and Rust)");
  if (it.kind == Kind::kAwait && language && language != Language::kJavaScript && language != Language::kPython)
    place.fail(R"("await" is for JavaScript, TypeScript and Python)", R"(hold the thread with "line")");
  return it;
}

void CodeSelector::write(Node& point) const {
  point.add(key_of(kind), Node::word(line == 0 ? name.source : cat(name.source, ":", line)));
  point.add_any("in", within);
  point.add_any("code", code);
  point.add_any("library", library);
}

std::optional<CodeSelector::Fault> CodeSelector::read_fault(Fields& inject) const {
  const auto returns = inject.find("return");
  const auto picks = inject.find("case");
  const std::optional<Language> language = language_named_by(*this);
  if (returns && kind != Kind::kFunction) returns->fail(R"("return" is for a point that has "function")");
  if (returns && kind == Kind::kFunction && language.value_or(Language::kNative) != Language::kNative)
    returns->fail(R"("return" is for C, C++ and Rust)");
  if (picks && (kind != Kind::kLine || language.value_or(Language::kGo) != Language::kGo))
    picks->fail(R"("case" is for the "line" of a select in Go)");
  if (picks) return Fault{.select_case = static_cast<int>(picks->integer(1))};
  return returns ? std::optional(Fault{read_returned(*returns)}) : std::nullopt;
}

void CodeSelector::write_fault(const Fault& fault, Node& inject) {
  if (!fault.returns) return inject.add("case", Node::scalar(cat(fault.select_case)));
  std::string text = std::visit([](auto number) { return dump(number); }, *fault.returns);
  // A double is told by its point, which JSON leaves out of "1e+100".
  if (contains(text, "e") && !contains(text, ".")) text = replace_all(text, "e", ".0e");
  inject.add("return", Node::scalar(text));
}

}  // namespace miscue
