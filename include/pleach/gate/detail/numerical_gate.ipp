#pragma once

#include <cmath>
#include <pleach/detail/linkage.hpp>
#include <pleach/gate/numerical_gate.hpp>
#include <string>

namespace pleach {

PLEACH_DETAIL_INLINE std::string numerical_gate::broken_limit(const agreement& a) const {
  if (a.max_abs <= absolute) return {};
  const auto say = [](const char* what, double found, const char* side, double limit) {
    return what + (" " + detail::short_text(found, 4)) + side + detail::short_text(limit, 6);
  };
  if (a.mean_rel_l1 > mean_rel_l1) {
    return say("mean relative L1 error", a.mean_rel_l1, " is above ", mean_rel_l1);
  }
  if (std::abs(a.bias) > bias) return say("signed bias", a.bias, " is beyond ", bias);
  if (std::abs(a.scale_bias) > bias) return say("scale bias", a.scale_bias, " is beyond ", bias);
  if (a.pearson < pearson) return say("Pearson correlation", a.pearson, " is below ", pearson);
  if (a.cosine < cosine) return say("cosine", a.cosine, " is below ", cosine);
  return {};
}

}  // namespace pleach
