#include "kernels/likelihood/session/cherries.h"

#include <utility>

namespace quern::likelihood::session {

Cherries::Cherries(const Shape& shape, const MemoryMap& map) : is_enabled_(map.spare_matrices > 0) {
  for (size_t place = 0; place < shape.matrices + map.spare_matrices; ++place) {
    (std::cmp_less(place, shape.matrices) ? matrices_ : spares_).push_back(map.matrices[place]);
  }
}

Line Cherries::MatrixToOverwrite(int index) {
  if (const auto use = uses_.find(matrices_[index]); use != uses_.end()) {
    use->second.is_replaced = true;
    matrices_[index] = spares_.back();
    spares_.pop_back();
  }
  return matrices_[index];
}

bool Cherries::Keep(const Step& step) {
  if (!is_enabled_ || !(step.flags & FIRST_IS_TIP) || step.scale) return false;
  steps_[step.destination] = step;
  for (const Operand operand : {step.first, step.second}) ++uses_[operand.matrix].steps;
  return true;
}

const Step* Cherries::Find(Line buffer) const {
  const auto found = steps_.find(buffer);
  return found == steps_.end() ? nullptr : &found->second;
}

std::optional<Step> Cherries::Take(Line buffer) {
  const auto entry = steps_.extract(buffer);
  if (!entry) return std::nullopt;
  Release(entry.mapped());
  return entry.mapped();
}

std::vector<Step> Cherries::TakeAll() {
  std::vector<Step> steps;
  for (const auto& [buffer, step] : std::exchange(steps_, {})) Release(steps.emplace_back(step));
  return steps;
}

void Cherries::Release(const Step& step) {
  for (const Operand operand : {step.first, step.second}) {
    const auto use = uses_.find(operand.matrix);
    if (--use->second.steps > 0) continue;
    if (use->second.is_replaced) spares_.push_back(operand.matrix);
    uses_.erase(use);
  }
}

}  // namespace quern::likelihood::session
