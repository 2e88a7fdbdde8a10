"""Four seeded analyses, as input files for MrBayes, BEAST 1 and BEAST 2."""

import random
from dataclasses import dataclass
from itertools import product

CODONS = [c for c in map("".join, product("ACGT", repeat=3)) if c not in ("TAA", "TAG", "TGA")]


@dataclass
class Analysis:
    kind: str
    taxa: int
    sites: int
    change: float  # The share of sites where a taxon differs from an earlier one.
    steps: int = 300
    partitions: int = 1

    @property
    def underflows(self):
        return self.change == 1

    def sequences(self):
        draw = random.Random(1)
        letters = {"dna": "ACGT" * 9 + "R-", "protein": "ARNDCQEGHILKMFPSTWYV-", "codon": CODONS}[
            self.kind
        ]
        rows = [draw.choices(letters, k=self.sites)]
        for _ in range(self.taxa - 1):
            rows.append(
                [
                    draw.choice(letters) if draw.random() < self.change else x
                    for x in draw.choice(rows)
                ]
            )
        return {f"t{number}": "".join(row) for number, row in enumerate(rows)}


ANALYSES = {
    "dna": Analysis("dna", 12, 400, 0.1),
    "protein": Analysis("protein", 10, 100, 0.2),
    "codon": Analysis("codon", 200, 4, 1, steps=40),
    "partitioned": Analysis("dna", 700, 60, 1, steps=200, partitions=3),
}


def mrbayes_file(analysis, scaling="dynamic"):
    sequences = analysis.sequences()
    model = {
        "dna": "lset nst=6 rates=invgamma;",
        "protein": "lset rates=gamma; prset aamodelpr=fixed(wag);",
        "codon": "lset nucmodel=codon nst=2 omegavar=ny98;",
    }[analysis.kind]
    if analysis.partitions > 1:
        model = r"""partition p = 3: 1-.\3, 2-.\3, 3-.\3; set partition=p; lset nst=2 rates=gamma;
            unlink statefreq=(all) shape=(all) tratio=(all); prset ratepr=variable;"""
    rows = "\n".join(f"{name} {row}" for name, row in sequences.items())
    return f"""#NEXUS
        begin data;
            dimensions ntax={analysis.taxa} nchar={len(sequences["t0"])};
            format datatype={"protein" if analysis.kind == "protein" else "dna"} gap=-;
            matrix {rows};
        end;
        begin mrbayes;
            set autoclose=yes nowarn=yes seed=1 swapseed=1 precision=15;
            set usebeagle=yes beagleprecision=double beaglescaling={scaling};
            {model}
            mcmc ngen={analysis.steps} samplefreq={analysis.steps // 20}
                nruns=1 nchains=2 file=trace;
        end;
    """


def beast1_model(analysis, i):
    states = {"dna": 4, "protein": 20, "codon": 61}[analysis.kind]
    frequencies = f'<parameter value="{1 / states}" dimension="{states}"/>'
    kappa = f'<kappa><parameter id="kappa{i}" value="2" lower="0"/></kappa>'
    model = {
        "dna": f"""<HKYModel id="model{i}">{kappa}
            <frequencies><frequencyModel dataType="nucleotide">
            <frequencies>{frequencies}</frequencies></frequencyModel></frequencies></HKYModel>""",
        "protein": f'<aminoAcidModel id="model{i}" type="WAG"/>',
        "codon": f"""<yangCodonModel id="model{i}" geneticCode="universal">{kappa}
            <omega><parameter value="0.5"/></omega><frequencyModel dataType="codon-universal">
            <frequencies>{frequencies}</frequencies></frequencyModel></yangCodonModel>""",
    }[analysis.kind]
    invariant = '<proportionInvariant><parameter value="0.2"/></proportionInvariant>'
    data = '<alignment idref="data"/>'
    if analysis.kind == "codon":
        data = f'<convert id="codons" dataType="codon" geneticCode="universal">{data}</convert>'
    return f"""{model}
        <patterns id="patterns{i}" from="{i + 1}" every="{analysis.partitions}">{data}</patterns>
        <siteModel id="sites{i}">
            <substitutionModel><substitutionModel idref="model{i}"/></substitutionModel>
            <gammaShape gammaCategories="4">
                <parameter id="shape{i}" value="1" lower="0"/>
            </gammaShape>
            {invariant * (analysis.kind == "dna")}
        </siteModel>"""


