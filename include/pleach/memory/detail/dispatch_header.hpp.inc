R"form(
struct {name}_settings {{
{settings}
}};

// The first is the fallback.
inline constexpr {name}_settings {name}_kernels[] = {{
{kernels}}};

// The kernels that an untuned shape may get.
inline constexpr int {name}_general[{count}] = {{{general}}};

struct {name}_row {{
  struct {{
{sizes}
  }} sizes;
  int kernel;
  double votes[{count}];  // for each general kernel, on shapes like this one
}};

inline constexpr {name}_row {name}_rows[] = {{
{rows}}};

// The choice for a shape that was tuned, and the fallback for any other.
constexpr const {name}_settings& {name}({parameters}) {{
  for (const {name}_row& row : {name}_rows) {{
    if ({is_same}) return {name}_kernels[row.kernel];
  }}
  return {name}_kernels[0];
}}

// The same, but another shape gets the kernel that does best on the tuned shapes around it, of
// those that the constraints allow. That kernel has not been checked on it. This reads every row,
// so remember its answer.
inline const {name}_settings& {name}_nearest({parameters}) {{
  double scores[{count}] = {{}};
  for (const {name}_row& row : {name}_rows) {{
    if ({is_same}) return {name}_kernels[row.kernel];
    double gap = 0;
{gaps}
    const double likeness = 1 + std::exp(-std::sqrt(gap) / {length});
    for (int i = 0; i < {count}; ++i) scores[i] += likeness * row.votes[i];
  }}
  // The constraints. Only the kernels that meet them keep their scores.
  bool barred[{count}] = {{}};
  bool undefined = false;
  [[maybe_unused]] const auto divided = [&](double a, double b) {{ return b != 0 ? a / b : double(undefined = true); }};
  [[maybe_unused]] const auto modulo = [&](double a, double b) {{ return a - b * std::floor(divided(a, b)); }};
  [[maybe_unused]] const auto require = [&](int i, bool holds) {{
    barred[i] = barred[i] || !holds || undefined;
    undefined = false;
  }};
{rules}  int best = -1;
  for (int i = 0; i < {count}; ++i) {{
    if (!barred[i] && (best < 0 || scores[i] > scores[best])) best = i;
  }}
  return {name}_kernels[best < 0 ? 0 : {name}_general[best]];
}}
)form"
