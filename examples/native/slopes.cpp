// Compares two groups' slopes, with a built-in estimator and with one of its own.
// It reads lines of "group x y", where group is 0 or 1.
#include <array>
#include <iomanip>
#include <iostream>
#include <robreg/bootstrap.hpp>
#include <vector>

namespace {

/// Least squares for one predictor, written on row counts.
class LeastSquaresLine final : public robreg::Estimator {
 public:
  [[nodiscard]] std::unique_ptr<robreg::Prepared> prepare(const robreg::Data& data) const override {
    const auto fit = [data](std::span<const robreg::Count> counts, std::span<double> coef) {
      double n = 0;
      double x = 0;
      double y = 0;
      double xx = 0;
      double xy = 0;
      for (std::size_t i = 0; i < counts.size(); ++i) {
        n += counts[i];
        x += counts[i] * data.x[i];
        y += counts[i] * data.y[i];
        xx += counts[i] * data.x[i] * data.x[i];
        xy += counts[i] * data.x[i] * data.y[i];
      }
      if (n * xx - x * x <= 0) return robreg::Status::degenerate;
      coef[1] = (n * xy - x * y) / (n * xx - x * x);
      coef[0] = (y - coef[1] * x) / n;
      return robreg::Status::ok;
    };
    return robreg::prepare_function(fit, data.y.size(), 2);
  }
};

void print_slope(const char* label, const robreg::Inference& result) {
  const robreg::PercentileTest& test = result.tests[1];
  std::cout << std::setprecision(17) << label << ' ' << result.estimate[1] << ' ' << test.ci_low
            << ' ' << test.ci_high << ' ' << test.pvalue << '\n';
}

}  // namespace

int main() try {
  std::array<std::vector<double>, 2> x;
  std::array<std::vector<double>, 2> y;
  for (std::size_t group = 0; std::cin >> group;) {
    std::cin >> x.at(group).emplace_back() >> y.at(group).emplace_back();
  }
  const robreg::Data first{x[0], y[0]};
  const robreg::Data second{x[1], y[1]};
  robreg::BootstrapOptions options;
  options.seed = 1;

  print_slope("mm", robreg::compare_slopes(*robreg::make_estimator("mm"), first, second, options));
  print_slope("ols", robreg::compare_slopes(LeastSquaresLine(), first, second, options));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
