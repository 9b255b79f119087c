#include "runner/points/runtime/jvm/methods.h"

#include <algorithm>

namespace miscue::jvm {
namespace {

/// The locations at which control enters the statement.
///
/// The first is one. The line comes up again in the table for the step of a `for` and for the rest of a call that has
/// several lines, which are no new visits. But a `finally` block is copied for each way out, and its copies begin
/// alike.
std::vector<jlocation> entries_of(const Place& place, const Method& method, const Allocated<unsigned char>& code) {
  std::vector<jlocation> entries;
  bool was_inside = false;
  for (const auto& [location, line] : method.lines) {
    const bool is_inside = place.first <= line && line <= place.last;
    const auto begins_alike = [&, at = location] {
      // An opcode and its widest common operand.
      constexpr jlocation kCompared = 3;
      return at + kCompared <= code.size &&
             std::equal(code.data + at, code.data + at + kCompared, code.data + entries.front());
    };
    if (is_inside && !was_inside && (entries.empty() || begins_alike())) entries.push_back(location);
    was_inside = is_inside;
  }
  return entries;
}

}  // namespace

std::string source_of(jvmtiEnv* jvmti, jclass type) {
  Allocated<char> file(jvmti);
  Allocated<char> signature(jvmti);
  if (jvmti->GetSourceFileName(type, &file.data) != JVMTI_ERROR_NONE ||
      jvmti->GetClassSignature(type, &signature.data, nullptr) != JVMTI_ERROR_NONE)
    return {};
  // Such as "Lcom/shop/Cart$Item;".
  const std::string name = signature.data + 1;
  return name.substr(0, name.rfind('/') + 1) + file.data;
}

Method find_entries(jvmtiEnv* jvmti, jmethodID method, const std::vector<Place>& places) {
  constexpr jint kBridge = 0x40;
  Allocated<jvmtiLineNumberEntry> table(jvmti);
  Allocated<unsigned char> code(jvmti);
  Allocated<char> name(jvmti);
  jint modifiers = 0;
  if (jvmti->GetLineNumberTable(method, &table.size, &table.data) != JVMTI_ERROR_NONE ||
      jvmti->GetBytecodes(method, &code.size, &code.data) != JVMTI_ERROR_NONE ||
      jvmti->GetMethodName(method, &name.data, nullptr, nullptr) != JVMTI_ERROR_NONE ||
      jvmti->GetMethodModifiers(method, &modifiers) != JVMTI_ERROR_NONE || (modifiers & kBridge) != 0)
    return {};
  Method found;
  for (const jvmtiLineNumberEntry& entry : table) found.lines.emplace(entry.start_location, entry.line_number);
  const auto has_line = [&found](int first, int last) {
    return std::ranges::any_of(found.lines,
                               [=](const auto& entry) { return first <= entry.second && entry.second <= last; });
  };
  for (const Place& place : places) {
    if (place.is_function) {
      if (place.name == name.data && has_line(place.line, place.last)) found.entries.emplace(0, place);
      continue;
    }
    // A lambda or an inner class further down in the statement has statements of its own.
    if (!has_line(place.line, place.line)) continue;
    for (const jlocation location : entries_of(place, found, code)) found.entries.emplace(location, place);
  }
  return found;
}

}  // namespace miscue::jvm
