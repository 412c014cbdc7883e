"""What a tree's result says in words: the headline, warnings and the methods paragraph."""

import re
from typing import Any

import numpy as np

from bootstrand.analyses.tree import programs
from bootstrand.analyses.tree.settings import PROGRAMS, TreeSettings
from bootstrand.analyses.tree.supports import Supports
from bootstrand.errors import counted, listing

_FEW_REPLICATES = 100

_REFERENCES = (
    "Felsenstein J (1981). J Mol Evol 17: 368–376.",
    "Felsenstein J (1985). Evolution 39: 783–791.",
    "Felsenstein J, Churchill GA (1996). Mol Biol Evol 13: 93–104.",
    "Efron B, Halloran E, Holmes S (1996). Proc Natl Acad Sci USA 93: 13429–13434.",
    "Gascuel O (1997). Mol Biol Evol 14: 685–695.",
    "Jones DT, Taylor WR, Thornton JM (1992). Comput Appl Biosci 8: 275–282.",
    "Jukes TH, Cantor CR (1969). In Mammalian Protein Metabolism III: 21–132.",
    "Kimura M (1980). J Mol Evol 16: 111–120.",
    "Kimura M (1983). The Neutral Theory of Molecular Evolution. Cambridge.",
    "Le SQ, Gascuel O (2008). Mol Biol Evol 25: 1307–1320.",
    "Lemoine F et al. (2018). Nature 556: 452–456.",
    "Lockhart PJ, Steel MA, Hendy MD, Penny D (1994). Mol Biol Evol 11: 605–612.",
    "Minh BQ et al. (2020). Mol Biol Evol 37: 1530–1534.",
    "Price MN, Dehal PS, Arkin AP (2010). PLoS ONE 5: e9490.",
    "Saitou N, Nei M (1987). Mol Biol Evol 4: 406–425.",
    "Shimodaira H (2002). Syst Biol 51: 492–508.",
    "Tamura K, Nei M (1993). Mol Biol Evol 10: 512–526.",
    "Whelan S, Goldman N (2001). Mol Biol Evol 18: 691–699.",
)
_DISTANCES = {
    "p": "uncorrected distances",
    "jc69": "JC69 distances (Jukes and Cantor 1969)",
    "k80": "K80 distances (Kimura 1980)",
    "f81": "F81 distances (Felsenstein 1981)",
    "f84": "F84 distances (Felsenstein and Churchill 1996)",
    "tn93": "TN93 distances (Tamura and Nei 1993)",
    "logdet": "LogDet distances (Lockhart et al. 1994)",
    "euclidean": "Euclidean distances between numerically coded bases",
    "poisson": "Poisson-corrected distances",
    "kimura": "Kimura's protein distances (Kimura 1983)",
    "lg": "maximum likelihood distances under LG (Le and Gascuel 2008)",
    "wag": "maximum likelihood distances under WAG (Whelan and Goldman 2001)",
    "jtt": "maximum likelihood distances under JTT (Jones et al. 1992)",
    "allele_sharing": "allele-sharing distances",
    "jaccard": "Jaccard distances",
}
_METHODS = {
    "nj": "neighbour joining (Saitou and Nei 1987)",
    "bionj": "BIONJ (Gascuel 1997)",
    "upgma": "UPGMA",
    "complete": "complete linkage",
    "single": "single linkage",
    "fasttree": "FastTree (Price et al. 2010)",
    "iqtree": "IQ-TREE (Minh et al. 2020)",
}


