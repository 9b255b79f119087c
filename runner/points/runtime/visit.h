#pragma once

#include "runner/linux/blocked/block_watch.h"
#include "runner/points/source.h"

namespace miscue {

/// One connection from an adapter, which brings one request. If that is an actor's coming to a point, the connection
/// lasts until the actor has gone on. docs/architecture.md has the protocol.
class AdapterVisit final : public Arrival {
 public:
  /// The keeper's answers.
  static constexpr std::string_view kSkip = "s";
  static constexpr std::string_view kNeverAgain = "o";
  static constexpr std::string_view kWait = "w";

  explicit AdapterVisit(Fd connection);

  bool start(const Inject& inject) override;
  bool resume() override;
  [[nodiscard]] bool is_asleep() const override;
  [[nodiscard]] bool is_delivered() const override;

  [[nodiscard]] const Fd& socket() const { return socket_; }
  [[nodiscard]] pid_t peer() const { return peer_; }

  /// The whole lines that have come, each as its fields. It closes the socket when the adapter has.
  std::vector<Strings> receive();
  void say(std::string_view text) const;
  /// Says this, and closes the socket. A long text takes `send_more` in later turns.
  void finish(std::string_view text);
  [[nodiscard]] bool has_unsent() const { return !unsent_.empty(); }
  void send_more();

  enum class State : uint8_t { kAsking, kHeld, kStarted, kLeaving };
  State state = State::kAsking;
  /// Set if it is no point, and waits only for its turn among the steps of a hunt.
  std::optional<size_t> step;
  /// The kernel can tell whether a thread is asleep, but only Go can tell it of a goroutine.
  std::optional<BlockWatch> thread;
  bool asks_for_block = false;
  /// A JVM's thread sleeps while its adapter sets breakpoints, and says when that is over.
  bool is_preparing = false;
  bool has_blocked = false;
  bool has_been_delivered = false;
  bool was_signalled = false;
  /// Whether any adapter may be waiting for the keeper, so that a sleep of its thread says nothing of the program.
  std::function<bool()> is_keeper_awaited;

 private:
  Fd socket_;
  pid_t peer_ = 0;
  std::string unread_;
  std::string unsent_;
};

}  // namespace miscue
