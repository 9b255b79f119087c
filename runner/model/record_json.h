#pragma once

#include <optional>

#include "fixture/base/json.h"
#include "runner/model/run_record.h"

/// The library has its own from 3.12 on, which this agrees with.
template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(nlohmann::json& json, const std::optional<Value>& value) {
    json = value ? nlohmann::json(*value) : nlohmann::json();
  }
  static void from_json(const nlohmann::json& json, std::optional<Value>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.get<Value>());
  }
};

/// The parts of a record that evidence keeps as they are. Their names are part of its format.
namespace miscue {

// NOLINTBEGIN: the library's macros.
NLOHMANN_JSON_SERIALIZE_ENUM(Ground, {{Ground::kPatience, "patience"},
                                      {Ground::kBlocked, "blocked"},
                                      {Ground::kRemoved, "removed"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Span, from_us, to_us)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Grade, what, holds, actual, wants_absence)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Output, label, tail, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AgentCall, agent, number, args, input, exit)
// NOLINTEND

}  // namespace miscue
