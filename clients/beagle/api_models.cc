// The functions that set models and make transition matrices.

#include "clients/beagle/instance.h"

namespace quern::beagle {
namespace {

using MakeSetValues = decltype(COMMAND(mutable_set_frequencies));

int SetValues(int number, MakeSetValues* make, int index, const double* values,
              int Session::Sizes::* size) {
  return WithInstance(number, [&](Instance& instance) {
    instance.ModelVector(index);
    auto* const command = instance.session.Queue(make);
    COMMAND(SetValues_set_index)(command, index);
    instance.session.Fill(command, COMMAND(SetValues_resize_values), values, instance.sizes.*size);
  });
}

struct Branches {
  const int* matrices;
  const int* first_derivatives;
  const int* second_derivatives;
  const double* lengths;
  int count;
};

void ComputeMatrices(Instance& instance, const int* eigensystems, const int* rates, int model_count,
                     const Branches& branches) {
  const int count = branches.count;
  const int first_count = branches.first_derivatives == nullptr ? 0 : count;
  const int second_count = branches.second_derivatives == nullptr ? 0 : count;
  instance.Each(&Instance::Eigensystem, eigensystems, model_count);
  instance.Each(&Instance::ModelVector, rates, model_count);
  instance.Each(&Instance::Matrix, branches.matrices, count);
  instance.Each(&Instance::Matrix, branches.first_derivatives, first_count);
  instance.Each(&Instance::Matrix, branches.second_derivatives, second_count);

  Session& session = instance.session;
  auto* const command = session.Queue(COMMAND(mutable_compute_matrices));
  session.Fill(command, COMMAND(ComputeMatrices_resize_matrices), branches.matrices, count);
  session.Fill(command, COMMAND(ComputeMatrices_resize_lengths), branches.lengths, count);
  session.Fill(command, COMMAND(ComputeMatrices_resize_eigensystems), eigensystems, model_count);
  session.Fill(command, COMMAND(ComputeMatrices_resize_rates), rates, model_count);
  session.Fill(command, COMMAND(ComputeMatrices_resize_first_derivatives),
               branches.first_derivatives, first_count);
  session.Fill(command, COMMAND(ComputeMatrices_resize_second_derivatives),
               branches.second_derivatives, second_count);
}

}  // namespace

extern "C" {

int beagleSetEigenDecomposition(int number, int index, const double* vectors, const double* inverse,
                                const double* values) {
  return WithInstance(number, [&](Instance& instance) {
    instance.Eigensystem(index);
    Session& session = instance.session;
    const size_t states = instance.sizes.states, size = states * states;
    auto* const command = session.Queue(COMMAND(mutable_set_eigensystem));
    COMMAND(SetEigensystem_set_index)(command, index);
    session.Fill(command, COMMAND(SetEigensystem_resize_vectors), vectors, size);
    const std::span rows =
        session.Resize(command, COMMAND(SetEigensystem_resize_inverse_vectors), size);
    const bool is_transposed = instance.flags & BEAGLE_FLAG_INVEVEC_TRANSPOSED;
    for (size_t i = 0; i < size; ++i) {
      rows[i] = inverse[is_transposed ? i % states * states + i / states : i];
    }
    session.Fill(command, COMMAND(SetEigensystem_resize_values), values, states);
    if (instance.flags & BEAGLE_FLAG_EIGEN_COMPLEX) {
      session.Fill(command, COMMAND(SetEigensystem_resize_imaginary_values), values + states,
                   states);
    }
  });
}

int beagleSetStateFrequencies(int number, int index, const double* frequencies) {
  return SetValues(number, COMMAND(mutable_set_frequencies), index, frequencies,
                   &Session::Sizes::states);
}

int beagleSetCategoryWeights(int number, int index, const double* weights) {
  return SetValues(number, COMMAND(mutable_set_category_weights), index, weights,
                   &Session::Sizes::categories);
}

int beagleSetCategoryRatesWithIndex(int number, int index, const double* rates) {
  return SetValues(number, COMMAND(mutable_set_category_rates), index, rates,
                   &Session::Sizes::categories);
}

int beagleSetCategoryRates(int number, const double* rates) {
  return beagleSetCategoryRatesWithIndex(number, 0, rates);
}

int beagleUpdateTransitionMatrices(int number, int eigensystem, const int* matrices,
                                   const int* first_derivatives, const int* second_derivatives,
                                   const double* lengths, int count) {
  return WithInstance(number, [&](Instance& instance) {
    const int rates = 0;
    ComputeMatrices(instance, &eigensystem, &rates, 1,
                    {matrices, first_derivatives, second_derivatives, lengths, count});
  });
}

int beagleUpdateTransitionMatricesWithMultipleModels(int number, const int* eigensystems,
                                                     const int* rates, const int* matrices,
                                                     const int* first_derivatives,
                                                     const int* second_derivatives,
                                                     const double* lengths, int count) {
  return WithInstance(number, [&](Instance& instance) {
    ComputeMatrices(instance, eigensystems, rates, count,
                    {matrices, first_derivatives, second_derivatives, lengths, count});
  });
}

int beagleConvolveTransitionMatrices(int number, const int* firsts, const int* seconds,
                                     const int* results, int count) {
  return WithInstance(number, [&](Instance& instance) {
    for (const int* matrices : {firsts, seconds, results}) {
      instance.Each(&Instance::Matrix, matrices, count);
    }
    for (int i = 0; i < count; ++i) Require(results[i] != firsts[i] && results[i] != seconds[i]);
    Session& session = instance.session;
    auto* const command = session.Queue(COMMAND(mutable_multiply_matrices));
    session.Fill(command, COMMAND(MultiplyMatrices_resize_firsts), firsts, count);
    session.Fill(command, COMMAND(MultiplyMatrices_resize_seconds), seconds, count);
    session.Fill(command, COMMAND(MultiplyMatrices_resize_results), results, count);
  });
}

int beagleSetTransitionMatrices(int number, const int* matrices, const double* entries,
                                const double* gap_values, int count) {
  return WithInstance(number, [&](Instance& instance) {
    instance.Each(&Instance::Matrix, matrices, count);
    const size_t size =
        size_t{1} * instance.sizes.categories * instance.sizes.states * instance.sizes.states;
    for (int i = 0; i < count; ++i) {
      auto* const command = instance.session.Queue(COMMAND(mutable_set_matrix));
      COMMAND(SetMatrix_set_matrix)(command, matrices[i]);
      COMMAND(SetMatrix_set_gap_value)(command, gap_values[i]);
      instance.session.Fill(command, COMMAND(SetMatrix_resize_entries), entries + i * size, size);
    }
  });
}

int beagleSetTransitionMatrix(int number, int matrix, const double* entries, double gap_value) {
  return beagleSetTransitionMatrices(number, &matrix, entries, &gap_value, 1);
}

int beagleGetTransitionMatrix(int number, int matrix, double* entries) {
  return WithInstance(number, [&](Instance& instance) {
    instance.Matrix(matrix);
    COMMAND(GetValues_set_index)(instance.session.Queue(COMMAND(mutable_get_matrix)), matrix);
    std::ranges::copy(instance.session.Flush().back().values, entries);
  });
}

}  // extern "C"

}  // namespace quern::beagle
