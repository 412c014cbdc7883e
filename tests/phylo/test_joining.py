"""Tree building against scikit-bio, scipy and ape, and on trees whose answer is known."""

import collections

import numpy as np
import pytest
import skbio
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import pdist, squareform
from simulate_tree import random_tree
from tree_tools import distances, groups, joined, path_lengths, r_text


def noisy(taxa, seed=0):
    random = np.random.default_rng(seed)
    exact = squareform(path_lengths(random_tree(taxa, 0.05, random)), checks=False)
    return squareform(exact * random.uniform(0.8, 1.2, len(exact)))


def scikit_bio(matrix):
    tree = skbio.tree.nj(skbio.DistanceMatrix(matrix, list(map(str, range(len(matrix))))))
    return str(tree)


def assert_same_splits(ours, theirs, doubtful=1e-6):
    """Apart from branches too short to tell from zero."""
    assert groups(theirs, shortest=doubtful).keys() <= groups(ours).keys() <= groups(theirs).keys()


@given(st.integers(3, 150), st.integers(0, 10**6), st.sampled_from(["nj", "bionj"]))
def test_additive_trees_are_recovered(taxa, seed, method):
    tree = random_tree(taxa, 0.05, np.random.default_rng(seed))
    tree.length[:] += 0.001
    tree.taxa = list(map(str, range(taxa)))
    found = joined(path_lengths(tree), method, key=seed)
    assert groups(found).keys() == groups(tree).keys()
    np.testing.assert_allclose(path_lengths(found), path_lengths(tree), atol=1e-5)


@pytest.mark.parametrize("taxa", [4, 5, 31, 32, 33, 64, 65, 130, 700, 2000])
def test_neighbour_joining_equals_scikit_bio(taxa):
    assert_same_splits(joined(matrix := noisy(taxa)), scikit_bio(matrix))


@pytest.mark.parametrize("name", ["zilla_rbcl_500.phy", "raxml_2000.phy"])
def test_real_trees_equal_scikit_bio(shared, name):
    matrix = distances(shared / "data" / name)
    assert_same_splits(joined(matrix), scikit_bio(matrix))


@pytest.mark.parametrize("method", ["nj", "upgma"])
def test_a_row_with_copies_is_joined_as_its_copies_would_be(method):
    random = np.random.default_rng(0)
    matrix = squareform(pdist(random.random((90, 12)), "cityblock"))
    rows = np.append(np.arange(90), random.integers(20, size=50))
    ours, plain = joined(matrix, method, row_of_taxon=rows), matrix[np.ix_(rows, rows)]
    if method == "nj":
        assert_same_splits(ours, scikit_bio(plain))
    else:
        expected = cophenet(linkage(squareform(plain), "average"))
        np.testing.assert_allclose(path_lengths(ours), squareform(expected), atol=1e-5)


@pytest.mark.parametrize("taxa", [3, 40, 2000])
@pytest.mark.parametrize("method", ["upgma", "complete", "single"])
def test_linkage_equals_scipy(taxa, method):
    condensed = squareform(noisy(taxa))
    expected = cophenet(linkage(condensed, {"upgma": "average"}.get(method, method)))
    found = path_lengths(joined(squareform(condensed), method))
    np.testing.assert_allclose(squareform(found, checks=False), expected, atol=1e-5)


def test_bionj_equals_ape(tmp_path, program):
    np.savetxt(tmp_path / "d.txt", matrix := noisy(120))
    code = (
        "d <- as.matrix(read.table(args[1])); rownames(d) <- colnames(d) <- 1:nrow(d) - 1; "
        "cat(ape::write.tree(ape::bionj(as.dist(d))))"
    )
    theirs = r_text(program, code, tmp_path / "d.txt")
    assert_same_splits(joined(matrix, "bionj"), theirs)
    assert groups(joined(matrix)).keys() != groups(joined(matrix, "bionj")).keys()


@pytest.mark.parametrize("method", ["nj", "complete"])
def test_ties_fall_evenly(method):
    """Taxon 0 is as close to 1 as to 2. The bounds are five binomial standard errors."""
    matrix = squareform([2, 2, 5, 3, 4, 4]) * 0.013
    seen = collections.Counter(
        min(groups(joined(matrix, method, key), rooted=method != "nj"), key=len)
        for key in range(400)
    )
    assert len(seen) == 2
    assert all(150 < count < 250 for count in seen.values())


def test_a_star_has_no_inner_branch():
    tips = np.random.default_rng(0).uniform(0.1, 0.3, 300)
    tree = joined((tips[:, None] + tips) * (1 - np.eye(300)))
    assert len(tree.parent) == 301
    np.testing.assert_allclose(tree.length[:300], tips, atol=1e-6)


def test_no_length_is_negative():
    matrix = squareform(np.random.default_rng(0).exponential(size=50 * 49 // 2))
    assert joined(matrix).length.min() == 0
