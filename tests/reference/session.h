#pragma once

#include <array>
#include <complex>
#include <map>
#include <vector>

#include "kernels/likelihood/session/commands.h"
#include "kernels/likelihood/session/shape.h"

namespace quern::reference {

// A likelihood session that does each command at once, in the plainest way. It checks nothing.
class Session {
 public:
  explicit Session(const likelihood::session::Shape& shape);

  void Do(const likelihood::session::Command& command);
  likelihood::session::Answers TakeAnswers() { return std::exchange(answers_, {}); }

 private:
  struct Doer;
  using Values = std::vector<double>;

  struct Matrix {
    Values entries;  // [category][from][to]
    double gap = 0;
  };

  // Vectors in columns and their inverse, with which the rate matrix is diagonal.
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
