#pragma once

#include "runner/points/link/flow.h"

namespace miscue {

/// One client's connection through a link.
class Connection {
 public:
  Connection(Fd client, Route& route);

  /// Returns false once it has ended.
  bool turn(Waits& waits);

 private:
  /// Returns whether bytes may flow yet.
  bool open(Waits& waits);
  void connect(Waits& waits);
  void end(Flow::Ending ending);

  Route& route_;
  Endpoint client_;
  Endpoint server_;
  Conversation conversation_;
  Flow up_{Side::kClient, client_, server_, conversation_, route_};
  Flow down_{Side::kServer, server_, client_, conversation_, route_};
  std::shared_ptr<HeldUnit> held_unit_;
  bool is_connected_ = false;
  bool has_ended_ = false;
};

}  // namespace miscue
