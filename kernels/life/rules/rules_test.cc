#include "base/testing.h"
#include "kernels/life/rules/circuit.h"
#include "tests/reference/life.h"

namespace quern::life {
namespace {

std::string Normalised(std::string_view rule) { return FormatRule(Unwrap(ParseRule(rule))); }

TEST(ParseRule, ReadsEverySpelling) {
  for (const auto& [text, expected] : std::vector<std::pair<const char*, const char*>>{
           {"b63s32", "B36/S23"},
           {"S23/B36", "B36/S23"},
           {"23/36", "B36/S23"},
           {" B36 / S23 ", "B36/S23"},
           {"23/36/2", "B36/S23"},
           {"/2", "B2/S"},
           {"B234", "B234/S"},
           {"life:t8", "B3/S23:T8,8"},
           {"B2/S345/C4", "345/2/4"},
           {"g4b2s345", "345/2/4"},
           {"b2/s345/4h", "345/2/4H"},
           {"B13/S012v", "B13/S012V"},
           {"B2CEK3I_S12CEI", "B2cek3i/S12cei"},
           {"B3/S2aceikn3aceijknqry", "B3/S23"},
           {"B3/S2acekn34q", "B3/S2-i34q"},
           {"MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAA"
            "AAA",
            "B3/S23"},
           {"B3/S23:P0,0", "B3/S23"},
           {"B3/S23:t0, 68", "B3/S23:T0,68"},
           {"B3/S23:T30+35,20", "B3/S23:T30+5,20"},
           {"B3/S23:K30", "B3/S23:K30,30*"},
           {"B3/S23:K30*+3,20", "B3/S23:K30*+1,20"},
       }) {
    EXPECT_EQ(Normalised(text), expected) << text;
  }
}

TEST(ParseRule, NamesWhatIsWrongAndWhere) {
  EXPECT_THAT(ParseRule("B39/S23"), IsInvalid("column 3: a cell has at most 8"));
  EXPECT_THAT(ParseRule("B3/S25V"), IsInvalid("column 6: a cell has at most 4"));
  EXPECT_THAT(ParseRule("B1a/S"), IsInvalid("column 3: 1 takes only the letters ce"));
  EXPECT_THAT(ParseRule("B3/23"), IsInvalid("column 4: expected B or S"));
  EXPECT_THAT(ParseRule("B3/B2"), IsInvalid("column 4: this part is given twice"));
  EXPECT_THAT(ParseRule("B2-a2a/S"), IsInvalid("column 5: this digit is given twice"));
  EXPECT_THAT(ParseRule("23"), IsInvalid("column 1: expected a rule"));
  EXPECT_THAT(ParseRule("23/3/257"), IsInvalid("column 6: expected 2 to 256 states"));
  EXPECT_THAT(ParseRule("23/03/4"), IsInvalid("cannot have B0"));
  EXPECT_THAT(ParseRule("B3/S23:Q4,4"), IsInvalid("column 8: expected T"));
  EXPECT_THAT(ParseRule("B3/S23:"), IsInvalid("column 8: expected T"));
  EXPECT_THAT(ParseRule("B3/S23:T4,99999999999"), IsInvalid("column 11: expected a number"));
  EXPECT_THAT(ParseRule("B3/S23:T4*,4"), IsInvalid("Klein bottle"));
  EXPECT_THAT(ParseRule("B3/S23:K0,4"), IsInvalid("without end"));
  EXPECT_THAT(ParseRule("B3/S23x"), IsInvalid("column 7"));
}

TEST(ParseRule, NamesARuleThatIsNotSupported) {
  for (const auto& [rule, cause] : std::vector<std::pair<const char*, const char*>>{
           {"Codd", "\"Codd\" names a rule table"},
           {"WireWorld:T20,20", "\"WireWorld\" names a rule table"},
           {"BriansBrain", "names a rule table"},
           {"SDSR-Loop", "names a rule table"},
           {"LifeOnTheEdge", "names a rule table"},
           {"Worm-1040512", "names a rule table"},
           {"LifeHistory", "\"LifeHistory\" is a History rule"},
           {"B36/S23Super", "a Super rule"},
           {"R5,C0,M1,S34..58,B34..45,NM:T500,500", "a Larger than Life rule"},
           {"5,34,45,34,58", "a Larger than Life rule"},
           {"W110", "one-dimensional"},
           {"Nobili32", "von Neumann's automaton"},
           {"M0,2,8,3,1,5,6,7,4,9,10,11,12,13,14,15", "a Margolus rule"},
           {"B4/S34L", "a triangular rule"},
           {"B2o/S2m34H", "an isotropic hexagonal rule"},
           {"B3/S23|B36/S23", "an alternating rule"},
           {"b39s23", "at most 8 neighbours"},
           {"MAPAA", "digits of base 64"},
           {"Life:Q4", "expected T"},
       }) {
    EXPECT_THAT(ParseRule(rule), IsInvalid(cause)) << rule;
  }
}

TEST(FormatRule, IsReadBack) {
  std::mt19937 random(1);
  for (int kind = 0; kind < 200; ++kind) {
    const Rule rule = Unwrap(ParseRule(reference::RandomLifeRule(kind, random)));
    EXPECT_TRUE(Unwrap(ParseRule(FormatRule(rule))) == rule) << FormatRule(rule);
  }
}

unsigned NextBits(const Circuit& circuit, unsigned configuration, unsigned bits) {
  std::vector<unsigned> values;
  values.reserve(Circuit::kInputs + circuit.gates.size());
  for (int i = 0; i < Circuit::kInputs; ++i)
    values.push_back((configuration | bits >> 1 << Circuit::kFirstAge) >> i & 1);
  for (const auto& [table, in] : circuit.gates) {
    values.push_back(table >> (4 * values[in[0]] + 2 * values[in[1]] + values[in[2]]) & 1);
  }
  unsigned next = 0;
  for (size_t plane = 0; plane < circuit.outputs.size(); ++plane)
    next |= values[circuit.outputs[plane]] << plane;
  return next;
}

TEST(Circuit, IsRightForEveryConfigurationAndState) {
  std::mt19937 random(2);
  std::vector<std::string> rules = {"B/S", "B/S012345678", "B12345678/S012345678", "/1/3"};
  for (int kind = 0; kind < 64; ++kind) rules.push_back(reference::RandomLifeRule(kind, random));
  for (const std::string& rule : rules) {
    const Transition transition = Unwrap(ParseRule(rule)).transition;
    const bool is_odd = random() % 2 == 1;
    const TransitionTable table = transition.ForegroundTable(is_odd);
    const Circuit circuit = Circuit::For(transition, is_odd, 100'000);
    for (int state = 0; state < transition.states; ++state) {
      for (unsigned configuration = 0; configuration < kConfigurations; ++configuration) {
        if (((configuration & kCentre) != 0) != (state == 1)) continue;
        const int next = state < 2 && table[configuration] ? 1
                         : state == 0                      ? 0
                                                           : (state + 1) % transition.states;
        ASSERT_EQ(NextBits(circuit, configuration, BitsOfState(state)), BitsOfState(next))
            << rule << " " << configuration;
      }
    }
  }
}

TEST(Circuit, IsSmallForWellKnownRules) {
  for (const auto& [rule, gates] :
       std::vector<std::pair<const char*, size_t>>{{"B3/S23", 7},
                                                   {"B36/S23", 8},
                                                   {"B3678/S34678", 8},
                                                   {"B2/S34H", 9},
                                                   {"B13/S012V", 5},
                                                   {"B3/S2-i34q", 21}}) {
    EXPECT_LE(RuleSource::For(Unwrap(ParseRule(rule)).transition).gates, gates) << rule;
  }
}

}  // namespace
}  // namespace quern::life
