/// The numeric kernels against their plain versions.
#include <doctest/doctest.h>

#include <numeric>
#include <utility>

#include "numeric/inversions.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/selection.hpp"
#include "numeric/simd.hpp"
#include "numeric/sorting.hpp"
#include "odd_values.hpp"

namespace robreg {
namespace {

void test_ordering(const Vector& values, RandomStream& random) {
  const size_t size = values.size();
  Vector weights(size);
  Vector repeated;
  for (size_t i = 0; i < size; ++i) {
    const Index count = i == 0 ? 1 : random.below(4);
    weights[i] = count;
    repeated.insert(repeated.end(), count, values[i]);
  }
  std::ranges::sort(repeated);
  const Weighted sample{values.data(), weights.data(), size, static_cast<double>(repeated.size())};
  repeated.push_back(infinity);
  Selector select;
  for (const double rank : {1.0, std::ceil(sample.total * random.uniform()), sample.total}) {
    const auto place = static_cast<size_t>(rank) - 1;
    for (const Neighbours found : {select.at(sample, rank), select.at(sample, rank, -1, 1)}) {
      CHECK(found.value == repeated[place]);
      CHECK(found.next == repeated[place + 1]);
    }
  }

  std::vector<Index> identity(size);
  std::iota(identity.begin(), identity.end(), 0);
  std::vector<Index> plain = identity;
  std::ranges::sort(plain, {}, [&](Index i) { return std::pair(values[i], i); });
  std::vector<Index> order;
  Sorter().sort(values, order);
  CHECK(order == plain);

  if (size > 1000) return;
  std::vector<Index> ranks;
  const size_t distinct = dense_ranks(values, order, ranks);
  double inversions = 0;
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j < i; ++j)
      inversions += values[j] > values[i] ? weights[i] * weights[j] : 0;
  }
  CHECK(InversionCounter().count(identity, ranks.data(), distinct, weights.data()) == inversions);
}

void test_solvers(size_t size, RandomStream& random) {
  const Vector matrix = values_of_kind(size * size, 0, random);
  Vector inverse = matrix;
  CHECK(invert(inverse, size));
  // Read by column, the matrix is its own transpose.
  Vector columns = matrix;
  Vector unit(size, 0);
  unit[0] = 1;
  Vector solution(size);
  CHECK(least_squares(columns.data(), size, size, unit.data(), solution.data()) == size);
  for (size_t j = 0; j < size; ++j) CHECK(close(solution[j], inverse[j]));
}

void test_cholesky(size_t size, RandomStream& random) {
  const Vector root = values_of_kind(size * size, 0, random);
  Vector matrix(size * size);
  for (size_t a = 0; a < size; ++a) {
    for (size_t b = 0; b < size; ++b)
      matrix[a * size + b] = dot(&root[a * size], &root[b * size], size) + (a == b ? 1 : 0);
  }
  Vector factor = matrix;
  CHECK(cholesky(factor.data(), size));
  for (size_t a = 0; a < size; ++a) {
    for (size_t b = 0; b <= a; ++b)
      CHECK(close(dot(&factor[a * size], &factor[b * size], b + 1), matrix[a * size + b]));
  }
}

TEST_CASE("selection and sorting and inversions equal their plain versions") {
  RandomStream random;
  for (const bool avx2 : {false, true}) {
    use_avx2(avx2);
    for (const size_t size : {1U, 2U, 5U, 32U, 33U, 64U, 65U, 700U, 2048U, 40000U}) {
      for (Index kind = 0; kind < value_kinds; ++kind) {
        INFO(size, " values of kind ", kind);
        test_ordering(values_of_kind(size, kind, random), random);
      }
    }
  }
}

TEST_CASE("small systems are solved") {
  RandomStream random;
  for (size_t size = 1; size < 9; ++size) test_solvers(size, random);
  for (const size_t size : {3U, 17U, 18U, 70U}) test_cholesky(size, random);
}

}  // namespace
}  // namespace robreg
