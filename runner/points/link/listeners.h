#pragma once

#include <map>
#include <string>
#include <vector>

#include "fixture/base/posix.h"
#include "runner/points/link/link.h"

namespace miscue {

/// The sockets at which a link takes its clients. They are made before the run's environment, which names them.
class LinkListeners {
 public:
  /// The Unix socket is made in `folder`.
  LinkListeners(const Link& link, const std::string& folder);

  /// `$NAME_URL` and the rest. Its scheme and path are those of `to`.
  [[nodiscard]] std::map<std::string, std::string> variables(const Lookup& lookup) const;

  /// Where its server listens. A relative path starts at `cwd`. Throws `std::runtime_error`.
  [[nodiscard]] LinkAddress destination(const Lookup& lookup, const std::string& cwd) const;

  [[nodiscard]] int tcp() const { return tcp_.get(); }
  [[nodiscard]] int local() const { return local_.get(); }

 private:
  const Link* link_;
  std::string path_;
  Fd tcp_;
  Fd local_;
  /// Keeps the port that was picked for the server.
  Fd reserved_;
};

/// Takes all the connections that wait at a listening socket that does not block.
std::vector<Fd> accept_waiting(int listener);

}  // namespace miscue
