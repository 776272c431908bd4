#pragma once

#include <functional>
#include <memory>
#include <pleach/detail/linkage.hpp>
#include <pleach/search/campaign.hpp>
#include <pleach/search/detail/engine.hpp>
#include <string>
#include <utility>
#include <vector>

namespace pleach {

PLEACH_DETAIL_INLINE std::shared_ptr<const detail::any_policies> detail::default_policies() {
  return erase_critic(default_critic{});
}

PLEACH_DETAIL_INLINE result<step> campaign_base::ask() { return engine_->ask(); }

PLEACH_DETAIL_INLINE result<> campaign_base::tell(job_id id, job_result told) {
  return engine_->tell(id, std::move(told));
}

PLEACH_DETAIL_INLINE result<> campaign_base::replay(const event& stored) {
  return engine_->replay(stored);
}

PLEACH_DETAIL_INLINE void campaign_base::record_to(detail::event_sink sink,
                                                   std::shared_ptr<detail::run_store> runs) {
  engine_->record_to(std::move(sink), std::move(runs));
}

PLEACH_DETAIL_INLINE void campaign_base::add(specialist member) { engine_->add(std::move(member)); }

PLEACH_DETAIL_INLINE void campaign_base::skip_recheck() { engine_->skip_recheck(); }

PLEACH_DETAIL_INLINE detail::bench_terms campaign_base::later_terms() const {
  return engine_->later_terms();
}

PLEACH_DETAIL_INLINE const pleach::tree& campaign_base::tree() const noexcept {
  return engine_->tree();
}

PLEACH_DETAIL_INLINE const pleach::detail::experience& campaign_base::experience() const noexcept {
  return engine_->experience();
}

PLEACH_DETAIL_INLINE const team& campaign_base::specialists() const noexcept {
  return engine_->specialists();
}

PLEACH_DETAIL_INLINE const campaign_options& campaign_base::options() const noexcept {
  return engine_->options();
}

PLEACH_DETAIL_INLINE pleach::summary campaign_base::summary() const { return engine_->summary(); }

PLEACH_DETAIL_INLINE campaign_base::campaign_base(
    team&& specialists, campaign_options&& options,
    std::shared_ptr<const detail::any_policies> policies)
    : policy_hooks_(policies->hooks),
      engine_(std::in_place, std::move(specialists), std::move(options), std::move(policies)) {}

PLEACH_DETAIL_INLINE result<summary> campaign_base::run(const target_hooks& target) {
  return run<const target_hooks&>(target);
}

PLEACH_DETAIL_INLINE result<pleach::summary> campaign_base::run_here(
    const detail::any_target& target) {
  return engine_->run(target);
}

PLEACH_DETAIL_INLINE result<pleach::summary> campaign_base::run_on(
    const detail::any_executor& workers) {
  return engine_->run(workers);
}

PLEACH_DETAIL_INLINE result<pleach::summary> campaign_base::with_hooks(
    result<pleach::summary> found, std::vector<std::string> of_target) const {
  if (!found) return found;
  found->hooks = std::move(of_target);
  found->hooks.insert(found->hooks.end(), policy_hooks_.begin(), policy_hooks_.end());
  return found;
}

PLEACH_DETAIL_INLINE void campaign_base::add_observer(
    std::function<void(const event&, const pleach::tree&)> observer) {
  engine_->observe(std::move(observer));
}

}  // namespace pleach
