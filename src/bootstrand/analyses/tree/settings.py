"""The settings of `kind: tree`."""

import shutil
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from bootstrand.analyses.settings import Count, Name, OneOrMore, Settings, Source, spelt
from bootstrand.errors import InputError

DISTANCES = {
    "dna": ("k80", "p", "jc69", "f81", "f84", "tn93", "logdet", "euclidean"),
    "protein": ("lg", "wag", "jtt", "p", "poisson", "kimura"),
    "binary": ("jaccard", "allele_sharing", "p"),
    "genotypes": ("allele_sharing", "jaccard"),
}
"""By alphabet, the default first."""
ROOTED_METHODS = ("upgma", "complete", "single")
PROGRAMS = {
    "fasttree": ("FastTree", "fasttree"),
    "iqtree": ("iqtree3", "iqtree2", "iqtree"),
}
"""The names that each goes by on PATH."""

Distance = Annotated[
    Literal[
        "p", "jc69", "k80", "f81", "f84", "tn93", "logdet", "euclidean",
        "poisson", "kimura", "lg", "wag", "jtt", "allele_sharing", "jaccard",
    ],
    spelt(
        k2p="k80", kimura_2_parameter="k80", kimura2p="k80", kimura80="k80",
        jc="jc69", jukes_cantor="jc69", raw="p", hamming="p", p_distance="p",
        tamura_nei="tn93", log_det="logdet", ibs="allele_sharing",
    ),
]  # fmt: skip
Method = Annotated[
    Literal["nj", "bionj", "upgma", "complete", "single", "fasttree", "iqtree"],
    spelt(
        neighbour_joining="nj", neighbor_joining="nj", average="upgma", iq_tree="iqtree",
        complete_linkage="complete", single_linkage="single", iqtree2="iqtree",
    ),
]  # fmt: skip
Measure = Annotated[
    Literal["felsenstein", "transfer", "au"], spelt(tbe="transfer", fbp="felsenstein")
]
Unit = Annotated[
    Literal["site", "codon", "block", "gene", "site_within_gene"],
    spelt(
        sites="site", column="site", columns="site", codons="codon", blocks="block",
        genes="gene", sites_within_genes="site_within_gene",
    ),
]  # fmt: skip


def _as_clades(value: Any) -> Any:
    is_one_clade = isinstance(value, list) and value and not any(isinstance(v, list) for v in value)
    return [value] if is_one_clade else value or []


Clades = Annotated[list[Annotated[list[Name], Field(min_length=2)]], BeforeValidator(_as_clades)]


def find_program(method: str) -> str | None:
    return next(filter(None, map(shutil.which, PROGRAMS[method])), None)


def holds_trees(path: Path) -> bool:
    return path.suffix.lower() in (".nwk", ".newick", ".tre", ".tree", ".trees", ".treefile")


