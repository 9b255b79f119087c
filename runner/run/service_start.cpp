#include "runner/linux/process_tree.h"
#include "runner/run/context.h"

namespace miscue {

ServiceStart::ServiceStart(const Service& service, RunContext& run)
    : service_(service),
      child_(run.children.start(service.run, Owner::service(service.name), {&service.ready})),
      children_(run.children),
      ready_(service.ready, run.checker) {
  run.services.add(service.name, child_);
}

bool ServiceStart::is_ready(Poller& poller) {
  if (ready_.holds(poller, child_.get())) return true;
  if (ready_.command_is_missing()) {
    throw std::runtime_error(complaint() +
                             "\n\"ready\" is a shell line; to wait for output, write ready: {stdout: TEXT}");
  }
  // A daemon's first process exits with 0 and leaves another behind.
  const auto is_its = [this](pid_t pid) { return children_.owner_of(pid) == child_->owner; };
  if (!child_->exit || (child_->exit == 0 && !Descendant::find(is_its).empty())) return false;
  const std::optional<bool> ready = ready_.holds_now(child_.get());
  if (ready == true) return true;
  if (!ready && child_->exit == 0 && !ready_.has_had_last_try()) return false;
  throw std::runtime_error(cat("the service ", quote(service_.name), " exited ", *child_->exit, " before it was ready",
                               child_->last_words()));
}

std::string ServiceStart::complaint() const {
  return cat("the service ", quote(service_.name), " is not ready: waiting for ", ready_.awaited());
}

}  // namespace miscue
