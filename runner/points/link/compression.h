#pragma once

#include <optional>
#include <string>

#include "runner/points/link/head.h"

namespace miscue {

/// The ways in which the body has been compressed, in the order in which that was done. `identity` is none.
Strings compressions_of(const Head& head);

/// Whether a request names a compression that it would take for its answer.
bool offers_compression(const Head& head);

/// Undoes gzip and deflate, and gives at most `limit` bytes. A body that is cut short gives what it has. Nothing for a
/// damaged one, or for another compression.
std::optional<std::string> decompress(std::string body, const Strings& compressions, size_t limit);

}  // namespace miscue
