#pragma once

// Runs the commands of a likelihood session one by one on the host, in the plainest way. It shares
// only the commands' structs with the engines.

#include <array>
#include <complex>
#include <map>
#include <vector>

#include "kernels/likelihood/session/commands.h"
#include "kernels/likelihood/session/shape.h"

namespace quern::reference {

// It validates nothing, so every command must fit the shape.
class Session {
 public:
  explicit Session(const likelihood::session::Shape& shape);

  void Execute(const likelihood::session::Command& command);
  // Returns what the commands have read since the last call.
  likelihood::session::Answers TakeAnswers() { return std::exchange(answers_, {}); }

 private:
  struct CommandVisitor;
  using Values = std::vector<double>;

  struct Matrix {
    Values entries;  // [category][from][to]
    double gap = 0;
  };

  // The eigenvectors of a rate matrix as columns, the inverse of that matrix, and the eigenvalues.
  struct Eigensystem {
    std::vector<std::complex<double>> vectors, inverse, values;
  };

  const int states_, patterns_, categories_;
  std::map<int, std::vector<int>> tips_;
  std::vector<Values> partials_;  // [category][pattern][state]
  std::vector<Values> scales_;
  std::vector<Matrix> matrices_;
  std::map<int, Eigensystem> eigensystems_;
  std::array<std::vector<Values>, 3> vectors_;
  Values weights_;
  std::vector<int> partitions_;
  std::array<Values, 3> sites_;
  likelihood::session::Answers answers_;
};

}  // namespace quern::reference
