"""Trees as arrays. Children come before parents, so every walk is a loop, never a recursion."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass
class Tree:
    """Nodes 0 to len(taxa) - 1 are the taxa. Each node precedes its parent; the root is last.

    A node may have any number of children.
    """

    taxa: list[str]
    parent: NDArray[np.int32]
    """-1 for the root."""
    length: NDArray[np.float64]
    """Of the branch above each node; NaN where none is known."""

    @property
    def root(self) -> int:
        return len(self.parent) - 1

    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.parent]
        for node, parent in enumerate(self.parent[:-1].tolist()):
            children[parent].append(node)
        return children

    def sizes(self) -> NDArray[np.int64]:
        """The number of taxa below each node."""
        sizes = [1] * len(self.taxa) + [0] * (len(self.parent) - len(self.taxa))
        for node, parent in enumerate(self.parent[:-1].tolist()):
            sizes[parent] += sizes[node]
        return np.array(sizes)

    def depths(self) -> NDArray[np.float64]:
        """The distance from the root to each node."""
        parent, length = self.parent.tolist(), self.length.tolist()
        depths = [0.0] * len(parent)
        for node in range(self.root - 1, -1, -1):
            depths[node] = depths[parent[node]] + length[node]
        return np.array(depths)

    def leaf_order(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The taxa as drawn, small clades first, and where each node's taxa start in that order."""
        sizes = self.sizes().tolist()
        children = self.children()
        first = [0] * len(sizes)
        for node in range(self.root, len(self.taxa) - 1, -1):
            place = first[node]
            for child in sorted(children[node], key=sizes.__getitem__):
                first[child] = place
                place += sizes[child]
        return np.argsort(first[: len(self.taxa)]), np.array(first)