def beast1_file(analysis):
    sequences, parts = analysis.sequences(), range(analysis.partitions)
    scaled = ["height"] + [f"shape{i}" for i in parts]
    scaled += [f"kappa{i}" for i in parts if analysis.kind != "protein"]
    data_type = "amino acid" if analysis.kind == "protein" else "nucleotide"
    taxa = "".join(f'<taxon id="{name}"/>' for name in sequences)
    rows = "".join(
        f'<sequence><taxon idref="{name}"/>{row}</sequence>' for name, row in sequences.items()
    )
    partitions = "".join(
        f'<partition><patterns idref="patterns{i}"/><siteModel idref="sites{i}"/></partition>'
        for i in parts
    )
    scalers = "".join(
        f'<scaleOperator scaleFactor="0.9" weight="1"><parameter idref="{name}"/></scaleOperator>'
        for name in scaled
    )
    return f"""<beast version="1.10.4">
        <taxa id="taxa">{taxa}</taxa>
        <alignment id="data" dataType="{data_type}">{rows}</alignment>
        <constantSize id="population" units="substitutions">
            <populationSize><parameter value="1"/></populationSize>
        </constantSize>
        <coalescentSimulator id="start">
            <taxa idref="taxa"/><constantSize idref="population"/>
        </coalescentSimulator>
        <treeModel id="tree">
            <coalescentTree idref="start"/>
            <rootHeight><parameter id="height"/></rootHeight>
            <nodeHeights internalNodes="true"><parameter id="heights"/></nodeHeights>
        </treeModel>
        {"".join(beast1_model(analysis, i) for i in parts)}
        <treeDataLikelihood id="lnL">{partitions}<treeModel idref="tree"/>
            <strictClockBranchRates><rate><parameter value="1"/></rate></strictClockBranchRates>
        </treeDataLikelihood>
        <operators id="operators">{scalers}
            <narrowExchange weight="3"><treeModel idref="tree"/></narrowExchange>
            <uniformOperator weight="3"><parameter idref="heights"/></uniformOperator>
        </operators>
        <mcmc chainLength="{analysis.steps}" fullEvaluation="20">
            <joint><likelihood><treeDataLikelihood idref="lnL"/></likelihood></joint>
            <operators idref="operators"/>
            <log logEvery="{analysis.steps // 20}" fileName="trace.p">
                <treeDataLikelihood idref="lnL"/>
            </log>
        </mcmc>
    </beast>"""


def beast2_likelihood(analysis, i):
    states = {"dna": 4, "protein": 20, "codon": 61}[analysis.kind]
    frequencies = f'<frequencies spec="Frequencies" frequencies="{f"{1 / states} " * states}"/>'
    # BEAST 2 has no codon model of its own, so codons get rates that are given one by one.
    rates = " ".join(
        str(1 + min(pair) % 3) for pair in product(range(61), repeat=2) if pair[0] != pair[1]
    )
    model = {
        "dna": f'<substModel spec="HKY" kappa="@kappa{i}">{frequencies}</substModel>',
        "protein": '<substModel spec="WAG"/>',
        "codon": f"""<substModel spec="GeneralSubstitutionModel" rates="{rates}">
            {frequencies}</substModel>""",
    }[analysis.kind]
    data = f'<data spec="FilteredAlignment" data="@data" filter="{i + 1}::{analysis.partitions}"/>'
    return f"""<distribution spec="TreeLikelihood" tree="@tree">
        {data if analysis.partitions > 1 else '<data idref="data"/>'}
        <siteModel spec="SiteModel" gammaCategoryCount="4" shape="@shape{i}"
            proportionInvariant="{0.2 * (analysis.kind == "dna")}">{model}</siteModel>
    </distribution>"""


def beast2_file(analysis):
    parts = range(analysis.partitions)
    scaled = [f"shape{i}" for i in parts] + [f"kappa{i}" for i in parts if analysis.kind == "dna"]
    rows = "".join(
        f'<sequence taxon="{name}" value="{row}"/>' for name, row in analysis.sequences().items()
    )
    codes = ",".join(f"{codon}={number}" for number, codon in enumerate(CODONS))
    data = {
        "dna": f'dataType="nucleotide">{rows}',
        "protein": f'dataType="aminoacid">{rows}',
        "codon": f""">{rows}
            <userDataType spec="UserDataType" states="61" codelength="3" codeMap="{codes}"/>""",
    }[analysis.kind]
    parameters = (f'<parameter id="{x}" name="stateNode" lower="0" value="1"/>' for x in scaled)
    scalers = (f'<operator spec="ScaleOperator" parameter="@{x}" weight="1"/>' for x in scaled)
    packages = (
        "alignment datatype likelihood operator sitemodel substitutionmodel tree tree.coalescent"
    )
    namespace = ":".join(f"beast.base.evolution.{name}" for name in packages.split())
    return f"""<beast version="2.7"
            namespace="beast.base.inference:beast.base.inference.parameter:{namespace}">
        <data id="data" {data}</data>
        <run spec="MCMC" chainLength="{analysis.steps}">
            <state>
                <tree id="tree" name="stateNode">
                    <taxonset spec="TaxonSet" alignment="@data"/>
                </tree>
                {"".join(parameters)}
            </state>
            <init spec="RandomTree" initial="@tree" taxa="@data">
                <populationModel spec="ConstantPopulation" popSize="1"/>
            </init>
            <distribution id="lnL" spec="CompoundDistribution">
                {"".join(beast2_likelihood(analysis, i) for i in parts)}
            </distribution>
            {"".join(scalers)}
            <operator spec="Exchange" tree="@tree" weight="3"/>
            <operator spec="Uniform" tree="@tree" weight="3"/>
            <logger logEvery="{analysis.steps // 20}" fileName="trace.p"><log idref="lnL"/></logger>
        </run>
    </beast>"""
