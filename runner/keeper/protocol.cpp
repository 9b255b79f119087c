#include "runner/keeper/protocol.h"

#include <nlohmann/json.hpp>

#include "fixture/base/posix.h"

namespace miscue {

void to_json(nlohmann::json& json, const Node& node) { json = pack(node); }
void from_json(const nlohmann::json& json, Node& node) { node = unpack(json.get<std::string>()); }

// NOLINTBEGIN: the library's macros.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sighting, pid, process, thread, call, paths, fd, port, mode, data, result)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Waiter, process, thread, waits_in)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PointRecord, matched, fitting, operation, injected, held_us, closest, detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EntryRecord, fate, at_us, detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stall, chain, index, ground, at_us, waiters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FaultRecord, agent, fault, fired, why)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Grade, what, holds, actual)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Output, label, tail, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRecord, error, interrupted, unforced, exit, timed_out, waiters, duration_us,
                                   points, entries, stalls, faults, agent_errors, expect, shows, leaks, warnings,
                                   outputs, folders, sightings, sightings_dropped)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, scenario, file, base, folder, unforced, observe, attached)
// NOLINTEND

namespace {

constexpr size_t kLengthDigits = 16;

/// CBOR, because paths and output may have any bytes in them.
std::string to_bytes(const nlohmann::json& json) {
  std::string bytes;
  nlohmann::json::to_cbor(json, bytes);
  return bytes;
}

}  // namespace

std::string encode(const Request& request) {
  const std::string bytes = to_bytes(request);
  std::string length = std::to_string(bytes.size());
  length.resize(kLengthDigits, ' ');
  return length + bytes;
}

Request read_request(int fd) {
  const size_t length = std::strtoull(read_all(fd, kLengthDigits).c_str(), nullptr, 10);
  return nlohmann::json::from_cbor(read_all(fd, length));
}

std::string encode(const RunRecord& record) { return to_bytes(record); }

RunRecord decode_record(std::string_view bytes) { return nlohmann::json::from_cbor(bytes); }

}  // namespace miscue