class TreeSettings(Settings):
    reporting_only = frozenset({"outgroup", "clades", "two_level"})
    libraries = ("numpy", "scipy", "numba")

    kind: Literal["tree"] = "tree"
    alignment: Source | None = Field(
        None,
        description="Aligned sequences, a VCF file or a 0/1 table. "
        "In a config, a pattern such as genes/*.fasta gives a data set for each file.",
    )
    alphabet: Annotated[
        Literal["dna", "protein", "binary"] | None, spelt(rna="dna", aa="protein")
    ] = Field(None, description="Recognised from the sequences unless given.")
    distance: Distance | None = Field(
        None,
        description="By default k80 for DNA, lg for protein, allele_sharing for VCF and jaccard "
        "for 0/1. Gaps and ambiguity codes are left out pair by pair.",
    )
    gamma: float | None = Field(
        None, ge=0.05, le=1000, description="Shape of gamma-distributed rates across sites."
    )
    coding: dict[str, float] | None = Field(
        None, description="The number for each of A, C, G and T, for the euclidean distance."
    )
    method: Method = Field("nj", description="How trees are built.")
    program_options: OneOrMore[Name] = Field(
        [], description="Further arguments for FastTree or IQ-TREE, such as [-m, HKY+G, --fast]."
    )
    sites: Annotated[Literal["all", "complete", "polytypic"], spelt()] = Field(
        "all",
        description="Which columns are used. Complete ones have no gap or unknown; polytypic "
        "ones are complete and variable.",
    )
    exclude_sites: OneOrMore[Name] = Field(
        [], description="Columns to leave out, counted from 1: 7, 121-123, or 3-900/3."
    )
    unit: Unit = Field("site", description="What is resampled.")
    block_size: Count = Field(50, ge=1, description="Neighbouring sites or SNPs in a block.")
    partitions: Source | None = Field(
        None, description="A RAxML or NEXUS partition file that gives the genes."
    )
    resampling: Annotated[Literal["bootstrap", "jackknife"], spelt()] = Field(
        "bootstrap", description="The jackknife deletes a random half of the units."
    )
    support: OneOrMore[Measure] = Field(
        ["felsenstein"], description="Felsenstein's is always given; au builds ten times the trees."
    )
    two_level: Clades = Field(
        [], description="Clades, each a list of taxa, to give Efron's corrected confidence."
    )
    clades: Clades = Field(
        [], description="Clades, each a list of taxa, to score whether or not the tree has them."
    )
    outgroup: OneOrMore[Name] = Field(
        [], description="Taxa to root the tree on. Without them it is rooted at its midpoint."
    )
    reference_tree: Source | None = Field(
        None, description="A tree made elsewhere, to put the supports on."
    )
    replicate_trees: Source | None = Field(
        None, description="Replicate trees made elsewhere. All are scored, and none is built."
    )
    rooted: bool = Field(
        False, description="Count the clades of `replicate_trees`, not their splits."
    )
    keep_trees: bool = Field(False, description="Write the replicates to replicates.nwk.")

    @classmethod
    def for_file(cls, path: Path) -> dict[str, Any]:
        if holds_trees(path):
            raise InputError(
                f"{path} holds trees, so it goes under `reference_tree` or `replicate_trees`."
            )
        return {"alignment": path}

    def summary_cost(self) -> float:
        return super().summary_cost() + len(self.two_level) * self.second_level_trees

    @property
    def second_level_trees(self) -> int:
        """More than at the first level, because z0 counts twice in the correction."""
        return 4 * max(self.replicates, 500)

    @property
    def counts_clades(self) -> bool:
        return self.rooted or self.method in ROOTED_METHODS

    @model_validator(mode="after")
    def _fit_together(self) -> "TreeSettings":
        by_gene = self.unit in ("gene", "site_within_gene")
        external = self.method in PROGRAMS
        corrected = "au" in self.support or bool(self.two_level)
        coded = sorted(base.upper().replace("U", "T") for base in self.coding or {})
        conflicts = {
            "Give `alignment`, or `replicate_trees` made elsewhere":
                not self.alignment and not self.replicate_trees,
            f"`unit: {self.unit}` needs `partitions`, a file that gives the genes":
                by_gene and not self.partitions,
            "Say how `partitions` are resampled: `unit: gene` or `unit: site_within_gene`":
                self.partitions and not by_gene,
            "`block_size` needs `unit: block`":
                self.block_size != TreeSettings.model_fields["block_size"].default
                and self.unit != "block",
            "`distance: euclidean` goes with `coding`, a number for each of A, C, G and T":
                coded != (list("ACGT") if self.distance == "euclidean" else []),
            f"`distance: {self.distance}` has no form with `gamma`":
                self.gamma and self.distance in ("p", "logdet", "euclidean", "jaccard",
                                                 "allele_sharing"),
            f"`method: {self.method}` uses no `distance` or `gamma`. See `program_options`":
                external and (self.distance or self.gamma),
            "`program_options` are for `method: fasttree` and `method: iqtree`":
                self.program_options and not external,
            "`two_level` needs trees from fractional weights, so a distance method":
                self.two_level and external,
            "au and `two_level` resample afresh, so they cannot score `replicate_trees`":
                corrected and self.replicate_trees,
            "The jackknife goes with none of au, `two_level` and `unit: site_within_gene`":
                self.resampling == "jackknife" and (corrected or self.unit == "site_within_gene"),
            "`rooted` describes `replicate_trees`. Otherwise `method` decides":
                self.rooted and not self.replicate_trees,
            f"`rooted` needs a rooted tree to label, and `method: {self.method}` gives none. "
            "Give `reference_tree`, or leave out `alignment` for a consensus":
                self.rooted and self.alignment and not self.reference_tree
                and self.method not in ROOTED_METHODS,
            "These trees have a root of their own, which `outgroup` would contradict. "
            "Leave it out, or use `method: nj`":
                self.outgroup and self.counts_clades,
            f"`method: {self.method}` needs the program, and none of "
            f"{', '.join(PROGRAMS.get(self.method, ()))} is on PATH":
                external and not find_program(self.method),
        }  # fmt: skip
        for message, applies in conflicts.items():
            if applies:
                raise ValueError(message)
        return self
