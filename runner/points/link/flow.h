#pragma once

#include <list>
#include <span>
#include <utility>
#include <vector>

#include "runner/points/link/repeat.h"

namespace miscue {

/// What the connections of one link share.
struct Route {
  LinkAddress address;
  Interceptor& interceptor;
  /// How each conversation starts.
  Conversation opening;
  std::list<std::shared_ptr<Repeat>> repeats;
};

/// One direction of a connection.
///
/// Nothing overtakes: while a unit is held, or has been written but not yet read, what follows it waits. That is what
/// makes an empty queue at the receiver mean that this unit was read, and no network reorders within a connection
/// either. It reads only when it has nothing left to write, so a slow receiver slows the sender and not our memory.
class Flow {
 public:
  /// How the whole connection must end, if it must.
  enum class Ending { kNone, kClose, kReset };

  Flow(Side side, Endpoint& from, Endpoint& to, Conversation& conversation, Route& route);

  /// Moves what can be moved.
  Ending turn(Waits& waits);

  /// Ends the connection after this many more bytes. `on_cut` is called if there would have been more.
  void cut_after(uint64_t bytes, std::function<void()> on_cut);

  /// Sends bytes of the link's own.
  void interject(std::string_view bytes) { out_ += bytes; }
  /// Whether its sender must be told to go on with a request's body. Only true once.
  bool take_wish_for_leave() { return std::exchange(wants_leave_, false); }

  /// Nothing more will pass. Returns what tells that to the point that is under way.
  [[nodiscard]] std::function<void()> stop();

  [[nodiscard]] bool is_over() const { return state_ == State::kOver; }

 private:
  enum class State { kFree, kGathering, kHeld, kPassing, kUnread, kRepeating, kLeaving, kEnding, kOver };

  /// Where some content lies among the bytes that are passed on.
  struct Extension {
    size_t offset = 0;
    size_t size = 0;
  };
  struct Parcel;
  struct Damage;

  /// Each returns whether there may be more to do at once.
  bool step(Waits& waits);
  bool take_input(Waits& waits);
  bool let_go();
  bool await_reading(Waits& waits);
  bool await_repeat(Waits& waits);

  [[nodiscard]] bool is_waiting() const;
  [[nodiscard]] bool takes_pieces() const;
  bool take_pieces(std::string_view& input);
  void take(const Piece& piece);
  void gather(const Piece& piece);
  void offer();
  void pass(const Parcel& parcel);
  void pass(std::string_view bytes, std::span<const Extension> content);
  size_t charge(Damage& cut, std::span<const Extension> content, size_t size);
  void finish();

  Endpoint& from_;
  Endpoint& to_;
  Route& route_;
  Framer framer_;
  State state_ = State::kFree;
  Ending ending_ = Ending::kNone;

  /// What has been read and not yet framed, and what has been framed and not yet written.
  std::string in_;
  size_t framed_ = 0;
  std::string out_;
  bool is_readable_ = true;
  bool has_read_all_ = false;
  bool wants_leave_ = false;
  std::optional<Clock::time_point> unsure_until_;

  /// The unit that is being gathered or held, and as much of it as has come.
  struct Parcel {
    Unit unit;
    std::string bytes;
    std::vector<Extension> content;
    bool ends_unit = false;
    bool ends_body = false;
  } parcel_;
  std::shared_ptr<HeldUnit> held_unit_;
  std::shared_ptr<Repeat> repeat_;

  /// A drop or a cut that is under way.
  struct Damage {
    bool drops = false;
    uint64_t bytes_left = 0;
    std::function<void()> on_cut;
  };
  /// One for a single event, one that lasts to the end of a body or a message, and one for the whole connection.
  std::optional<Damage> event_damage_;
  std::optional<Damage> damage_;
  std::optional<Damage> allowance_;
};

}  // namespace miscue
