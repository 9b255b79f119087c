#pragma once

#include <string>
#include <string_view>

#include "fixture/base/posix.h"
#include "runner/points/link/link.h"

namespace miscue {

/// One of a link's sockets, to a client or to the server. Nothing here waits.
class Endpoint {
 public:
  enum class Progress { kUnderWay, kDone, kFailed };

  Endpoint() = default;
  explicit Endpoint(Fd socket);

  /// Call it until it is no longer under way.
  Progress connect(const LinkAddress& address);

  [[nodiscard]] int fd() const { return socket_.get(); }

  /// What has come, in a buffer that the next read of any end uses again. Nothing if that is all for now, and empty if
  /// that is all.
  std::optional<std::string_view> read();
  /// Takes off the front of `bytes` what could be sent. Returns false if the peer has gone.
  bool write(std::string& bytes);

  /// Whether all that was written has come to the peer's socket, and whether its program has read all that.
  [[nodiscard]] Progress delivery() const;
  [[nodiscard]] Progress reading() const;
  /// Whether it is certain that some of it is unread. For as long as an acknowledgement is put off, neither is certain.
  [[nodiscard]] bool waits_for_reader() const;

  [[nodiscard]] bool was_reset() const { return was_reset_; }

  void end_writing() const;
  void close();
  /// The peer gets ECONNRESET. A Unix socket has no such thing, and only closes.
  void reset();

 private:
  [[nodiscard]] bool is_broken() const;

  Fd socket_;
  bool is_tcp_ = false;
  bool was_reset_ = false;
  size_t failed_hosts_ = 0;
};

}  // namespace miscue
