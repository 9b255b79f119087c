#pragma once

namespace miscue {

/// Moves this process, and so all that it starts, into a network namespace of its own that has only loopback. Without
/// root that takes a user namespace too, in which the user keeps their own id. Throws if the kernel refuses.
void isolate_network();

}  // namespace miscue
