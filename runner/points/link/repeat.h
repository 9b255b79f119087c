#pragma once

#include "runner/points/link/endpoint.h"
#include "runner/points/link/interceptor.h"

namespace miscue {

/// A request that is sent again, on a connection of its own as a client's retry would be. Nobody gets its answer.
class Repeat {
 public:
  Repeat(const LinkAddress& address, std::string request, Envelope envelope);

  /// Returns false once it has had its whole answer, or never will.
  bool turn(Waits& waits);

  /// Whether the server has read it.
  [[nodiscard]] Endpoint::Progress progress() const { return progress_; }
  [[nodiscard]] bool is_waiting() const { return server_.waits_for_reader(); }

 private:
  bool take_answer();

  const LinkAddress& address_;
  Endpoint server_;
  bool is_connected_ = false;
  std::string request_;
  Endpoint::Progress progress_ = Endpoint::Progress::kUnderWay;
  Conversation conversation_;
  Framer framer_{Side::kServer, conversation_};
  std::string answer_;
  bool has_head_ = false;
};

}  // namespace miscue
