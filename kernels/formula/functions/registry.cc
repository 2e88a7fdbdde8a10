// Every function and operator, as one row each. function_row.h explains the notation, and Parameter
// in function.h the marks such as [] and # in a usage.

#include <vector>

#include "kernels/formula/functions/depreciation.h"
#include "kernels/formula/functions/distributions.h"
#include "kernels/formula/functions/engineering.h"
#include "kernels/formula/functions/function.h"
#include "kernels/formula/functions/function_row.h"
#include "kernels/formula/functions/lookup.h"
#include "kernels/formula/functions/securities.h"
#include "kernels/formula/functions/series.h"
#include "kernels/formula/functions/text.h"

namespace quern::formula {
namespace {

using enum Role;
using Rows = std::vector<FunctionRow>;

Rows Operators() {
  return {
      NUMERIC("+(a, b)", op_add).As(Intrinsic::kAdd).PropagatesNan(2),
      NUMERIC("-(a, b)", op_subtract).As(Intrinsic::kSubtract).PropagatesNan(2),
      NUMERIC("*(a, b)", op_multiply).As(Intrinsic::kMultiply).PropagatesNan(2),
      NUMERIC("/(a, b)", op_divide).As(Intrinsic::kDivide).PropagatesNan(1),
      NUMERIC("^(a, b)", op_power),
      NUMERIC("negate(a)", op_negate).As(Intrinsic::kNegate).PropagatesNan(1),
      NUMERIC("last_add(a, b)", op_last_add).As(Intrinsic::kLastAdd),
      NUMERIC("last_subtract(a, b)", op_last_subtract).As(Intrinsic::kLastSubtract),
      CELLS("=(a, b)", kPredicate, op_equal).As(Intrinsic::kEqual),
      CELLS("<>(a, b)", kPredicate, op_unequal).As(Intrinsic::kUnequal),
      CELLS("<(a, b)", kPredicate, op_less).As(Intrinsic::kLess).OrdersText(),
      CELLS("<=(a, b)", kPredicate, op_at_most).As(Intrinsic::kAtMost).OrdersText(),
      CELLS(">(a, b)", kPredicate, op_greater).As(Intrinsic::kGreater).OrdersText(),
      CELLS(">=(a, b)", kPredicate, op_at_least).As(Intrinsic::kAtLeast).OrdersText(),
      TEXT("&(a, b)", op_concatenate),
      {":(a[], b[])", kRangeOperator},
      CELLS("number(x)", kConversion, as_number),
      CELLS("strict(x)", kConversion, as_strict_number),
      CELLS("flag(x)", kConversion, as_flag),
      {"intersect(range[])", kIntersect},
      {"list(values[]...)", kList},
      {"sheets(areas[]...)", kSheets},
  };
}

Rows Logic() {
  return {
      CELLS("IF(condition, then[], otherwise[]=FALSE)", kIf, fn_if).As(Intrinsic::kIf),
      CELLS("IFERROR(value, instead)", kIfError, fn_iferror),
      CELLS("IFNA(value, instead)", kIfError, fn_ifna),
      {"IFS(condition..., then[]...)", kIfs},
      {"SWITCH(value, case, then[], more[]...=)", kSwitch},
      {"CHOOSE(number#, choice[]...)", kChoose},
      {"LET(name, value, more...)", kLet},
      AGGREGATE("AND(conditions[]...)", AGG_LOGICALS, fn_and).GivesLogical(),
      AGGREGATE("OR(conditions[]...)", AGG_LOGICALS, fn_or).GivesLogical(),
      AGGREGATE("XOR(conditions[]...)", AGG_LOGICALS, fn_xor).GivesLogical(),
      CELLS("NOT(condition)", kPredicate, fn_not),
      Macro("TRUE()", "TRUE"),
      Macro("FALSE()", "FALSE"),
  };
}

Rows Information() {
  return {
      CELLS("ISBLANK(value)", kPredicate, fn_isblank),
      CELLS("ISERROR(value)", kPredicate, fn_iserror),
      Macro("ISERR(value)", "ISERROR(IFNA(value,0))"),
      CELLS("ISNA(value)", kPredicate, fn_isna),
      CELLS("ISNUMBER(value)", kPredicate, fn_isnumber),
      CELLS("ISTEXT(value)", kPredicate, fn_istext),
      Macro("ISNONTEXT(value)", "NOT(ISTEXT(value))"),
      CELLS("ISLOGICAL(value)", kPredicate, fn_islogical),
      Macro("ISEVEN(x!)", "MOD(TRUNC(x),2)=0"),
      Macro("ISODD(x!)", "MOD(TRUNC(x),2)=1"),
      Macro("NA()", "#N/A"),
  };
}

Rows Rounding() {
  return {
      NUMERIC("ROUND(x, digits=0)", fn_round),
      NUMERIC("ROUNDUP(x, digits=0)", fn_roundup),
      NUMERIC("ROUNDDOWN|TRUNC(x, digits=0)", fn_rounddown),
      NUMERIC("INT(x)", fn_int),
      NUMERIC("CEILING(x, step=1)", fn_ceiling),
      NUMERIC("FLOOR(x, step=1)", fn_floor),
      NUMERIC("CEILING.MATH(x, step:=1, mode=0)", fn_ceiling_math),
      NUMERIC("FLOOR.MATH(x, step:=1, mode=0)", fn_floor_math),
      STRICT("MROUND(x, step)", fn_mround),
      NUMERIC("EVEN(x)", fn_even),
      NUMERIC("ODD(x)", fn_odd),
      NUMERIC("MOD(x, divisor)", fn_mod),
      STRICT("QUOTIENT(x, divisor)", fn_quotient),
      NUMERIC("displayed(x, style, size, step)", fn_displayed).Internal(),
  };
}

Rows Mathematics() {
  return {
      NUMERIC("ABS(x)", fn_abs).As(Intrinsic::kAbs).PropagatesNan(1),
      NUMERIC("SIGN(x)", fn_sign),
      NUMERIC("SQRT(x)", fn_sqrt).As(Intrinsic::kSqrt).PropagatesNan(1),
      STRICT("SQRTPI(x)", fn_sqrtpi),
      Macro("POWER(base, exponent)", "base^exponent"),
      NUMERIC("EXP(x)", fn_exp).As(Intrinsic::kExp),
      NUMERIC("LN(x)", fn_ln).As(Intrinsic::kLn).PropagatesNan(1),
      NUMERIC("LOG(x, base=10)", fn_log),
      NUMERIC("LOG10(x)", fn_log10).PropagatesNan(1),
      NUMERIC("FACT(x)", fn_fact),
      NUMERIC("COMBIN(total, chosen)", fn_combin),
      NUMERIC("COMBINA(kinds, chosen)", fn_combina),
      NUMERIC("PERMUT(total, chosen)", fn_permut),
      NUMERIC("PERMUTATIONA(kinds, chosen)", fn_permutationa),
      NUMERIC("PI()", fn_pi),
      {"RAND()", kRandom},
      NUMERIC("random(stream, row)", fn_random).Internal(),
      Macro("RANDBETWEEN(low!, high!)",
            "IF(CEILING(low)>high,#NUM!,CEILING(low)+TRUNC(RAND()*(INT(high)-CEILING(low)+1)))"),
      SERIES("SERIESSUM(x!, first_power!, step!, coefficients{})", fn_seriessum),
  };
}

Rows Trigonometry() {
  return {
      NUMERIC("SIN(x)", fn_sin),         NUMERIC("COS(x)", fn_cos),
      NUMERIC("TAN(x)", fn_tan),         NUMERIC("CSC(x)", fn_csc),
      NUMERIC("SEC(x)", fn_sec),         NUMERIC("COT(x)", fn_cot),
      NUMERIC("ASIN(x)", fn_asin),       NUMERIC("ACOS(x)", fn_acos),
      NUMERIC("ATAN(x)", fn_atan),       NUMERIC("ACOT(x)", fn_acot),
      NUMERIC("ATAN2(x, y)", fn_atan2),  NUMERIC("SINH(x)", fn_sinh),
      NUMERIC("COSH(x)", fn_cosh),       NUMERIC("TANH(x)", fn_tanh),
      NUMERIC("CSCH(x)", fn_csch),       NUMERIC("SECH(x)", fn_sech),
      NUMERIC("COTH(x)", fn_coth),       NUMERIC("ASINH(x)", fn_asinh),
      NUMERIC("ACOSH(x)", fn_acosh),     NUMERIC("ATANH(x)", fn_atanh),
      NUMERIC("ACOTH(x)", fn_acoth),     NUMERIC("DEGREES(x)", fn_degrees),
      NUMERIC("RADIANS(x)", fn_radians),
  };
}

Rows Aggregates() {
  return {
      AGGREGATE("SUM(values[]...)", AGG_SUM, fn_total),
      AGGREGATE("SUMSQ(values[]...)", AGG_SUM_SQUARES, fn_total),
      AGGREGATE("PRODUCT(values[]...)", AGG_PRODUCT, fn_total),
      AGGREGATE("AVERAGE(values[]...)", AGG_SUM, fn_average).As(Intrinsic::kAverage),
      AGGREGATE("AVERAGEA(values[]...)", AGG_SUM | INCLUDES_ALL_TYPES, fn_average),
      AGGREGATE("MIN(values[]...)", AGG_MIN, fn_total),
      AGGREGATE("MINA(values[]...)", AGG_MIN | INCLUDES_ALL_TYPES, fn_total),
      AGGREGATE("MAX(values[]...)", AGG_MAX, fn_total),
      AGGREGATE("MAXA(values[]...)", AGG_MAX | INCLUDES_ALL_TYPES, fn_total),
      AGGREGATE("COUNT(values[]...)", AGG_COUNT_NUMBERS, fn_count),
      AGGREGATE("COUNTA(values[]...)", AGG_COUNT_NONBLANK, fn_count),
      AGGREGATE("visible(values[])", AGG_COUNT_VISIBLE, fn_count).Internal(),
      Macro("COUNTBLANK(range[])", "ROWS(range)*COLUMNS(range)-visible(range)"),
      {"SUMPRODUCT(factors{}...)", kSumProduct},
      AGGREGATE("dot(xs{}, ys{})", AGG_DOT, fn_total).Internal(),
      AGGREGATE("SUMX2MY2(xs{}, ys{})", AGG_SUMX2MY2, fn_total_of_pairs),
      AGGREGATE("SUMX2PY2(xs{}, ys{})", AGG_SUMX2PY2, fn_total_of_pairs),
      AGGREGATE("SUMXMY2(xs{}, ys{})", AGG_SUMXMY2, fn_total_of_pairs),
  };
}

Rows ConditionalAggregates() {
  return {
      CONDITIONAL("COUNTIFS(range[]..., criterion...)", AGG_COUNT_ROWS, fn_count)
          .RepeatsFirstRange(),
      CONDITIONAL("SUMIFS(values[], range[]..., criterion...)", AGG_SUM, fn_total),
      CONDITIONAL("AVERAGEIFS(values[], range[]..., criterion...)", AGG_SUM, fn_average),
      CONDITIONAL("MINIFS(values[], range[]..., criterion...)", AGG_MIN, fn_total),
      CONDITIONAL("MAXIFS(values[], range[]..., criterion...)", AGG_MAX, fn_total),
      Macro("COUNTIF(range[], criterion)", "COUNTIFS(range,criterion)"),
      Macro("SUMIF(range[], criterion, values[]:=range)",
            "SUMIFS(resize(values,range),range,criterion)"),
      Macro("AVERAGEIF(range[], criterion, values[]:=range)",
            "AVERAGEIFS(resize(values,range),range,criterion)"),
      FunctionRow("resize(range[], model[])", kResize).Internal(),
  };
}

Rows Lookups() {
  return {
      {"XMATCH(key, keys[], mode#:=0, order#:=1)", kMatch},
      Macro("MATCH(key, keys[], kind#=1)",
            "legacy_match(key,keys,IF(kind=0,2,0),IF(kind=0,1,3*SIGN(kind)))"),
      FunctionRow("legacy_match(key, keys[], mode#, order#)", kMatch).LegacySearch().Internal(),
      Macro("VLOOKUP(key, table[], column#, sorted?=TRUE)",
            "INDEX(table,position(key,INDEX(table,0,1),sorted,column),IF(column<1,-1,column))"),
      Macro("HLOOKUP(key, table[], row#, sorted?=TRUE)",
            "LET(at,position(key,INDEX(table,1,0),sorted,row),"
            "INDEX(table,IF(ISERROR(at),at,IF(row<1,-1,row)),at))"),
      Macro("position(key, keys[], sorted, line)",
            "IF(ISERROR(line),IF(ISERROR(key),key,line),MATCH(key,keys,sorted))")
          .Internal(),
      Macro("LOOKUP(key, keys{}, values{}=edge(keys,1))", "INDEX(values,MATCH(key,edge(keys,0)))"),
      Macro("edge(table[], last)",
            "IF(COLUMNS(table)>ROWS(table),INDEX(table,IF(last,ROWS(table),1),0),"
            "INDEX(table,0,IF(last,COLUMNS(table),1)))")
          .Internal(),
      Macro("XLOOKUP(key, keys[], values[], missing[]:=#N/A, mode#:=0, order#:=1)",
            "LET(at,XMATCH(key,keys,mode,order),across,COLUMNS(keys)>1,"
            "IF(IF(across,COLUMNS(values)<>COLUMNS(keys),ROWS(values)<>ROWS(keys)),#VALUE!,"
            "IF(ISNA(at),IF(ISNA(key),key,missing),"
            "IF(across,INDEX(values,0,at),INDEX(values,at,0)))))"),
      {"INDEX(range{}, row#, column#=)", kIndex},
      {"OFFSET(range[], rows#, columns#, height#:=ROWS(range), width#:=COLUMNS(range))", kOffset},
      {"ROW(range[]=)", kRow},
      {"COLUMN(range[]=)", kColumn},
      {"ROWS(range{})", kRows},
      {"COLUMNS(range{})", kColumns},
  };
}

Rows Statistics() {
  return {
      AGGREGATE("VAR|VAR.S(values[]...)", AGG_VARIANCE, fn_var),
      AGGREGATE("VARP|VAR.P(values[]...)", AGG_VARIANCE, fn_varp),
      AGGREGATE("VARA(values[]...)", AGG_VARIANCE | INCLUDES_ALL_TYPES, fn_var),
      AGGREGATE("VARPA(values[]...)", AGG_VARIANCE | INCLUDES_ALL_TYPES, fn_varp),
      AGGREGATE("STDEV|STDEV.S(values[]...)", AGG_VARIANCE, fn_stdev),
      AGGREGATE("STDEVP|STDEV.P(values[]...)", AGG_VARIANCE, fn_stdevp),
      AGGREGATE("STDEVA(values[]...)", AGG_VARIANCE | INCLUDES_ALL_TYPES, fn_stdev),
      AGGREGATE("STDEVPA(values[]...)", AGG_VARIANCE | INCLUDES_ALL_TYPES, fn_stdevp),
      AGGREGATE("DEVSQ(values[]...)", AGG_VARIANCE, fn_devsq),
      SERIES("AVEDEV(values[]...)", fn_avedev),
      AGGREGATE("GEOMEAN(values[]...)", AGG_SUM_LOGS, fn_geomean),
      AGGREGATE("HARMEAN(values[]...)", AGG_SUM_INVERSES, fn_harmean),
      AGGREGATE("SKEW(values[]...)", AGG_HIGHER_MOMENTS, fn_skew),
      AGGREGATE("SKEW.P|SKEWP(values[]...)", AGG_HIGHER_MOMENTS, fn_skewp),
      AGGREGATE("KURT(values[]...)", AGG_HIGHER_MOMENTS, fn_kurt),
      Macro("MEDIAN(values[]...)", "PERCENTILE(values,0.5)"),
      OrderStatistic("PERCENTILE|PERCENTILE.INC(values[], share#)", ORDER_PERCENTILE),
      Macro("QUARTILE|QUARTILE.INC(values[], quarter#)", "PERCENTILE(values,INT(quarter)/4)"),
      OrderStatistic("SMALL(values[], k#)", ORDER_SMALL),
      OrderStatistic("LARGE(values[], k#)", ORDER_LARGE),
      Macro("RANK|RANK.EQ(x, values[], ascending?=FALSE)",
            "IF(ascending,rank_up(values,x),rank_down(values,x))"),
      OrderStatistic("rank_up(values[], x#)", ORDER_RANK_UP).Internal(),
      OrderStatistic("rank_down(values[], x#)", ORDER_RANK_DOWN).Internal(),
      AGGREGATE("CORREL|PEARSON(ys{}, xs{})", AGG_COVARIANCE, fn_correl),
      Macro("RSQ(ys{}, xs{})", "CORREL(ys,xs)^2"),
      AGGREGATE("COVAR|COVARIANCE.P(ys{}, xs{})", AGG_COVARIANCE, fn_covar),
      AGGREGATE("COVARIANCE.S(ys{}, xs{})", AGG_COVARIANCE, fn_covars),
      AGGREGATE("SLOPE(ys{}, xs{})", AGG_COVARIANCE, fn_slope),
      AGGREGATE("INTERCEPT(ys{}, xs{})", AGG_COVARIANCE, fn_intercept),
      AGGREGATE("STEYX(ys{}, xs{})", AGG_COVARIANCE, fn_steyx),
      Macro("FORECAST|FORECAST.LINEAR(x#, ys{}, xs{})",
            "(x-mean_x(ys,xs))*SLOPE(ys,xs)+mean_y(ys,xs)"),
      AGGREGATE("mean_x(ys{}, xs{})", AGG_COVARIANCE, fn_second_mean).Internal(),
      AGGREGATE("mean_y(ys{}, xs{})", AGG_COVARIANCE, fn_total).Internal(),
      Macro("FTEST|F.TEST(xs{}, ys{})",
            "LET(ratio,VAR(xs)/VAR(ys),m,COUNT(xs)-1,n,COUNT(ys)-1,"
            "2*IF(ratio>1,tail(FDIST(ratio,m,n)),tail(FDIST(1/ratio,n,m))))"),
      Macro("tail(p)", "IF(p>0.5,1-p,p)").Internal(),
      Macro("TTEST|T.TEST(xs{}, ys{}, tails#, kind#)",
            "LET(m,COUNT(xs),n,COUNT(ys),u,VAR(xs)/m,v,VAR(ys)/n,gap,ABS(AVERAGE(xs)-AVERAGE(ys)),"
            "SWITCH(TRUNC(kind),1,t_tails(ABS(paired_t(xs,ys)),pairs(xs,ys)-1,tails),"
            "2,t_tails(gap/SQRT((DEVSQ(xs)+DEVSQ(ys))/(m+n-2)*(1/m+1/n)),m+n-2,tails),"
            "3,t_tails(gap/SQRT(u+v),(u+v)^2/(u^2/(m-1)+v^2/(n-1)),tails),#NUM!))"),
      AGGREGATE("paired_t(xs{}, ys{})", AGG_DIFFERENCES, fn_t_value).Internal(),
      AGGREGATE("pairs(xs{}, ys{})", AGG_DIFFERENCES, fn_count).Internal(),
      Macro("ZTEST|Z.TEST(values{}, mean#, sd#:=STDEV(values))",
            "IF(sd<0,#NUM!,NORMSDIST((mean-AVERAGE(values))*SQRT(COUNT(values))/sd))"),
      Macro("FISHER(x)", "ATANH(x)"),
      Macro("FISHERINV(x)", "TANH(x)"),
  };
}

Rows NormalDistribution() {
  return {
      NUMERIC("NORMSDIST(x)", fn_normsdist).As(Intrinsic::kNormSDist),
      NUMERIC("NORM.S.DIST(x, cumulative?)", fn_norm_s_dist),
  };
}

Rows Distributions() {
  return {
      NUMERIC("NORMSINV|NORM.S.INV(p)", fn_normsinv),
      NUMERIC("NORMDIST|NORM.DIST(x, mean, sd, cumulative?=TRUE)", fn_normdist),
      NUMERIC("NORMINV|NORM.INV(p, mean, sd)", fn_norminv),
      NUMERIC("PHI(x)", fn_phi),
      NUMERIC("GAUSS(x)", fn_gauss),
      NUMERIC("STANDARDIZE(x, mean, sd)", fn_standardize),
      NUMERIC("CONFIDENCE|CONFIDENCE.NORM(alpha, sd, size)", fn_confidence),
      NUMERIC("LOGNORMDIST|LOGNORM.DIST(x, mean=0, sd=1, cumulative?=TRUE)", fn_lognormdist),
      NUMERIC("LOGINV|LOGNORM.INV(p, mean=0, sd=1)", fn_loginv),
      NUMERIC("EXPONDIST|EXPON.DIST(x, rate, cumulative?)", fn_expondist),
      NUMERIC("WEIBULL|WEIBULL.DIST(x, shape, scale, cumulative?)", fn_weibull),
      NUMERIC("GAMMA(x)", fn_gamma),
      NUMERIC("GAMMALN|GAMMALN.PRECISE(x)", fn_gammaln),
      NUMERIC("GAMMADIST|GAMMA.DIST(x, shape, scale, cumulative?=TRUE)", fn_gammadist),
      NUMERIC("GAMMAINV|GAMMA.INV(p, shape, scale)", fn_gammainv),
      NUMERIC("CHISQ.DIST|CHISQDIST(x, degrees, cumulative?=TRUE)", fn_chisq_dist),
      NUMERIC("CHISQ.INV|CHISQINV(p, degrees)", fn_chisq_inv),
      NUMERIC("CHIDIST|CHISQ.DIST.RT(x, degrees)", fn_chidist),
      NUMERIC("CHIINV|CHISQ.INV.RT(p, degrees)", fn_chiinv),
      NUMERIC("BETA.DIST(x, a, b, cumulative?, low:=0, high:=1)", fn_beta_dist),
      Macro("BETADIST(x, a, b, low:=0, high:=1, cumulative=TRUE)",
            "BETA.DIST(x,a,b,cumulative,low,high)"),
      NUMERIC("BETAINV|BETA.INV(p, a, b, low:=0, high:=1)", fn_betainv),
      NUMERIC("F.DIST(x, degrees, other_degrees, cumulative?=TRUE)", fn_f_dist),
      NUMERIC("F.INV(p, degrees, other_degrees)", fn_f_inv),
      NUMERIC("FDIST|F.DIST.RT(x, degrees, other_degrees)", fn_fdist),
      NUMERIC("FINV|F.INV.RT(p, degrees, other_degrees)", fn_finv),
      NUMERIC("TDIST(t, degrees, tails)", fn_tdist),
      NUMERIC("t_tails(t, degrees, tails)", fn_t_tails).Internal(),
      NUMERIC("T.DIST(t, degrees, cumulative?)", fn_t_dist),
      Macro("T.DIST.2T(t, degrees)", "TDIST(t,degrees,2)"),
      Macro("T.DIST.RT(t, degrees)", "T.DIST(-t,degrees,TRUE)"),
      NUMERIC("TINV|T.INV.2T(p, degrees)", fn_tinv),
      NUMERIC("T.INV(p, degrees)", fn_t_inv),
      NUMERIC("POISSON|POISSON.DIST(x, mean, cumulative?=TRUE)", fn_poisson),
      NUMERIC("BINOMDIST|BINOM.DIST(successes, trials, p, cumulative?)", fn_binomdist),
      NUMERIC("BINOM.DIST.RANGE|B(trials, p, least, most:=least)", fn_binom_range),
      NUMERIC("CRITBINOM|BINOM.INV(trials, p, alpha)", fn_critbinom),
      NUMERIC("NEGBINOMDIST|NEGBINOM.DIST(failures, successes, p, cumulative?=FALSE)",
              fn_negbinomdist),
      NUMERIC("HYPGEOMDIST|HYPGEOM.DIST(found, sample, successes, size, cumulative?=FALSE)",
              fn_hypgeomdist),
  };
}

Rows Engineering() {
  return {
      NUMERIC("BITAND(a, b)", fn_bitand),
      NUMERIC("BITOR(a, b)", fn_bitor),
      NUMERIC("BITXOR(a, b)", fn_bitxor),
      NUMERIC("BITLSHIFT(x, places)", fn_bitlshift),
      NUMERIC("BITRSHIFT(x, places)", fn_bitrshift),
      STRICT("GESTEP(x, step=0)", fn_gestep),
      STRICT("BESSELJ(x, order)", fn_besselj),
  };
}

Rows Dates() {
  return {
      NUMERIC("DATE(year, month, day)", fn_date).GivesDate(),
      NUMERIC("YEAR(@date)", fn_year),
      NUMERIC("MONTH(@date)", fn_month),
      NUMERIC("DAY(@date)", fn_day),
      NUMERIC("WEEKDAY(@date, code=1)", fn_weekday),
      STRICT("WEEKNUM(@date, code:=1)", fn_weeknum),
      NUMERIC("ISOWEEKNUM(@date)", fn_isoweeknum),
      STRICT("EDATE(@date, months)", fn_edate).GivesDate(),
      STRICT("EOMONTH(@date, months)", fn_eomonth).GivesDate(),
      NUMERIC("DAYS(end, start)", fn_days),
      NUMERIC("DAYS360(@start, @end, european?=FALSE)", fn_days360),
      Macro(
          "DATEDIF(start, end, unit)",
          R"(date_difference(start,end,SWITCH(unit,"Y",1,"M",2,"D",3,"MD",4,"YM",5,"YD",6,#NUM!)))"),
      NUMERIC("date_difference(@start, @end, unit)", fn_datedif).Internal(),
      STRICT("YEARFRAC(@start, @end, basis=0)", fn_yearfrac),
      SERIES("NETWORKDAYS(@start!, @end!, @holidays{}:=nothing)", fn_networkdays),
      SERIES("WORKDAY(@start!, days!, @holidays{}:=nothing)", fn_workday).GivesDate(),
      NUMERIC("from_epoch(date, epoch)", fn_from_epoch).Internal(),
      NUMERIC("to_epoch(serial, epoch)", fn_to_epoch).Internal(),
      NUMERIC("TIME(hour, minute, second)", fn_time),
      NUMERIC("HOUR(time)", fn_hour),
      NUMERIC("MINUTE(time)", fn_minute),
      NUMERIC("SECOND(time)", fn_second),
  };
}

Rows Finance() {
  return {
      NUMERIC("PV(rate, periods, payment, future=0, due=0)", fn_pv),
      NUMERIC("FV(rate, periods, payment, present=0, due=0)", fn_fv),
      NUMERIC("PMT(rate, periods, present, future=0, due=0)", fn_pmt),
      NUMERIC("IPMT(rate, period, periods, present, future=0, due=0)", fn_ipmt),
      NUMERIC("PPMT(rate, period, periods, present, future=0, due=0)", fn_ppmt),
      STRICT("CUMIPMT(rate, periods, present, first, last, due)", fn_cumipmt),
      STRICT("CUMPRINC(rate, periods, present, first, last, due)", fn_cumprinc),
      NUMERIC("ISPMT(rate, period, periods, present)", fn_ispmt),
      NUMERIC("NPER(rate, payment, present, future=0, due=0)", fn_nper),
      NUMERIC("RATE(periods, payment, present, future=0, due=0, guess:=0.1)", fn_rate),
      STRICT("EFFECT(rate, periods)", fn_effect),
      STRICT("NOMINAL(rate, periods)", fn_nominal),
      NUMERIC("RRI(periods, present, future)", fn_rri),
      NUMERIC("PDURATION(rate, present, future)", fn_pduration),
      Macro("FVSCHEDULE(present!, rates{})", "present*growth(rates)"),
      AGGREGATE("growth(rates{})", AGG_GROWTH, fn_growth).Internal(),
      SERIES("NPV(rate#, flows[]...)", fn_npv),
      SERIES("IRR(flows{}, guess#:=0.1)", fn_irr),
      SERIES("MIRR(flows{}, borrowing#, investing#)", fn_mirr),
      SERIES("XNPV(rate!, flows{}, dates{})", fn_xnpv),
      SERIES("XIRR(flows{}, dates{}, guess!:=0.1)", fn_xirr),
      STRICT("DOLLARDE(price, parts)", fn_dollarde),
      STRICT("DOLLARFR(price, parts)", fn_dollarfr),
  };
}

Rows Depreciation() {
  return {
      NUMERIC("SLN(cost, salvage, life)", fn_sln),
      NUMERIC("SYD(cost, salvage, life, period)", fn_syd),
      NUMERIC("DB(cost, salvage, life, period, months:=12)", fn_db),
      NUMERIC("DDB(cost, salvage, life, period, factor:=2)", fn_ddb),
      NUMERIC("VDB(cost, salvage, life, start, end, factor:=2, no_switch?=FALSE)", fn_vdb),
      STRICT("AMORLINC(cost, @bought, @first_end, salvage, period, rate, basis=0)", fn_amorlinc),
      STRICT("AMORDEGRC(cost, @bought, @first_end, salvage, period, rate, basis=0)", fn_amordegrc),
  };
}

Rows Securities() {
  return {
      STRICT("COUPPCD(@settles, @matures, frequency, basis=0)", fn_couppcd).GivesDate(),
      STRICT("COUPNCD(@settles, @matures, frequency, basis=0)", fn_coupncd).GivesDate(),
      STRICT("COUPNUM(@settles, @matures, frequency, basis=0)", fn_coupnum),
      STRICT("COUPDAYS(@settles, @matures, frequency, basis=0)", fn_coupdays),
      STRICT("COUPDAYBS(@settles, @matures, frequency, basis=0)", fn_coupdaybs),
      STRICT("COUPDAYSNC(@settles, @matures, frequency, basis=0)", fn_coupdaysnc),
      STRICT("PRICE(@settles, @matures, rate, yield, redemption, frequency, basis=0)", fn_price),
      STRICT("YIELD(@settles, @matures, rate, price, redemption, frequency, basis=0)", fn_yield),
      STRICT("DURATION(@settles, @matures, rate, yield, frequency, basis=0)", fn_duration),
      STRICT("MDURATION(@settles, @matures, rate, yield, frequency, basis=0)", fn_mduration),
      STRICT("ACCRINT(@issued, @first_coupon, @settles, rate, face:=1000, frequency=1, basis=0, "
             "from_issue?:=TRUE)",
             fn_accrint),
      STRICT("ACCRINTM(@issued, @settles, rate, face:=1000, basis=0)", fn_accrintm),
      STRICT("ODDLPRICE(@settles, @matures, @last_coupon, rate, yield, redemption, frequency, "
             "basis=0)",
             fn_oddlprice),
      STRICT("ODDLYIELD(@settles, @matures, @last_coupon, rate, price, redemption, frequency, "
             "basis=0)",
             fn_oddlyield),
      STRICT("DISC(@settles, @matures, price, redemption, basis=0)", fn_disc),
      STRICT("INTRATE(@settles, @matures, price, redemption, basis=0)", fn_intrate),
      Macro("YIELDDISC(settles, matures, price, redemption, basis=0)",
            "INTRATE(settles,matures,price,redemption,basis)"),
      STRICT("RECEIVED(@settles, @matures, invested, discount, basis=0)", fn_received),
      STRICT("PRICEDISC(@settles, @matures, discount, redemption, basis=0)", fn_pricedisc),
      STRICT("PRICEMAT(@settles, @matures, @issued, rate, yield, basis=0)", fn_pricemat),
      STRICT("YIELDMAT(@settles, @matures, @issued, rate, price, basis=0)", fn_yieldmat),
      STRICT("TBILLPRICE(@settles, @matures, discount)", fn_tbillprice),
      STRICT("TBILLYIELD(@settles, @matures, price)", fn_tbillyield),
      STRICT("TBILLEQ(@settles, @matures, discount)", fn_tbilleq),
  };
}

Rows Text() {
  return {
      {"CONCATENATE(text...)", kConcatenate},
      {"CONCAT(texts[]...)", kConcat},
      TEXT("LEN(text)", fn_len),
      TEXT("LEFT(text, count#=1)", fn_left),
      TEXT("RIGHT(text, count#=1)", fn_right),
      TEXT("MID(text, start#, count#)", fn_mid),
      TEXT("UPPER(text)", fn_upper),
      TEXT("LOWER(text)", fn_lower),
      TEXT("TRIM(text)", fn_trim),
      TEXT("EXACT(a, b)", fn_exact),
      TEXT("FIND(part, text, start#=1)", fn_find),
      TEXT("SEARCH(pattern, text, start#=1)", fn_search),
      TEXT("SUBSTITUTE(text, old, new, occurrence=nothing)", fn_substitute),
      TEXT("TEXT(value, format)", fn_text),
      Macro("VALUE(text!)", "text"),
  };
}

struct Family {
  std::string_view name;
  Rows (*rows)();
  // These apply to each of its functions, as the fields of Function with the same names.
  double cost = 1;
  bool is_in_library = false;
  bool is_internal = false;
  bool keeps_implicit_intersection = false;
};

constexpr Family kFamilies[] = {
    {.name = "Operators", .rows = Operators, .is_internal = true},
    {.name = "Logic", .rows = Logic, .keeps_implicit_intersection = true},
    {.name = "Information", .rows = Information, .cost = 2},
    {.name = "Rounding", .rows = Rounding, .cost = 10},
    {.name = "Mathematics", .rows = Mathematics, .cost = 3},
    {.name = "Trigonometry", .rows = Trigonometry, .cost = 10},
    {.name = "Aggregates", .rows = Aggregates},
    {.name = "Conditions", .rows = ConditionalAggregates},
    {.name = "Lookups", .rows = Lookups},
    {.name = "Statistics", .rows = Statistics},
    {.name = "Distributions", .rows = NormalDistribution, .cost = 3},
    {.name = "Distributions", .rows = Distributions, .cost = 2000, .is_in_library = true},
    {.name = "Engineering", .rows = Engineering, .cost = 100, .is_in_library = true},
    {.name = "Dates", .rows = Dates, .cost = 30, .is_in_library = true},
    {.name = "Finance", .rows = Finance, .cost = 200, .is_in_library = true},
    {.name = "Finance", .rows = Depreciation, .cost = 200, .is_in_library = true},
    {.name = "Securities", .rows = Securities, .cost = 500, .is_in_library = true},
    {.name = "Text", .rows = Text},
};

std::vector<Function> BuildFunctions() {
  std::vector<Function> all;
  for (const Family& family : kFamilies) {
    for (const FunctionRow& row : family.rows()) {
      Function& function = all.emplace_back(row.function());
      function.family = family.name;
      function.cost = family.cost;
      function.is_in_library |= family.is_in_library;
      function.is_internal |= family.is_internal;
      function.keeps_implicit_intersection |= family.keeps_implicit_intersection;
    }
  }
  return all;
}

}  // namespace

std::span<const Function> AllFunctions() {
  static const auto* const all = new std::vector<Function>(BuildFunctions());
  return *all;
}

}  // namespace quern::formula
