#include "runner/points/native/selector.h"

#include <cerrno>

#include "fixture/base/json.h"
#include "fixture/base/units.h"

namespace miscue {

NativeSelector NativeSelector::read(Fields& point, const std::vector<Link>& /*links*/) {
  const auto function = point.find("function");
  const auto line = point.find("line");
  NativeSelector it{(function ? *function : *line).text()};
  if (const auto library = point.find("library")) it.library = library->path();
  if (function && function->is("")) function->expected("the name of a function");
  if (function || !line->is_scalar()) return it;

  const size_t colon = it.name.source.rfind(':');
  const int64_t number = parse_integer(it.name.source.substr(colon + 1)).value_or(0);
  if (colon == 0 || colon == std::string::npos || number < 1 || number > kLargestCount) {
    line->expected("a file and a line, such as queue.cpp:42");
  } else {
    it.name.source.resize(colon);
    it.line = static_cast<int>(number);
  }
  return it;
}

void NativeSelector::write(Node& point) const {
  point.add(line == 0 ? "function" : "line", Node::word(line == 0 ? name.source : cat(name.source, ":", line)));
  point.add_any("library", library);
}

std::optional<NativeSelector::Fault> NativeSelector::read_fault(Fields& inject) const {
  const auto field = inject.find("return");
  if (!field) return std::nullopt;
  if (line != 0) field->fail(cat(field->label(), " is for ", kTraits.faults.are_for));
  if (field->is_null() || field->is("false")) return int64_t{0};
  if (field->is("true")) return int64_t{1};
  const std::string text = field->string();
  if (const auto whole = parse_integer(text)) return *whole;
  char* end = nullptr;
  errno = 0;
  Fault value;
  if (text.starts_with("0x")) {
    value = static_cast<int64_t>(std::strtoull(text.c_str(), &end, 16));
  } else if (contains(text, ".")) {
    value = std::strtod(text.c_str(), &end);
  }
  if (field->is_scalar() && (end == nullptr || *end != '\0' || errno != 0))
    field->expected("a whole number, true, false, null, or a number with a point for a double");
  return value;
}

void NativeSelector::write_fault(const Fault& fault, Node& inject) {
  std::string text = std::visit([](auto number) { return dump(number); }, fault);
  // A double is told by its point, which JSON leaves out of "1e+100".
  if (contains(text, "e") && !contains(text, ".")) text = replace_all(text, "e", ".0e");
  inject.add("return", Node::scalar(text));
}

}  // namespace miscue
