// The shapes that a model runs, from a table or from a profile.
#pragma once

#include <istream>
#include <pleach/core/result.hpp>
#include <pleach/dispatch/weighted_shape.hpp>
#include <string>
#include <vector>

namespace pleach::detail {

/// Reads a table with a column for each of `sizes`, in any letter case. A column named `weight`,
/// `count` or `calls` gives the weights, and shapes that repeat are added up. With no `sizes` they
/// are `m`, `n` and `k`, and rows that only another column tells apart are refused.
///
/// Or it reads a PyTorch trace that was taken with `record_shapes=True`, and weighs its matrix
/// products by their calls. The sizes may then be `m`, `n`, `k`, `type` and `batch`; without the
/// last, batched products are left out.
result<std::vector<weighted_shape>> read_shapes(std::istream& in,
                                                std::vector<std::string> sizes = {});

}  // namespace pleach::detail

#ifndef PLEACH_COMPILED
#include <pleach/io/detail/read_shapes.ipp>
#endif