def headline(settings: TreeSettings, facts: dict[str, Any], found: Supports) -> list[str]:
    taxa, count = found.tree.taxa, len(found.nodes)
    support = found.columns["support"]
    sites = f", {counted(facts['sites'], 'site')}" if "sites" in facts else ""
    lines = [f"{len(taxa):,} taxa{sites}, {counted(found.replicates, 'replicate')}."]
    if count:
        strong, fair = (np.count_nonzero(support[:count] >= level) for level in (0.95, 0.7))
        lines.append(
            f"Of {counted(count, 'inner branch', 'inner branches')}, support reaches 95% for "
            f"{strong:,} and 70% for {fair:,}."
        )
    else:
        lines.append("The tree is a star: the data resolve no clade.")
    corrections = [None] * len(settings.clades) + found.two_level
    for clade, value, entry in zip(found.named, support[count:], corrections, strict=True):
        line = f"{listing((taxa[taxon] for taxon in clade), 5)}: support {value:.1%}"
        if entry and entry["confidence"] is not None:
            line += f", two-level confidence {entry['confidence']:.1%} ± {entry['se']:.1%}"
        lines.append(line + ".")
    if (worst := found.moves.max()) >= 0.5:
        lines.append(
            f"The least stable taxon is {taxa[found.moves.argmax()]}, which crosses {worst:.1f} "
            "branches in an average replicate."
        )
    return lines


def warnings(found: Supports) -> list[str]:
    said = [
        f"No two-level correction can be estimated for {listing(entry['taxa'], 5)}: "
        f"{entry['reason']}."
        for entry in found.two_level
        if entry["reason"]
    ]
    if found.replicates < _FEW_REPLICATES:
        said.append(
            f"With {counted(found.replicates, 'replicate')}, a support can be off by "
            f"{min(100 / found.replicates**0.5, 100):.0f} points by chance alone. Use 1,000."
        )
    return said


def methods(
    settings: TreeSettings, facts: dict[str, Any], replicates: int
) -> tuple[str, list[str]]:
    """The paragraph, and the references that it cites."""
    sentences = []
    if settings.alignment:
        sentences.append(
            f"Trees of {len(facts['taxa']):,} taxa were built from {facts['sites']:,} of "
            f"{facts['sites_read']:,} sites {_building(settings, facts)}."
        )
    if settings.reference_tree:
        sentences.append(
            f"Supports were placed on the tree in {settings.reference_tree.path.name}."
        )
    elif not settings.alignment:
        sentences.append("Supports were placed on the majority-rule consensus.")
    groups = "clade" if settings.counts_clades else "split"
    sentences.append(
        f"The support of a {groups} is the share of {_replicates(settings, facts, replicates)} "
        "that hold it (Felsenstein 1985), not counting branches of length zero."
    )
    if "transfer" in settings.support:
        sentences.append("Transfer support was computed from the same trees (Lemoine et al. 2018).")
    if "au" in settings.support:
        sentences.append(
            f"AU values were fitted to {replicates:,} replicates at each of ten scales from 0.5 "
            "to 1.4 (Shimodaira 2002)."
        )
    if settings.two_level:
        sentences.append(
            "Named clades were corrected by the two-level bootstrap (Efron et al. 1996)."
        )
    paragraph = " ".join(sentences)
    return paragraph, [reference for reference in _REFERENCES if _is_cited(reference, paragraph)]


def _is_cited(reference: str, paragraph: str) -> bool:
    author, year = reference.split()[0], reference.split("(")[1][:4]
    return bool(re.search(rf"\({author}[^()]* {year}\)", paragraph))


def _building(settings: TreeSettings, facts: dict[str, Any]) -> str:
    if settings.method in PROGRAMS:
        options = " ".join(programs.arguments(settings, facts["alphabet"]))
        return (
            f"with {_METHODS[settings.method]}, version {facts['program']}, and options {options}"
        )
    rates = f" with gamma rates of shape {settings.gamma:g}" if settings.gamma else ""
    return (
        f"by {_METHODS[settings.method]} on {_DISTANCES[facts['distance']]}{rates}, leaving out "
        "unknown characters pair by pair and breaking ties at random"
    )


def _replicates(settings: TreeSettings, facts: dict[str, Any], replicates: int) -> str:
    if settings.replicate_trees:
        return f"the {replicates:,} trees in {settings.replicate_trees.path.name}"
    units = {
        "block": f"blocks of {settings.block_size:,} neighbouring sites",
        "site_within_gene": "sites within their genes",
    }.get(settings.unit, settings.unit + "s")
    kind = "delete-half jackknife" if settings.resampling == "jackknife" else "bootstrap"
    return f"{replicates:,} {kind} replicates of the {facts['units']:,} {units}"
